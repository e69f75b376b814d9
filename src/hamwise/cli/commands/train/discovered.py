"""The mail of `train --auto` and `train --folders`, which is labelled by where it lies."""

from argparse import Namespace
from collections import Counter
from collections.abc import Iterator

from hamwise.cli.commands.train.attached import Reports
from hamwise.cli.commands.train.own_digests import OwnDigests
from hamwise.cli.inputs import Inputs, origin_of
from hamwise.cli.output import warn
from hamwise.engine.sent_mail import Filed
from hamwise.evaluation.guesses import Guesses
from hamwise.filter import Filter
from hamwise.mailboxes import discover, may_hold_spam, role_of
from hamwise.mailboxes.filed import discover_filed
from hamwise.results import Label
from hamwise.senders import SentMail
from hamwise.util.text import printable

_SPARED = (
    "passed over {} in Junk from people you know: move them out if they are good, or give them with --spam to stop "
    "trusting their senders"
)
_UNREAD = (
    "passed over {} in the inbox that may be spam: 'hamwise classify' shows which. Move any spam to Junk, and give "
    "the rest with --ham"
)


class Discovered:
    def __init__(self, given: Namespace, inputs: Inputs, sent: SentMail) -> None:
        """Every path is checked at once. Sent mail is added to `sent` as the lessons are read."""
        self._inputs, self._sent = inputs, sent
        self._trees = [
            (find(path, sent=lambda message: sent.add(message.raw)), given.origin or origin_of(path), sort)
            for find, paths, sort in ((discover, given.auto, False), (discover_filed, given.folders, True))
            for path in paths
        ]
        self._folders: Counter[tuple[str, Label | None]] = Counter()
        self._spared = 0
        self.guesses = Guesses()

    def lessons(self, spam_filter: Filter, reports: Reports, digests: OwnDigests) -> Iterator[Filed]:
        """All but the guesses, which are left waiting."""
        for lesson in spam_filter.without_misfiled(self._taken(digests), self._sent):
            if lesson[1] == "spam":
                self._spared -= 1
                reports.watch(lesson[0])
            yield lesson

    def print_folders(self) -> None:
        for (folder, label), count in self._folders.items():
            print(f"{label:8}{count:7}" if label else f"{'skipped':15}", printable(folder or "(in no folder)"))

    def warn(self) -> None:
        if self._spared:
            warn(_SPARED.format(self._spared))
        for folder, label in self._folders:
            if not label and may_hold_spam(folder) and not role_of(folder.split("/")):
                warn(f"skipped {folder}, which may hold spam; give it with --spam or --ham to learn it")
        if self.guesses.refused:
            warn(_UNREAD.format(self.guesses.refused))

    def _taken(self, digests: OwnDigests) -> Iterator[Filed]:
        for found, origin, sort in self._trees:
            for folder, label, item, is_guess in found:
                if label is None or item is None:
                    self._folders[folder, label] += 0
                    continue
                for _, raw in self._inputs.readable([item]):
                    self._folders[folder, label] += 1
                    if digests.passes_over(raw, label):
                        continue
                    lesson = raw, label, origin, folder if sort and folder and label == "ham" else None
                    if is_guess:
                        self.guesses.waiting.add(*lesson)
                    else:
                        self._spared += label == "spam"  # until it comes back from `without_misfiled`
                        yield lesson
