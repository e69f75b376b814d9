"""One atomic change to a user's records, as it is put together."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from hamwise.kernel import native
from hamwise.store.backend import ACCUSED, BUNDLES, KEYS, LESSONS, NAMED, NUMBERED, SENDERS, Edits
from hamwise.store.reader import Reader
from hamwise.store.records import (
    BUNDLE_LESSONS,
    LOOSE,
    PRESENT,
    Lesson,
    accused_by,
    in_force,
    keys_of,
    random_id,
    seal,
)

_ROW_BYTES = 140  # a lesson's fixed fields, and its entry among the keys


def row_bytes(lesson: Lesson) -> int:
    return _ROW_BYTES + len(lesson.origin) + len(lesson.folder)


class Writer:
    def __init__(self, reader: Reader) -> None:
        self.reader, self.head, self.edits = reader, reader.head._replace(copying=False), Edits()
        if not self.head.stamp:
            for table_name in NUMBERED + NAMED:
                self.clear(table_name)

    def set(self, **fields: Any) -> None:
        self.head = self.head._replace(**fields)

    def put(self, table_name: str, name: int | bytes, value: bytes, salt: int = 0) -> None:
        self.edits.put[table_name][name] = seal(name, value, salt)

    def put_all(self, table_name: str, values: Mapping[int, bytes], salt: int) -> None:
        self.edits.put[table_name].update({number: seal(number, value, salt) for number, value in values.items()})

    def clear(self, table_name: str) -> None:
        self.edits.cleared.add(table_name)
        self.edits.put[table_name].clear()
        if table_name in NAMED:
            self.put(table_name, PRESENT, b"")

    def commit(self) -> None:
        """A user who is left with nothing is erased."""
        self.set(stamp=random_id())
        has_anything = self.head.lessons or self.head.senders or self.head.cap
        self.reader.session.commit(self.head.pack(self.reader.user) if has_anything else b"", self.edits)

    def append(self, lessons: Sequence[Lesson], replaced: Sequence[Lesson]) -> None:
        """Add lessons without reading the others. `replaced` are those that stood for the same messages."""
        head = self.head
        for lesson in lessons:
            self.put(LESSONS, lesson.number, lesson.pack())
            self.put(BUNDLES, LOOSE + lesson.number, lesson.tokens)
        self._index(KEYS, {}, keys_of(lessons))
        gained, lost = accused_by(lessons), accused_by(replaced)
        before = {name: int(count) for name, count in self.reader.look_up(ACCUSED, gained | lost).items()}
        self._index(ACCUSED, before, Counter(before) + gained - lost)
        classes = Counter(lesson.spam for lesson in lessons)
        classes.subtract(lesson.spam for lesson in replaced if not lesson.aged_by)
        self.set(
            lessons=head.lessons + len(lessons),
            ham=head.ham + classes[False],
            spam=head.spam + classes[True],
            row_bytes=head.row_bytes + sum(map(row_bytes, lessons)),
            token_bytes=head.token_bytes + sum(lesson.length for lesson in lessons),
        )
        self.reach(lessons[-1])

    def reach(self, lesson: Lesson) -> None:
        self.set(last=lesson.number, batch=lesson.batch, latest=lesson.time)

    def pack(self) -> None:
        """Move the loose tokens into bundles."""
        reader, head = self.reader, self.head
        size = head.token_bytes - sum(len(reader.bundle(name)) for name in reader.loose())
        for name in range((head.packed + 1) // BUNDLE_LESSONS, head.last // BUNDLE_LESSONS + 1):
            first = name * BUNDLE_LESSONS
            old = reader.get(BUNDLES, [name]).get(name, b"")
            members = () if old else reader.get(LESSONS, range(first, head.packed + 1))
            if any(lesson.kept for lesson in reader.numbered(members).values()):
                reader.fail(BUNDLES)  # or the new bundle would hide the loss
            tokens = native.unpack_bundle(old) if old else []
            tokens += [b""] * (head.packed + 1 - first - len(tokens))
            tokens += map(reader.tokens, range(first + len(tokens), min(first + BUNDLE_LESSONS, head.last + 1)))
            size += self._put_bundle(name, tokens) - len(old)
        self.edits.deleted[BUNDLES] += reader.loose()
        self.set(packed=head.last, token_bytes=size)

    def rewrite(self, stored: Sequence[Lesson], wanted: Sequence[Lesson]) -> None:
        """Make the shelves hold `wanted` in place of all that is `stored`."""
        before, after = {old.number: old for old in stored}, {new.number: new for new in wanted}
        self.edits.deleted[LESSONS] += before.keys() - after.keys()
        for lesson in wanted:
            if before.get(lesson.number) != lesson:
                self.put(LESSONS, lesson.number, lesson.pack())
        self._index(KEYS, keys_of(stored), keys_of(wanted))
        self._index(ACCUSED, accused_by(stored), accused_by(wanted))
        token_bytes = self._rebundle(_by_bundle(stored), _by_bundle(wanted))
        aside = [lesson for lesson in wanted if lesson.aged_by and lesson.kept]
        aside_share = sum(one.length for one in aside) / (sum(one.length for one in wanted if one.kept) or 1)
        classes = Counter(lesson.spam for lesson in in_force(wanted))
        self.set(
            edition=random_id(),
            packed=self.head.last,
            lessons=len(wanted),
            ham=classes[False],
            spam=classes[True],
            row_bytes=sum(map(row_bytes, wanted)),
            token_bytes=token_bytes,
            aside_bytes=sum(map(row_bytes, aside)) + int(token_bytes * aside_share),
            latest=wanted[-1].time if wanted else 0.0,
        )

    def reindex(self, lessons: Sequence[Lesson]) -> None:
        for table_name, index in ((KEYS, keys_of(lessons)), (ACCUSED, accused_by(lessons))):
            self.clear(table_name)
            self._index(table_name, {}, index)
        self.set(senders_edition=random_id())

    def change_senders(self, puts: Mapping[bytes, bytes], deletes: Collection[bytes]) -> None:
        existing = self.reader.look_up(SENDERS, {*puts, *deletes}).keys()
        self.edits.deleted[SENDERS] += deletes
        for name, value in puts.items():
            self.put(SENDERS, name, value)
        self.set(senders=self.head.senders + len(puts) - len(existing), senders_edition=random_id())

    def _index(self, table_name: str, before: Mapping[bytes, int], after: Mapping[bytes, int]) -> None:
        self.edits.deleted[table_name] += before.keys() - after.keys()
        for name, number in after.items():
            if before.get(name) != number:
                self.put(table_name, name, b"%d" % number)
        if table_name == ACCUSED and before.keys() != after.keys():
            self.set(senders_edition=random_id())

    def _rebundle(self, before: Mapping[int, dict[int, Lesson]], after: Mapping[int, dict[int, Lesson]]) -> int:
        """Gives the size of all bundles."""
        self.edits.deleted[BUNDLES] += [*self.reader.loose(), *before.keys() - after.keys()]
        size = 0
        for name, members in after.items():
            if members.keys() == before.get(name, {}).keys() and members[max(members)].number <= self.head.packed:
                size += len(self.reader.bundle(name))
            else:
                places = range(max(members) + 1)
                size += self._put_bundle(name, [members[at].tokens if at in members else b"" for at in places])
        return size

    def _put_bundle(self, name: int, tokens: list[bytes]) -> int:
        bundle = native.pack_bundle(tokens)
        self.put(BUNDLES, name, bundle)
        return len(bundle)


def _by_bundle(lessons: Sequence[Lesson]) -> dict[int, dict[int, Lesson]]:
    bundles: dict[int, dict[int, Lesson]] = defaultdict(dict)
    for lesson in lessons:
        if lesson.kept:
            bundles[lesson.number // BUNDLE_LESSONS][lesson.number % BUNDLE_LESSONS] = lesson
    return dict(bundles)
