"""What a message in Sent says about who the user is and whom they know."""

import re
import time
from collections.abc import Iterable
from typing import NamedTuple

from hamwise.message.addresses import Headed, addresses_in, addresses_of, header_of, message_ids
from hamwise.message.arrival import arrival
from hamwise.message.mime.entity import Entity
from hamwise.message.mime.header import text_of

SENT_FIELDS = """FROM TO CC BCC RESENT-FROM RESENT-TO RESENT-CC RESENT-BCC DELIVERED-TO AUTO-SUBMITTED CONTENT-TYPE
    SUBJECT DATE MESSAGE-ID LIST-ID LIST-POST MAIL-FOLLOWUP-TO X-APPLE-UNSUBSCRIBE""".split()

_LEAVING = (
    r"(?i)unsub|\bopt.?out\b|\b(?:remove|take) me\b|abmeld|abbestell|austragen|d[eé]sabonn|d[eé]sinscri|de baja\b"
    r"|afmeld|uitschrijv|disiscri|descadastr|отпис|退订|配信停止|^(?:re: *)?(?:stop|remove|leave|signoff|cancel)\W*$"
    r"|^(?=\S*\d)[!-~]{24,}$"  # the code that a mailto link puts in the subject
)
_FOR_LEAVING = rb"unsub|opt-?out|(?:^|[-+._])(?:leave|remove|signoff|bounces?)[-+._@]"
_OF_A_LIST = rb"@(?:.*\.)?(?:lists?|listserv|mailman|\w*groups|vger|freelists)\.|[-.](?:list|users|dev|devel|discuss)@"


class Letter(NamedTuple):
    """One message that the user wrote."""

    recipients: frozenset[bytes]
    written: float  # 0 if it does not say
    answerable: bool  # it has a Message-ID, and shows no sign of having gone to a list


class SentMail:
    """Gathers the addresses of sent mail, and keeps none of the mail."""

    def __init__(self) -> None:
        self.messages = 0
        self.own: set[bytes] = set()
        self.recipients: set[bytes] = set()
        self.letters: dict[bytes, Letter] = {}  # by Message-ID, or else by what stands in for one

    def add(self, message: Headed, *, sender: str = "", recipients: Iterable[str] = ()) -> None:
        """A mail server gives the envelope's `sender` and `recipients`, which then count in place of the header's."""
        if not (header := header_of(message)):
            return
        own, others = (found_in([sender]), found_in(recipients)) if sender else _parties(header)
        others = set() if _is_no_letter(header) else {one for one in others if not re.search(_FOR_LEAVING, one)}
        self.messages += 1
        self.own |= own
        self.recipients |= others
        if others:
            ids = [] if header.has(b"resent-from") else message_ids(header.field(b"message-id"))
            is_public = any(map(header.has, (b"list-id", b"list-post", b"mail-followup-to")))
            is_public = is_public or any(re.search(_OF_A_LIST, one) for one in others)
            name = ids[0] if ids else b" ".join([header.field(b"date"), header.field(b"subject"), *sorted(others)])
            written = time.time() if sender else arrival(header)
            self.letters[name] = Letter(frozenset(others), written, bool(ids) and not is_public)

    def merge(self, other: "SentMail") -> None:
        self.messages += other.messages
        self.own |= other.own
        self.recipients |= other.recipients
        self.letters |= other.letters


def found_in(texts: Iterable[str]) -> set[bytes]:
    """The well-formed addresses."""
    each = [texts] if isinstance(texts, str) else texts
    return {address for text in each for address in addresses_in(text.encode(errors="replace")) if address}


def _parties(header: Entity) -> tuple[set[bytes], set[bytes]]:
    """The user's own addresses, and those that they chose to write to."""
    if header.has(b"resent-from"):  # passed on as it came: From and To are other people's
        return addresses_of(header, b"resent-from"), addresses_of(header, b"resent-to", b"resent-cc", b"resent-bcc")
    authors, recipients = addresses_of(header, b"from"), addresses_of(header, b"to", b"cc", b"bcc")
    if (addresses_of(header, b"delivered-to") - authors) & recipients and not authors & recipients:
        return set(), set()  # received, and filed with its answer
    return authors, recipients


def _is_no_letter(header: Entity) -> bool:
    """Absence notes, read receipts and requests to be unsubscribed go to spammers too."""
    if header.has(b"resent-from"):
        return False
    opening = header.body[:200].strip().partition(b"\n")[0].strip()
    return bool(
        header.field(b"auto-submitted").strip().lower().startswith(b"auto-")
        or b"multipart/report" in header.field(b"content-type").lower()
        or header.has(b"x-apple-unsubscribe")
        or re.search(_LEAVING, text_of(header.field(b"subject")[:400]))
        or (len(opening) < 24 + 40 * (b" " in opening) and re.search(_LEAVING, opening.decode(errors="replace")))
    )
