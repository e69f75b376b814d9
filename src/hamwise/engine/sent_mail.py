"""Where the user's sent mail bears on lessons: it is undone with them, and keeps some from being learned."""

import struct
import time
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from hamwise.engine.engine import Engine
from hamwise.results import Label
from hamwise.store.spool import SpillBuffer

if TYPE_CHECKING:
    from hamwise.senders import SentMail

Filed: TypeAlias = tuple[bytes, Label, str, str | None]  # a message, its label, its origin and its folder

_TAG = struct.Struct(">qq")  # stored with each person: when they were added, in nanoseconds, and with which batch
_JUNK_IN_MEMORY = 16 << 20


class SentStep(NamedTuple):
    """One call of `learn_sent` that can still be undone."""

    tag: bytes
    time: float
    batch: int  # 0 if it came with no lessons


def learn_sent(engine: Engine, sent: "SentMail", batch: int) -> int:
    return engine.senders().record(sent, _TAG.pack(time.time_ns(), batch))


def recorded_steps(engine: Engine) -> Iterator[SentStep]:
    for tag in engine.senders().tags():
        if len(tag) == _TAG.size:
            nanoseconds, batch = _TAG.unpack(tag)
            yield SentStep(tag, nanoseconds / 1e9, batch)


def without_misfiled(engine: Engine, lessons: Iterable[Filed], sent: "SentMail") -> Iterator[Filed]:
    buffer, junk = SpillBuffer(_JUNK_IN_MEMORY), []
    for raw, label, origin, folder in lessons:
        if label == "spam":
            junk.append((buffer.keep(raw), origin))
        else:
            yield raw, label, origin, folder
    senders = engine.senders().snapshot()
    senders.record(sent)
    for read, origin in junk:
        # One that was learned before, as ham, was moved here by the user.
        if not senders.knows(raw := read()) or engine.find(engine.digest(raw).keys):
            yield raw, "spam", origin, None
