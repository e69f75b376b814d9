"""Reading one user's records, with everything checked on the way."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping
from threading import Lock
from typing import Any, NoReturn

from hamwise.kernel import native
from hamwise.store.backend import (
    ACCUSED,
    BUNDLES,
    DERIVED,
    KEYS,
    LESSONS,
    SENDERS,
    ConflictError,
    Name,
    Session,
    StaleError,
    damaged,
)
from hamwise.store.records import BUNDLE_LESSONS, LOOSE, PRESENT, Lesson, Manifest, accused_by, keys_of, unseal

_UNSEALABLE = (ValueError, TypeError)  # damage can also turn a value into a number


class Reader:
    """Good for one session, as are the `tokens` of the lessons that it gives."""

    def __init__(self, session: Session, user: str, location: str) -> None:
        self.session, self.user, self.location = session, user, location
        self._bundles: dict[int, bytes] = {}
        self._fetching = Lock()  # a large batch is fitted and packed at the same time
        try:
            self.head = Manifest.unpack(user, session.head)
        except _UNSEALABLE:
            raise damaged(location) from None

    def lessons(self) -> list[Lesson]:
        """All of them, in the order of teaching."""
        records = self._all(LESSONS)
        numbers = sorted(number for number in records if number <= self.head.last)
        if len(numbers) != self.head.lessons:
            self.fail(LESSONS)
        if (now := self.session.latest_head()) != self.session.head and (
            Manifest.unpack(self.user, now).edition != self.head.edition
        ):
            raise ConflictError(self.location)
        return [Lesson.unpack(number, self.tokens, records[number]) for number in numbers]

    def numbered(self, numbers: Collection[int]) -> dict[int, Lesson]:
        records = self.need(LESSONS, numbers)
        return {number: Lesson.unpack(number, self.tokens, record) for number, record in records.items()}

    def find(self, keys: Collection[bytes]) -> dict[bytes, Lesson]:
        """The latest lesson of each known identity."""
        numbers = {key: int(number) for key, number in self.look_up(KEYS, keys).items()}
        if max(numbers.values(), default=0) > self.head.last:
            self.fail(KEYS)
        lessons = self.numbered(set(numbers.values()))
        return {key: lessons[number] for key, number in numbers.items()}

    def tokens(self, number: int) -> bytes:
        if number > self.head.packed:
            return self.bundle(LOOSE + number)
        return native.unpack_lesson(self.bundle(number // BUNDLE_LESSONS), number % BUNDLE_LESSONS)

    def bundle(self, name: int) -> bytes:
        with self._fetching:
            if name not in self._bundles:
                self._bundles |= self.need(BUNDLES, self.loose() if name >= LOOSE else [name])
        return self._bundles[name]

    def loose(self) -> range:
        return range(LOOSE + self.head.packed + 1, LOOSE + self.head.last + 1)

    def bundles(self, lessons: Iterable[Lesson]) -> Iterator[tuple[int, bytes]]:
        """All that hold the tokens of these lessons, which are all the lessons, with their names."""
        for name in {one.number // BUNDLE_LESSONS for one in lessons if one.kept and one.number <= self.head.packed}:
            yield from self.need(BUNDLES, [name]).items()
        yield from self.need(BUNDLES, self.loose()).items()

    def senders(self) -> dict[bytes, bytes]:
        records = self.everything(SENDERS)
        if len(records) != self.head.senders:
            self.fail(SENDERS)
        return records

    def verified(self) -> list[Lesson]:
        """The lessons, once all that cannot be made again has been read and found whole."""
        lessons = self.lessons()
        deque(self.bundles(lessons), maxlen=0)
        self.senders()
        return lessons

    def verify_indexes(self, lessons: list[Lesson]) -> None:
        for table_name, wanted in ((KEYS, keys_of(lessons)), (ACCUSED, accused_by(lessons))):
            if {name: int(value) for name, value in self.everything(table_name).items()} != wanted:
                self.fail(table_name)

    def need(self, table_name: str, numbers: Collection[int], salt: int = 0) -> dict[int, bytes]:
        found = self.get(table_name, numbers, salt)
        if len(found) != len(numbers):
            self.fail(table_name)
        return found

    def get(self, table_name: str, names: Collection[Name], salt: int = 0) -> dict[Name, bytes]:
        return self._checked(table_name, self.session.get(table_name, names), salt) if names and self.head.stamp else {}

    def look_up(self, table_name: str, names: Collection[bytes]) -> dict[bytes, bytes]:
        """Those names of a named shelf that exist."""
        return self._present(table_name, self.get(table_name, [PRESENT, *names]))

    def everything(self, table_name: str) -> dict[bytes, bytes]:
        """All of a named shelf."""
        return self._present(table_name, self._all(table_name))

    def fail(self, table_name: str) -> NoReturn:
        """Something on this shelf is missing or wrong."""
        if self.session.latest_head() != self.session.head:
            raise ConflictError(self.location)
        if table_name in DERIVED:
            raise StaleError(f"{self.location} has a damaged {table_name} table; run 'hamwise status' as its owner")
        raise damaged(self.location)

    def _present(self, table_name: str, records: dict[bytes, bytes]) -> dict[bytes, bytes]:
        if records.pop(PRESENT, None) is None and self.head.stamp:
            self.fail(table_name)
        return records

    def _all(self, table_name: str) -> dict[Any, bytes]:
        return self._checked(table_name, self.session.all(table_name), 0) if self.head.stamp else {}

    def _checked(self, table_name: str, found: Mapping[Name, bytes], salt: int) -> dict[Name, bytes]:
        try:
            return {name: unseal(name, sealed, salt) for name, sealed in found.items()}
        except _UNSEALABLE:
            self.fail(table_name)
