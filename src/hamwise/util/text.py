"""Text for people to read: safe, if it comes from mail or files."""

_JOINERS = "\u200c\u200d"  # Persian, the Indic scripts and emoji are spelled with them
_HINTS = "\xad\u200b\u200e\u200f\u2060\ufeff"  # for breaking or ordering a line; the text reads the same without


def printable(text: str) -> str:
    """On one line, and with nothing that a terminal would obey or that turns the rest of the line around."""
    return text if text.isprintable() else "".join(map(_shown, text))


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def _shown(char: str) -> str:
    if char.isprintable() or char in _JOINERS or "\U0001f000" <= char <= "\U0001faff":  # emoji newer than Python
        return char
    return "" if char in _HINTS else " " if char.isspace() else "\ufffd"


def storable(name: str) -> str:
    """A file's name need not be valid Unicode."""
    return name if name.isascii() else name.encode(errors="backslashreplace").decode()
