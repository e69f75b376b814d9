"""Blocks that are narrower than an address: a sender's bulk mail alone, or one mailing list."""

import re

from hamwise.errors import InputError
from hamwise.message.addresses import parse_entry
from hamwise.message.mime.header import text_of
from hamwise.senders.author import Origin
from hamwise.senders.records import BULK, LIST, LIST_NAME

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
        if not re.fullmatch(LIST_NAME, typed.removeprefix(LIST)):
            raise InputError(f"{text[:80]!r} names no list; write its List-Id, as in list:walkers.example.org")
        return typed.encode()
    if typed.startswith(BULK) and not typed.startswith(f"{BULK}@"):
        return BULK.encode() + parse_entry(typed.removeprefix(BULK))
    return parse_entry(text)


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
