"""Keeping hamwise's own digests out of the lessons, since they are good mail that quotes spam."""

from hamwise.cli.output import warn
from hamwise.filter import Filter
from hamwise.mailboxes.status import is_marked_as_digest
from hamwise.message.mime.header import top_of
from hamwise.results import Label


class OwnDigests:
    def __init__(self, spam_filter: Filter) -> None:
        self._filter = spam_filter
        self._count = 0

    def passes_over(self, raw: bytes, label: Label) -> bool:
        is_ours = is_marked_as_digest(raw) and (label == "ham" or self._is_genuine(raw))
        self._count += is_ours
        return is_ours

    def warn(self) -> None:
        if self._count:
            warn(f"passed over {self._count} of hamwise's own digests, which quote spam")

    def _is_genuine(self, raw: bytes) -> bool:
        """Spam must not escape being learned by bearing the mark. Ours was never sent, or is known word for word."""
        return not top_of(raw).has(b"received") or self._filter.journal.is_summary(raw)
