"""A message as the engine holds it: parsed, or reduced to what a lesson needs."""

import struct
from sys import getsizeof
from typing import NamedTuple, TypeAlias

from hamwise import senders
from hamwise.errors import HamwiseError, InputError
from hamwise.kernel.kinds import TOKEN_BYTES, each_token
from hamwise.message.source import Mail, as_plain_value
from hamwise.message.tokens import TokenisedMessage

_FIXED = struct.Struct("<dBB")
_FIELD_OVERHEAD = 200  # bytes, for the objects around a field's text


class Digest(NamedTuple):
    keys: tuple[bytes, ...]  # the identity first, then those that it has with subject tags left out
    tokens: bytes
    arrived: float  # 0 if the message does not say
    sender: bytes  # a packed fingerprint

    @property
    def key(self) -> bytes:
        return self.keys[0]

    def each_token(self) -> list[bytes]:
        return each_token(self.tokens)

    def pack(self) -> bytes:
        """Journals store this, so its layout is part of their format."""
        fixed = _FIXED.pack(self.arrived, len(self.keys), len(self.sender))
        return b"".join((fixed, *self.keys, self.sender, self.tokens))

    @classmethod
    def unpack(cls, packed: bytes) -> "Digest":
        from hamwise.message.identity import KEY_BYTES

        arrived, keys, sender = _FIXED.unpack_from(packed.ljust(_FIXED.size, b"\0"))
        keys_end = _FIXED.size + keys * KEY_BYTES
        tokens = packed[keys_end + sender :]
        if not keys or len(packed) < keys_end + sender or len(tokens) % TOKEN_BYTES:
            raise InputError("these bytes are not a packed digest of a message")
        each_key = tuple(packed[at : at + KEY_BYTES] for at in range(_FIXED.size, keys_end, KEY_BYTES))
        return cls(each_key, tokens, arrived, packed[keys_end : keys_end + sender])


class Sample:
    """A message that has been parsed. Whatever is then asked about it needs no second parse."""

    def __init__(self, message: Mail, subject_tags: tuple[str, ...]) -> None:
        self.raw = as_plain_value(message)
        self.reading = TokenisedMessage(self.raw, subject_tags)
        self.tokens = self.reading.tokens
        self._subject_tags = subject_tags
        self._digest: Digest | None = None

    @classmethod
    def if_readable(cls, message: Mail, subject_tags: tuple[str, ...]) -> "Sample | None":
        """One bad message must not stop a batch. A faulty installation must, or the message would be passed over."""
        try:
            return cls(message, subject_tags)
        except (HamwiseError, ImportError):
            raise
        except Exception:
            return None

    @property
    def size(self) -> int:
        """The bytes of memory that it holds, erring high. That is several times the message's length."""
        source, fields = self.reading.source, self.reading.fields
        size = getsizeof(self.raw) + len(self.tokens) + sum(len(text) + _FIELD_OVERHEAD for *_, text in fields)
        entity = None if isinstance(source, str) else source
        while entity is not None:
            size += 2 * len(entity.raw) + entity.size * _FIELD_OVERHEAD  # whole, and as a header and a body
            entity = entity.outer
        return size

    @property
    def digest(self) -> Digest:
        if self._digest is None:
            from hamwise.message.arrival import arrival
            from hamwise.message.identity import keys_of

            source, keys = self.reading.source, keys_of(self.reading.source, self._subject_tags)
            if senders.is_gtube(self.tokens):  # the rest of a test message is the tester's own name and signature
                self._digest = Digest(keys, senders.GTUBE_TOKENS, 0.0, b"")
            elif isinstance(source, str):
                self._digest = Digest(keys, self.tokens, 0.0, senders.fingerprint(source))
            else:
                self._digest = Digest(keys, self.tokens, arrival(source), senders.fingerprint(source))
        return self._digest


Readable: TypeAlias = "Mail | Sample"
MessageLike: TypeAlias = "Mail | Sample | Digest"
