"""Blocks that are narrower than an address: a sender's bulk mail alone, or one mailing list."""

import re
from typing import Final

from hamwise.errors import InputError
from hamwise.message.addresses import parse_entry
from hamwise.message.mime.header import text_of
from hamwise.senders.author import Origin

BULK: Final = "bulk:"  # then an address
LIST: Final = "list:"  # then a list's List-Id or, if it has none, the address for posting

_LIST_NAME = r"[a-z0-9][a-z0-9!#$%&'*+/=?^_{|}~.@-]{2,254}"
# Some shops put List-Unsubscribe on receipts too. An offer that gets by costs little, and a lost code much.
_NOTICE = r"""(?ix)
    receipt | invoice | confirmation | password | passcode | verif | \b(?:sign|log)[ -]?in\b | security\ (?:alert|code)
    | \b(?:your|access|one-time)\ code | \bcode(?:\ is|:?\ \d{4}) | shipped | dispatched | out\ for\ delivery
    | \border\ (?:\#|no\b|number|confirmed|\d) | thanks?\ (?:you\ )?for\ (?:shopping|your\ (?:order|purchase))
    | \byour\ (?!first|next)(?:\S+\ )?
      (?:order|booking|reservation|trip|ride|payment|refund|statement|bill|parcel|package|shipment|delivery)\b
    | rechnung | bestellung | bestätigung | passwort | factu(?:re|ra|ur) | fattura | faktura | votre\ commande
    | mot\ de\ passe | pedido | contraseña | tuo\ ordine | bestelling | wachtwoord | zamówieni | заказ | пароль
    | 验证码 | 订单 | ご注文 | 認証"""


def parse_block(text: str) -> bytes:
    """Any entry that can be blocked, as the user typed it."""
    typed = text.strip().lower()
    if typed.startswith(LIST):
        if not re.fullmatch(_LIST_NAME, typed.removeprefix(LIST)):
            raise InputError(f"{text[:80]!r} names no list; write its List-Id, as in list:walkers.example.org")
        return typed.encode()
    if typed.startswith(BULK) and not typed.startswith(f"{BULK}@"):
        return BULK.encode() + parse_entry(typed.removeprefix(BULK))
    return parse_entry(text)


def list_entry(origin: Origin) -> bytes:
    """Empty unless several people write there. A newsletter's List-Id may be shared with its sender's receipts."""
    if not (origin.list_address or (origin.header.has(b"list-id") and origin.is_relayed)):
        return b""
    name = origin.header.field(b"list-id")[:1000].rpartition(b"<")[2].partition(b">")[0].strip().lower()
    names = (one for one in (name, origin.list_address) if re.fullmatch(_LIST_NAME.encode(), one))
    return next((LIST.encode() + one for one in names), b"")


def is_offer(origin: Origin) -> bool:
    """Whether a block of its sender's bulk mail covers it."""
    return origin.is_bulk and not is_notice(text_of(origin.header.field(b"subject")[:1000]))


def is_notice(subject: str) -> bool:
    """Whether it reads like the subject of a receipt or a sign-in code."""
    return bool(re.search(_NOTICE, subject))


def described(entry: str) -> str:
    """What an entry covers, in words."""
    if entry.startswith(LIST):
        return f"the list {entry.removeprefix(LIST)}"
    return f"bulk mail from {entry.removeprefix(BULK)}" if entry.startswith(BULK) else f"all mail from {entry}"
