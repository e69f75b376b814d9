"""A message reduced to what a lesson holds."""

import struct
from typing import NamedTuple, TypeAlias

from hamwise import senders
from hamwise.errors import InputError
from hamwise.kernel.kinds import TOKEN_BYTES
from hamwise.message.arrival import arrival
from hamwise.message.identity import KEY_BYTES, keys_of
from hamwise.message.source import Mail
from hamwise.message.tokens import Reading

_FIXED = struct.Struct("<dBB")


class Digest(NamedTuple):
    keys: tuple[bytes, ...]  # the identity first, then those that it has with subject tags left out
    tokens: bytes
    arrived: float  # 0 if the message does not say
    sender: bytes  # a hash

    @property
    def key(self) -> bytes:
        return self.keys[0]

    def pack(self) -> bytes:
        """Journals store this, so its layout is part of their format."""
        fixed = _FIXED.pack(self.arrived, len(self.keys), len(self.sender))
        return b"".join((fixed, *self.keys, self.sender, self.tokens))

    @classmethod
    def unpack(cls, packed: bytes) -> "Digest":
        arrived, keys, sender = _FIXED.unpack_from(packed.ljust(_FIXED.size, b"\0"))
        keys_end = _FIXED.size + keys * KEY_BYTES
        tokens = packed[keys_end + sender :]
        if not keys or len(packed) < keys_end + sender or len(tokens) % TOKEN_BYTES:
            raise InputError("these bytes are not a packed digest of a message")
        each_key = tuple(packed[at : at + KEY_BYTES] for at in range(_FIXED.size, keys_end, KEY_BYTES))
        return cls(each_key, tokens, arrived, packed[keys_end : keys_end + sender])


MessageLike: TypeAlias = "Mail | Digest"


def digest_of(reading: Reading, subject_tags: tuple[str, ...]) -> Digest:
    source, keys = reading.source, keys_of(reading.source, subject_tags)
    if senders.is_gtube(reading.tokens):  # the rest of a test message is the tester's own name and signature
        return Digest(keys, senders.GTUBE_TOKENS, 0.0, b"")
    if isinstance(source, str):
        return Digest(keys, reading.tokens, 0.0, b"")
    return Digest(keys, reading.tokens, arrival(source), senders.sender_hash(source))
