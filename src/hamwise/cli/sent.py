"""The user's sent mail: how `train` finds, uses and records it, and how `forget --last` undoes that."""

import struct
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias

from hamwise.cli.inputs import Inputs
from hamwise.cli.lessons import Reports
from hamwise.cli.terminal import progress, warn
from hamwise.errors import InputError
from hamwise.filter import Filter
from hamwise.mailboxes import Stored, discover
from hamwise.results import Label
from hamwise.senders import Senders, SentMail

Lesson: TypeAlias = tuple[Stored, Label, str, str | None]  # with its origin and its folder

_MARK = struct.Struct(">qq")  # stored with each person: when they were added, in nanoseconds, and with which batch
_JUNK_IN_MEMORY = 16 << 20


def read_sent(paths: Sequence[str], inputs: Inputs) -> SentMail:
    sent = SentMail()
    for path in paths:
        sent.merge(_sent_in(path, inputs))
    return sent


def record(sent: SentMail, senders: Senders, batch: int = 0) -> str:
    """Gives the line to show, if there was any sent mail. `batch` is that of the same command's lessons."""
    if not sent.messages:
        return ""
    added = senders.record(sent, _MARK.pack(time.time_ns(), batch))
    return f"Sent messages read: {sent.messages}. People added, whose mail is never spam: {added}."


def undo_last(spam_filter: Filter) -> tuple[int, int]:
    """Undo the latest batch, with the people that came with it or after it. Gives the messages and the people."""
    if marks := [mark for mark in spam_filter.senders.marks() if len(mark) == _MARK.size]:
        nanoseconds, batch = _MARK.unpack(mark := max(marks))
        last = next(iter(spam_filter.batches()), None)
        if last and last.id == batch:
            people = spam_filter.senders.withdraw(mark)  # first, so that a killed command can be run again
            return spam_filter.undo_batch(batch), people
        if not last or last.time <= nanoseconds / 1e9:
            return 0, spam_filter.senders.withdraw(mark)
    return spam_filter.undo_last(), 0


class Junk:
    """Spares what a provider misfiled: learning a known sender's mail as spam would end the trust in them."""

    def __init__(self, spam_filter: Filter, sent: SentMail) -> None:
        self._filter, self._sent = spam_filter, sent
        self._spared = 0

    def sparing(self, lessons: Iterable[Lesson], reports: Reports) -> Iterator[Lesson]:
        """Spam waits until the end, as only then has all sent mail been seen."""
        import pickle
        from tempfile import SpooledTemporaryFile

        with SpooledTemporaryFile(_JUNK_IN_MEMORY) as junk:
            count = 0
            for lesson in lessons:
                if lesson[1] == "spam":
                    pickle.dump(lesson, junk)
                    count += 1
                else:
                    yield lesson
            senders = self._filter.senders.snapshot()
            senders.record(self._sent)
            junk.seek(0)
            for _ in range(count):
                lesson = pickle.load(junk)
                # One that was learned before, as ham, was moved here by the user.
                if senders.knows(raw := lesson[0].raw) and not self._filter.label_of(raw):
                    self._spared += 1
                else:
                    reports.watch(raw)
                    yield lesson

    def warn(self) -> None:
        if self._spared:
            warn(
                f"passed over {self._spared} in Junk from people you know: move them out if they are good, "
                "or give them with --spam to stop trusting their senders"
            )


def _sent_in(path: str, inputs: Inputs) -> SentMail:
    """Of a whole account only its Sent folders and labels count, or every sender would be taken for the user."""
    marked, rest = SentMail(), SentMail()
    folders, skipped, has_junk = set(), [], False
    for folder, label, item in progress(discover(path, sent=lambda message: marked.add(message.raw)), "Reading"):
        if item is None:
            skipped.append(folder)
            continue
        folders.add(folder.lower())
        has_junk |= label == "spam"
        for message in inputs.readable([item]):
            rest.add(message.raw)
    if marked.messages:
        inputs.read += marked.messages
        return marked
    if has_junk or ("inbox" in folders and len(folders) + len(skipped) > 1):
        raise InputError(f"{path} holds received mail and no Sent folder; name the folder of mail that you wrote")
    if not rest.messages:
        warn(f"{path} holds no sent mail")
    return rest
