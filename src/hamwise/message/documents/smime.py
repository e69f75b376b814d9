"""The message inside an S/MIME signature (RFC 5652), which is not verified.

The libraries for it refuse a signature that was cut short, as a large one is here.
"""

from collections.abc import Iterator
from io import BytesIO

from hamwise.message.documents import Finding
from hamwise.message.mime import sniff

_SIGNED = bytes.fromhex("2a864886f70d010702")
_ENCRYPTED = (bytes.fromhex("2a864886f70d010703"), bytes.fromhex("2a864886f70d0109100117"))
_END, _INTEGER, _OCTETS, _IDENTIFIER, _SEQUENCE, _SET, _EXPLICIT, _PIECES = 0, 2, 4, 6, 0x30, 0x31, 0xA0, 0x24


class _Ber(BytesIO):
    def header(self) -> tuple[int, int | None]:
        """The next value's tag and length. With no length, it runs to an end mark."""
        tag, length = self.read(2)
        if length <= 0x80:
            return tag, length if length < 0x80 else None
        return tag, min(int.from_bytes(self.read(length - 0x80)), 1 << 31)

    def enter(self, wanted: int) -> int | None:
        tag, length = self.header()
        if tag != wanted:
            raise ValueError("not S/MIME")
        return length

    def value(self, wanted: int) -> bytes:
        if (length := self.enter(wanted)) is not None:
            return self.read(length)
        depth = 1
        while depth:
            tag, length = self.header()
            depth += (length is None) - (tag == _END)
            self.read(length or 0)
        return b""


def read(data: bytes, charset: str) -> Iterator[Finding]:
    stream = _Ber(data)
    stream.enter(_SEQUENCE)
    if (kind := stream.value(_IDENTIFIER)) != _SIGNED:
        yield Finding("fault", "encrypted" if kind in _ENCRYPTED else "damaged")
        return
    stream.enter(_EXPLICIT)
    stream.enter(_SEQUENCE)
    stream.value(_INTEGER)
    stream.value(_SET)
    stream.enter(_SEQUENCE)
    stream.value(_IDENTIFIER)
    if data[stream.tell() : stream.tell() + 1] != b"\xa0":  # certificates alone
        return
    stream.enter(_EXPLICIT)
    pieces, tag = [], _PIECES
    while tag in (_OCTETS, _PIECES) and stream.tell() + 2 <= len(data):
        tag, length = stream.header()
        if tag == _OCTETS:
            pieces.append(stream.read(length))
    if content := b"".join(pieces):
        yield Finding("file" if sniff.kind_of("", "", content) else "mail", "", content)
    if tag not in (_END, _EXPLICIT, _SET):  # the certificates or the signers should follow
        yield Finding("fault", "damaged")
