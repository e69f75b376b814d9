"""The members of a zip file, unpacked in memory and within a budget. Archives and Office files are both zip files."""

from collections.abc import Iterator
from io import BytesIO
from zipfile import ZipFile, ZipInfo

from hamwise.message import limits
from hamwise.message.documents import Finding
from hamwise.message.mime import sniff

_ENCRYPTED = 1  # a flag's bit


class Zipped:
    def __init__(self, data: bytes) -> None:
        self._file = ZipFile(BytesIO(data))
        # A long part has lost its middle. With that filled in, the members at either end are where the index says.
        missing = -min((member.header_offset for member in self._file.infolist()), default=0)
        if 0 < missing < limits.MESSAGE_BYTES:
            middle = min(len(data) // 2, self._file.start_dir + missing)
            self._file = ZipFile(BytesIO(b"".join([data[:middle], bytes(missing), data[middle:]])))
        self.members = [member for member in self._file.infolist() if not member.filename.endswith("/")]
        self.faults = {"oversized"} if missing > 0 else set()
        self._bytes_left = limits.UNPACKED_BYTES

    @property
    def is_office(self) -> bool:
        names = {member.filename.lower() for member in self.members}
        return {"[content_types].xml"} <= names or {"mimetype", "content.xml"} <= names or "word/document.xml" in names

    def unpack(self, member: ZipInfo, most: int = limits.DOCUMENT_BYTES) -> bytes:
        """Its beginning. Whatever keeps back the rest is added to `faults`."""
        data = self._head(member, min(most, self._bytes_left))
        self._bytes_left -= len(data)
        if len(data) < member.file_size and (data or not self._bytes_left):
            self.faults.add("oversized")
        return data

    def file(self, member: ZipInfo, name: str) -> Finding:
        """A member as a file, with its bytes if it is of a kind that is read."""
        kind = sniff.kind_of("", member.filename, self._head(member, sniff.HEAD_BYTES))
        data = self.unpack(member) if kind else b""
        if kind and data.startswith(b"PK") and not _is_office(data):
            self.faults.add("nested")
            data = b""
        return Finding("file", name, data, member.file_size)

    def unread(self) -> Iterator[Finding]:
        return (Finding("fault", fault) for fault in sorted(self.faults))

    def _head(self, member: ZipInfo, size: int) -> bytes:
        if member.flag_bits & _ENCRYPTED:
            self.faults.add("encrypted")
            return b""
        try:
            with self._file.open(member) as stream:
                return stream.read(size)
        except Exception:  # each method of compression has its own errors, and one bad member must not hide the next
            self.faults.add("oversized" if "oversized" in self.faults else "damaged")
            return b""


def _is_office(data: bytes) -> bool:
    try:
        return Zipped(data).is_office
    except Exception:
        return False
