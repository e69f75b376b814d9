"""One atomic change to a user's records, as it is put together."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from hamwise.kernel import native
from hamwise.store import records
from hamwise.store.backend import BUNDLES, KEYS, LESSONS, NAMED, NUMBERED, REPUTATION, SENDERS, Edits
from hamwise.store.reader import Reader
from hamwise.store.records import BUNDLE_LESSONS, PRESENT, UNBUNDLED, Lesson, keys_of, random_id, sender_rows
from hamwise.store.reputation import HASH_BYTES, rows_of_sightings

_ROW_BYTES = 140  # a lesson's fixed fields, and its entry among the keys


def row_bytes(lesson: Lesson) -> int:
    fingerprint = max(len(lesson.sender) - HASH_BYTES, 0)
    return _ROW_BYTES + len(lesson.origin) + len(lesson.folder) + 4 * fingerprint  # with its share of the record


class Writer:
    def __init__(self, reader: Reader) -> None:
        self.reader, self.manifest, self.edits = reader, reader.manifest._replace(copying=False), Edits()
        if not self.manifest.revision:
            for table in NUMBERED + NAMED:
                self.clear(table)

    def set(self, **fields: Any) -> None:
        self.manifest = self.manifest._replace(**fields)

    def put(self, table: str, name: int | bytes, value: bytes) -> None:
        self.edits.put[table][name] = records.with_checksum(name, value)

    def put_all(self, table: str, values: Mapping[int, bytes], salt: int) -> None:
        self.edits.put[table].update(
            {number: records.with_checksum(number, value, salt) for number, value in values.items()}
        )

    def clear(self, table: str) -> None:
        self.edits.cleared.add(table)
        self.edits.put[table].clear()
        if table in NAMED:
            self.put(table, PRESENT, b"")

    def commit(self) -> None:
        """A user who is left with nothing is erased."""
        self.set(revision=random_id())
        has_anything = self.manifest.lessons or self.manifest.senders or self.manifest.cap
        self.reader.session.commit(self.manifest.pack(self.reader.user) if has_anything else b"", self.edits)

    def append(self, lessons: Sequence[Lesson], replaced: Sequence[Lesson]) -> None:
        """Add lessons without reading the others. `replaced` are those that stood for the same messages."""
        manifest = self.manifest
        for lesson in lessons:
            self.put(LESSONS, lesson.number, lesson.pack())
            self.put(BUNDLES, UNBUNDLED + lesson.number, lesson.tokens)
        self._index(KEYS, {}, keys_of(lessons))
        self._recount(sender_rows(lessons), sender_rows(replaced))
        classes = Counter(lesson.spam for lesson in lessons)
        classes.subtract(lesson.spam for lesson in replaced if not lesson.aged_by)
        self.set(
            lessons=manifest.lessons + len(lessons),
            ham=manifest.ham + classes[False],
            spam=manifest.spam + classes[True],
            row_bytes=manifest.row_bytes + sum(map(row_bytes, lessons)),
            token_bytes=manifest.token_bytes + sum(lesson.length for lesson in lessons),
        )
        self.reach(lessons[-1])

    def amend(self, lessons: Sequence[Lesson], senders: Sequence[bytes]) -> None:
        """Give lessons that stand the fingerprints that they lack."""
        amended = [lesson._replace(sender=sender) for lesson, sender in zip(lessons, senders, strict=True)]
        for lesson in amended:
            self.put(LESSONS, lesson.number, lesson.pack())
        self._recount(sender_rows(amended), sender_rows(lessons))
        growth = sum(map(row_bytes, amended)) - sum(map(row_bytes, lessons))
        self.set(row_bytes=self.manifest.row_bytes + growth, senders_generation=random_id())

    def reach(self, lesson: Lesson) -> None:
        self.set(last=lesson.number, batch=lesson.batch, latest=lesson.time)

    def pack(self) -> None:
        """Move the unbundled tokens into bundles."""
        reader, manifest = self.reader, self.manifest
        size = manifest.token_bytes - sum(len(reader.bundle(name)) for name in reader.unbundled())
        for name in range((manifest.packed + 1) // BUNDLE_LESSONS, manifest.last // BUNDLE_LESSONS + 1):
            first = name * BUNDLE_LESSONS
            old = reader.get(BUNDLES, [name]).get(name, b"")
            members = () if old else reader.get(LESSONS, range(first, manifest.packed + 1))
            if any(lesson.kept for lesson in reader.numbered(members).values()):
                reader.fail(BUNDLES)  # or the new bundle would hide the loss
            tokens = native.unpack_bundle(old) if old else []
            tokens += [b""] * (manifest.packed + 1 - first - len(tokens))
            tokens += map(reader.tokens, range(first + len(tokens), min(first + BUNDLE_LESSONS, manifest.last + 1)))
            size += self._put_bundle(name, tokens) - len(old)
        self.edits.deleted[BUNDLES] += reader.unbundled()
        self.set(packed=manifest.last, token_bytes=size)

    def rewrite(self, stored: Sequence[Lesson], wanted: Sequence[Lesson]) -> None:
        """Make the tables hold `wanted` in place of all that is `stored`."""
        before, after = {old.number: old for old in stored}, {new.number: new for new in wanted}
        self.edits.deleted[LESSONS] += before.keys() - after.keys()
        for lesson in wanted:
            if before.get(lesson.number) != lesson:
                self.put(LESSONS, lesson.number, lesson.pack())
        self._index(KEYS, keys_of(stored), keys_of(wanted))
        self._recount(sender_rows(wanted), sender_rows(stored))
        token_bytes = self._rebundle(_by_bundle(stored), _by_bundle(wanted))
        aside = [lesson for lesson in wanted if lesson.aged_by and lesson.kept]
        aside_share = sum(lesson.length for lesson in aside) / (
            sum(lesson.length for lesson in wanted if lesson.kept) or 1
        )
        classes = Counter(lesson.spam for lesson in records.in_force(wanted))
        self.set(
            generation=random_id(),
            packed=self.manifest.last,
            lessons=len(wanted),
            ham=classes[False],
            spam=classes[True],
            row_bytes=sum(map(row_bytes, wanted)),
            token_bytes=token_bytes,
            aside_bytes=sum(map(row_bytes, aside)) + int(token_bytes * aside_share),
            latest=wanted[-1].time if wanted else 0.0,
        )

    def reindex(self, lessons: Sequence[Lesson]) -> None:
        for table, index in ((KEYS, keys_of(lessons)), (REPUTATION, self.reader.reputation_from(lessons))):
            self.clear(table)
            self._index(table, {}, index)
        self.set(senders_generation=random_id())

    def change_senders(self, puts: Mapping[bytes, bytes], deletes: Collection[bytes]) -> None:
        existing = self.reader.look_up(SENDERS, {*puts, *deletes})
        self._recount(rows_of_sightings(puts), rows_of_sightings(existing))
        self.edits.deleted[SENDERS] += deletes
        for name, value in puts.items():
            self.put(SENDERS, name, value)
        self.set(senders=self.manifest.senders + len(puts) - len(existing), senders_generation=random_id())

    def _index(self, table: str, before: Mapping[bytes, int], after: Mapping[bytes, int]) -> None:
        self.edits.deleted[table] += before.keys() - after.keys()
        for name, number in after.items():
            if before.get(name) != number:
                self.put(table, name, b"%d" % number)

    def _recount(self, gained: Counter[bytes], lost: Counter[bytes]) -> None:
        """Change the record of senders."""
        names = [name for name in gained.keys() | lost.keys() if gained[name] != lost[name]]
        stored = self.reader.look_up(REPUTATION, names) if names else {}
        for name in names:
            if (row := int(stored.get(name, 0)) + gained[name] - lost[name]) > 0:
                self.put(REPUTATION, name, b"%d" % row)
            else:
                self.edits.deleted[REPUTATION].append(name)
        if lost:
            self.set(senders_generation=random_id())

    def _rebundle(self, before: Mapping[int, dict[int, Lesson]], after: Mapping[int, dict[int, Lesson]]) -> int:
        """Gives the size of all bundles."""
        self.edits.deleted[BUNDLES] += [*self.reader.unbundled(), *before.keys() - after.keys()]
        size = 0
        for name, members in after.items():
            if members.keys() == before.get(name, {}).keys() and members[max(members)].number <= self.manifest.packed:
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
