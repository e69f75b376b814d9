"""The limits of number, size and time that all the documents of one message share."""

from hamwise.message import limits
from hamwise.message.documents import Finding, sandbox
from hamwise.util.parallel import is_single_threaded

READERS = {kind: f"{__package__}.{kind}" for kind in ("calendar", "pdf", "rtf", "tnef")}


class DocumentQuota:
    def __init__(self) -> None:
        self._documents_left = limits.DOCUMENTS
        self._seconds_left = limits.DOCUMENT_SECONDS

    def read(self, kind: str, data: bytes, charset: str) -> list[Finding]:
        """What the reader of this kind finds, and then the fault that stopped it, if one did."""
        self._documents_left -= 1
        if self._documents_left < 0 or self._seconds_left <= 0:
            return [Finding("fault", "past the limit")]
        oversized = [Finding("fault", "oversized")] if len(data) > limits.DOCUMENT_BYTES else []
        if oversized and kind == "pdf":  # its index is at its end
            return oversized
        if is_single_threaded():  # `filter` is spared the start of a second interpreter
            read = sandbox.read
        else:
            from hamwise.message.documents.helper import read
        found, self._seconds_left = read(READERS[kind], data[: limits.DOCUMENT_BYTES], charset, self._seconds_left)
        if oversized and found != [sandbox.UNREADABLE]:
            return [finding for finding in found if finding.kind != "fault"] + oversized
        return found
