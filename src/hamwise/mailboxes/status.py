"""The status that mail clients keep in the headers of an mbox: deletions, reading and Gmail's labels."""

import re
from functools import lru_cache

from hamwise.kernel.native import find

_HEADER_BYTES = 1 << 13  # clients put their notes first
_DELIVERED_HEADER_BYTES = 1 << 15  # servers put theirs above the sender's
_THUNDERBIRD_DELETED = ((b"X-Mozilla-Status:", 0x0008), (b"X-Mozilla-Status2:", 0x00200000))


def is_deleted(raw: bytes) -> bool:
    """Whether Thunderbird has deleted the message and not yet compacted its folder."""
    if find(raw, b"X-Mozilla-Status", 0, _HEADER_BYTES) < 0:
        return False
    return any(_has_bit(raw, name, bit) for name, bit in _THUNDERBIRD_DELETED)


def is_marked_as_read(raw: bytes) -> bool:
    """By Takeout, which says so only in English, or else by Thunderbird, or else by the mbox convention."""
    if labels := gmail_labels(raw):
        return "Opened" in labels and "Unread" not in labels
    if _header(raw, b"X-Mozilla-Status:"):
        return _has_bit(raw, b"X-Mozilla-Status:", 0x0001)
    return b"R" in (_header(raw, b"Status:") or b"")


def is_marked_as_digest(raw: bytes) -> bool:
    """Whether it says that it is a digest from hamwise, as any sender could."""
    return _header(raw, b"X-Hamwise-Digest:", _DELIVERED_HEADER_BYTES) is not None


def is_folder_data(raw: bytes) -> bool:
    """Whether this is the placeholder that Pine and Dovecot keep at the start of an mbox."""
    return _header(raw, b"X-IMAP:") is not None and b"FOLDER INTERNAL DATA" in (_header(raw, b"Subject:") or b"")


def gmail_labels(raw: bytes) -> tuple[str, ...]:
    """The labels of a message from Google Takeout; none for other mail."""
    value = _header(raw, b"X-Gmail-Labels:")
    return _split_labels(value) if value else ()


@lru_cache(maxsize=256)
def _split_labels(value: bytes) -> tuple[str, ...]:
    text = " ".join(value.decode(errors="replace").split())
    if "=?" in text:  # commas may be inside the encoded words
        from email.policy import default

        text = str(default.header_factory("X-Gmail-Labels", text))
    labels = (label.strip('" ') for label in re.findall(r'(?:"[^"]*"|[^,])+', text))
    return tuple(label for label in labels if label)


def _has_bit(raw: bytes, name: bytes, bit: int) -> bool:
    flags = _header(raw, name)
    return bool(flags and re.fullmatch(rb"[0-9A-Fa-f]{1,8}", flags) and int(flags, 16) & bit)


def _header(raw: bytes, name: bytes, within: int = _HEADER_BYTES) -> bytes | None:
    """The value of a header that a mail client added, spelt as that client spells it, folds included."""
    if raw.startswith(name):
        start = 0
    else:
        start = find(raw, b"\n" + name, 0, within) + 1
        if not start or raw.find(b"\n\n", 0, start) >= 0 or raw.find(b"\n\r\n", 0, start) >= 0:
            return None
    start += len(name)
    end = re.compile(rb"\n(?![ \t])").search(raw, start, start + _HEADER_BYTES)
    return raw[start : end.start() if end else start + _HEADER_BYTES].strip()
