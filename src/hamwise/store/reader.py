"""Reading one user's records, with everything checked on the way."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping
from threading import Lock
from typing import Any, NoReturn

from hamwise.kernel import native
from hamwise.store import backend
from hamwise.store.backend import BUNDLES, KEYS, LESSONS, SENDERS, ConflictError, Name, Session, StaleError
from hamwise.store.records import BUNDLE_LESSONS, PRESENT, UNBUNDLED, Lesson, Manifest, checked, keys_of, sender_rows
from hamwise.store.reputation import rows_of_sightings

_BAD_CHECKSUM = (ValueError, TypeError)  # damage can also turn a value into a number


class Reader:
    """Good for one session, as are the `tokens` of the lessons that it gives."""

    def __init__(self, session: Session, user: str, location: str) -> None:
        self.session, self.user, self.location = session, user, location
        self._bundles: dict[int, bytes] = {}
        self._fetching = Lock()  # a large batch is fitted and packed at the same time
        try:
            self.manifest = Manifest.unpack(user, session.head)
        except _BAD_CHECKSUM:
            raise backend.damaged(location) from None

    def lessons(self) -> list[Lesson]:
        """All of them, in the order of teaching."""
        records = self._all(LESSONS)
        numbers = sorted(number for number in records if number <= self.manifest.last)
        if len(numbers) != self.manifest.lessons:
            self.fail(LESSONS)
        if (now := self.session.latest_head()) != self.session.head and (
            Manifest.unpack(self.user, now).generation != self.manifest.generation
        ):
            raise ConflictError(self.location)
        return [Lesson.unpack(number, self.tokens, records[number]) for number in numbers]

    def numbered(self, numbers: Collection[int]) -> dict[int, Lesson]:
        records = self.need(LESSONS, numbers)
        return {number: Lesson.unpack(number, self.tokens, record) for number, record in records.items()}

    def find(self, keys: Collection[bytes]) -> dict[bytes, Lesson]:
        """The latest lesson of each known identity."""
        numbers = {key: int(number) for key, number in self.look_up(KEYS, keys).items()}
        if max(numbers.values(), default=0) > self.manifest.last:
            self.fail(KEYS)
        lessons = self.numbered(set(numbers.values()))
        return {key: lessons[number] for key, number in numbers.items()}

    def tokens(self, number: int) -> bytes:
        if number > self.manifest.packed:
            return self.bundle(UNBUNDLED + number)
        return native.unpack_lesson(self.bundle(number // BUNDLE_LESSONS), number % BUNDLE_LESSONS)

    def bundle(self, name: int) -> bytes:
        with self._fetching:
            if name not in self._bundles:
                self._bundles |= self.need(BUNDLES, self.unbundled() if name >= UNBUNDLED else [name])
        return self._bundles[name]

    def unbundled(self) -> range:
        return range(UNBUNDLED + self.manifest.packed + 1, UNBUNDLED + self.manifest.last + 1)

    def bundles(self, lessons: Iterable[Lesson]) -> Iterator[tuple[int, bytes]]:
        """All that hold the tokens of these lessons, which are all the lessons, with their names."""
        for name in {
            lesson.number // BUNDLE_LESSONS
            for lesson in lessons
            if lesson.kept and lesson.number <= self.manifest.packed
        }:
            yield from self.need(BUNDLES, [name]).items()
        yield from self.need(BUNDLES, self.unbundled()).items()

    def senders(self) -> dict[bytes, bytes]:
        records = self.everything(SENDERS)
        if len(records) != self.manifest.senders:
            self.fail(SENDERS)
        return records

    def verified(self) -> list[Lesson]:
        """The lessons, once all that cannot be made again has been read and found whole."""
        lessons = self.lessons()
        deque(self.bundles(lessons), maxlen=0)
        self.senders()
        return lessons

    def reputation_from(self, lessons: Iterable[Lesson]) -> dict[bytes, int]:
        """The record of senders as it should be, given all the lessons."""
        return dict(sender_rows(lessons) + rows_of_sightings(self.senders()))

    def verify_indexes(self, lessons: list[Lesson]) -> None:
        for table, wanted in ((KEYS, keys_of(lessons)), (backend.REPUTATION, self.reputation_from(lessons))):
            if {name: int(value) for name, value in self.everything(table).items()} != wanted:
                self.fail(table)

    def need(self, table: str, numbers: Collection[int], salt: int = 0) -> dict[int, bytes]:
        found = self.get(table, numbers, salt)
        if len(found) != len(numbers):
            self.fail(table)
        return found

    def get(self, table: str, names: Collection[Name], salt: int = 0) -> dict[Name, bytes]:
        return self._checked(table, self.session.get(table, names), salt) if names and self.manifest.revision else {}

    def look_up(self, table: str, names: Collection[bytes]) -> dict[bytes, bytes]:
        """Those names of a named table that exist."""
        return self._present(table, self.get(table, [PRESENT, *names]))

    def everything(self, table: str) -> dict[bytes, bytes]:
        """All of a named table."""
        return self._present(table, self._all(table))

    def fail(self, table: str) -> NoReturn:
        """Something in this table is missing or wrong."""
        if self.session.latest_head() != self.session.head:
            raise ConflictError(self.location)
        if table in backend.DERIVED:
            raise StaleError(f"{self.location} has a damaged {table} table; run 'hamwise status' as its owner")
        raise backend.damaged(self.location)

    def _present(self, table: str, records: dict[bytes, bytes]) -> dict[bytes, bytes]:
        if records.pop(PRESENT, None) is None and self.manifest.revision:
            self.fail(table)
        return records

    def _all(self, table: str) -> dict[Any, bytes]:
        return self._checked(table, self.session.all(table), 0) if self.manifest.revision else {}

    def _checked(self, table: str, found: Mapping[Name, bytes], salt: int) -> dict[Name, bytes]:
        try:
            return checked(found, salt)
        except _BAD_CHECKSUM:
            self.fail(table)
