"""Mail that is attached to reports of it, for `train` and `forget`."""

from collections import Counter
from collections.abc import Iterator

from hamwise.cli.output import warn
from hamwise.message.attached import attached_messages
from hamwise.message.mime.header import shown
from hamwise.results import Label

_REPORTS_FROM_ONE_SENDER = 3
# A glance at the start of a message, which spares a batch of ordinary spam being parsed twice.
_GLANCE_BYTES = 256 << 10
_OF_A_REPORT = (b"/rfc822", b"/RFC822", b".eml")


class Reports:
    """Opens the messages that forward others, or else watches for them among spam."""

    def __init__(self, *, opening: bool) -> None:
        self._opening = opening
        self.given = 0  # messages, attached or not
        self._without = self._spam = 0
        self._reporters: Counter[str] = Counter()

    def messages(self, raw: bytes, label: Label | None = None) -> Iterator[bytes]:
        if self._opening:
            attached = attached_messages(raw)
            self._without += not attached
            self.given += len(attached)
            yield from attached
            return
        self.given += 1
        if label == "spam":
            self.watch(raw)
        yield raw

    def watch(self, spam: bytes) -> None:
        self._spam += 1
        if any(spam.find(mark, 0, _GLANCE_BYTES) >= 0 for mark in _OF_A_REPORT) and attached_messages(spam):
            self._reporters[shown(spam, b"from")] += 1

    def warn(self) -> None:
        if self._without:
            warn(f"passed over {self._without} with no attached message; give them without --attached to use them")
        reports = self._reporters.total()
        if reports and (2 * reports >= self._spam or max(self._reporters.values()) >= _REPORTS_FROM_ONE_SENDER):
            warn(
                f"{reports} of the {self._spam} spam forward a message as an attachment. If they are reports, this "
                "counts against those who reported: run 'hamwise forget --last', then train on them with --attached"
            )
