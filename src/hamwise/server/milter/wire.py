"""The milter protocol: bytes in and whole messages out, with kilter.protocol for the packets."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Self

from kilter.protocol import messages
from kilter.protocol.buffer import SimpleBuffer
from kilter.protocol.core import FilterMessage, FilterProtocol, MTAMessage
from kilter.protocol.messages import ActionFlags, ProtocolFlags, Stage

from hamwise.errors import InputError
from hamwise.server.envelope import Envelope, bare

_VERSION = 6
_PACKET_BYTES = 1 << 18  # a piece of body is at most 64 KiB, and Postfix cuts a header field at 100 KiB
_REPLY_BYTES = 4096  # room for the longest folder name, encoded
_ACTIONS = ActionFlags.ADD_HEADERS | ActionFlags.CHANGE_HEADERS
_SKIPPED = ProtocolFlags.NO_CONNECT | ProtocolFlags.NO_HELO | ProtocolFlags.NO_DATA | ProtocolFlags.NO_UNKNOWN
_UNANSWERED = ProtocolFlags.NR_HEADER | ProtocolFlags.NR_END_OF_HEADERS | ProtocolFlags.NR_BODY
_QUEUE_ID, _CLIENT, _ADDRESS, _LOGIN = _KEPT = "i", "_", "{client_addr}", "{auth_authen}"
_MACROS = {stage: list[str]() for stage in Stage} | {
    Stage.ENVELOPE_FROM: [_CLIENT, _ADDRESS, _LOGIN],
    Stage.END_MESSAGE: [_QUEUE_ID],
}


class _Macro(messages.Macro, ident=b"D"):
    """Takes the place of kilter's own, which raises on a login that is not ASCII."""

    @classmethod
    def from_buffer(cls, buf: memoryview) -> Self:
        words = _text(buf[1:]).split("\0")
        return cls(buf[0], dict(zip(words[::2], words[1::2], strict=False)))


class _Connect(messages.Connect, ident=b"C"):
    """Some servers send this and HELO unasked. Neither is needed, and kilter raises on a bad host name in them."""

    @classmethod
    def from_buffer(cls, buf: memoryview) -> Self:
        return cls("")


class _Helo(messages.Helo, ident=b"H"):
    @classmethod
    def from_buffer(cls, buf: memoryview) -> Self:
        return cls("")


class _Header(messages.Header, ident=b"L"):
    """kilter's own raises on a name that is not ASCII, and on a NUL in the value."""

    @classmethod
    def from_buffer(cls, buf: memoryview) -> Self:
        name, value = bytes(buf).split(b"\0", 1)
        return cls(_text(name), value.removesuffix(b"\0"))


@dataclass
class Delivery:
    """A message and its envelope, as far as they have arrived."""

    envelope: Envelope
    queue_id: str | None = None
    content: bytearray = field(default_factory=bytearray)  # the beginning, if it is over the size limit
    size: int = 0
    stamps: Counter[str] = field(default_factory=Counter)  # incoming header fields with our names


class MilterSession:
    """One connection. After `feed` yields a Delivery, call `accept` or `reject` before going on."""

    def __init__(self, our_fields: Collection[str], max_message_bytes: int) -> None:
        self.closed = False
        self.delivery: Delivery | None = None
        self._our_fields = {name.lower(): name for name in our_fields}
        self._most = max_message_bytes
        self._protocol = FilterProtocol()
        self._incoming = SimpleBuffer(_PACKET_BYTES)
        self._outgoing = bytearray()
        self._macros: dict[str, str] = {}

    def feed(self, data: bytes) -> Iterator[Delivery]:
        """Raises on anything that is not the milter protocol."""
        while data and not self.closed:
            room = self._incoming.available
            if not room:
                raise InputError(f"a milter packet is over {_PACKET_BYTES} bytes")
            self._incoming[:], data = data[:room], data[room:]
            for packet in self._protocol.read_from(self._incoming):
                if whole := self._take(packet):
                    yield whole
                if self.closed:
                    return

    def accept(self, delivery: Delivery, fields: Mapping[str, str]) -> None:
        for name, count in delivery.stamps.items():
            for index in range(count, 0, -1):  # from the last, as each deletion renumbers those after it
                self._send(messages.ChangeHeader(index, name, b""))
        for name, value in reversed(list(fields.items())):
            self._send(messages.InsertHeader(0, name, value.encode()))
        self._send(messages.Accept())

    def reject(self, smtp_reply: str) -> None:
        self._send(messages.ReplyCode(smtp_reply.encode() + b"\0"))

    def bytes_to_send(self) -> bytes:
        outgoing, self._outgoing = self._outgoing, bytearray()
        return bytes(outgoing)

    def _take(self, packet: MTAMessage) -> Delivery | None:
        match packet:
            case messages.Negotiate():
                self._negotiate(packet)
                return None
            case messages.Macro():
                self._macros.update((name, packet.macros[name]) for name in packet.macros.keys() & _KEPT)
            case messages.EnvelopeFrom():
                address, login = self._macros.get(_ADDRESS, ""), self._macros.pop(_LOGIN, "")
                self.delivery = Delivery(Envelope(address, login, bare(_text(packet.sender))))
                # The server hides its own Received field from a milter, but the lessons, from mailboxes, have it.
                if client := self._macros.get(_CLIENT):
                    self.delivery.content += f"Received: from {client}\r\n".encode(errors="surrogateescape")
            case messages.EnvelopeRecipient() if self.delivery:
                self.delivery.envelope.add_recipient(_text(packet.recipient))
            case messages.Header() if self.delivery:
                if ours := self._our_fields.get(packet.name.strip().lower()):
                    self.delivery.stamps[ours] += 1
                name = packet.name.encode(errors="surrogateescape")
                self._keep(self.delivery, b"%s: %s\r\n" % (name, packet.value))
            case messages.EndOfHeaders() if self.delivery:
                self._keep(self.delivery, b"\r\n")
            case messages.Body() if self.delivery:
                self._keep(self.delivery, packet.content)
            case messages.EndOfMessage() if self.delivery:
                whole, self.delivery = self.delivery, None
                self._keep(whole, packet.content)
                whole.queue_id = self._macros.pop(_QUEUE_ID, None)
                return whole
            case messages.Abort() | messages.Close():
                self.delivery, self.closed = None, isinstance(packet, messages.Close)
        if self._protocol.needs_response(packet):
            self._send(messages.Continue())
        return None

    def _negotiate(self, offer: messages.Negotiate) -> None:
        options = offer.protocol_flags & (_SKIPPED | _UNANSWERED)
        choosing = offer.action_flags & ActionFlags.SETSYMLIST
        self._send(
            messages.Negotiate(min(offer.version, _VERSION), _ACTIONS | choosing, options, _MACROS if choosing else {})
        )

    def _keep(self, delivery: Delivery, piece: bytes | memoryview) -> None:
        delivery.size += len(piece)
        delivery.content += piece[: max(self._most - len(delivery.content), 0)]

    def _send(self, packet: FilterMessage) -> None:
        packed = SimpleBuffer(_REPLY_BYTES)
        self._protocol.write_to(packed, packet)
        self._outgoing += packed[:]


def _text(raw: bytes | memoryview) -> str:
    return bytes(raw).decode(errors="surrogateescape")
