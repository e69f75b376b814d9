"""The names and files inside a zip archive. An archive inside it is named but not opened."""

from collections.abc import Iterator

from hamwise.message import limits
from hamwise.message.documents import Finding, office
from hamwise.message.documents.zipped import Zipped
from hamwise.message.mime import sniff


def read(data: bytes, charset: str) -> Iterator[Finding]:
    archive = Zipped(data)
    if archive.is_office:
        yield from office.read(data, charset)
        return
    # Filler must not use up the budget before the file that the reader is meant to open.
    members = sorted(archive.members, key=lambda member: (_rank(member.filename), member.file_size))
    if len(members) > limits.ARCHIVE_MEMBERS:
        archive.faults.add("past the limit")
    for member in members[: limits.ARCHIVE_MEMBERS]:
        yield archive.file(member, member.filename[-200:])
    yield from archive.unread()


def _rank(name: str) -> int:
    return {"text": 1, "picture": 2, None: 3}.get(sniff.named_kind("", name), 0)
