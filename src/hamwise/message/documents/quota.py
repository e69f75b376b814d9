"""The limits of number, size and time that all the documents of one message share."""

from hamwise.message import limits
from hamwise.message.documents import UNREADABLE, Finding, sandbox

_KINDS = ("archive", "calendar", "office", "pdf", "picture", "rtf", "smime", "svg", "tnef")
READERS = {kind: f"{__package__}.{kind}" for kind in _KINDS}
_READ_WHOLE = ("archive", "office", "picture", "smime")  # as far as the limit on a part has left them


class DocumentQuota:
    def __init__(self) -> None:
        self._documents_left = limits.DOCUMENTS
        self._seconds_left = limits.DOCUMENT_SECONDS

    def read(self, kind: str, data: bytes, charset: str) -> list[Finding]:
        """What the reader of this kind finds, and then the fault that stopped it, if one did."""
        self._documents_left -= 1
        if self._documents_left < 0 or self._seconds_left <= 0:
            return [Finding("fault", "past the limit")]
        most = limits.PART_BYTES if kind in _READ_WHOLE else limits.DOCUMENT_BYTES
        oversized = [Finding("fault", "oversized")] if len(data) > most else []
        if oversized and kind == "pdf":  # its index is at its end
            return oversized
        found, self._seconds_left = sandbox.read(READERS[kind], data[:most], charset, self._seconds_left)
        if oversized and found != [UNREADABLE]:
            return [finding for finding in found if finding.kind != "fault"] + oversized
        if len(data) > limits.DOCUMENT_BYTES:  # the damage may be our own cut
            return [Finding("fault", "oversized") if one[:2] == ("fault", "damaged") else one for one in found]
        return found
