"""An unsorted mailbox, shown as if it were the journal. It is read once, and judged again after every lesson."""

import zlib
from collections import Counter, deque
from collections.abc import Collection, Iterable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import lru_cache
from threading import Lock

from hamwise.engine.sample import Sample
from hamwise.filter import Digest, Filter, engine_of
from hamwise.journal import KINDS, Entry, Kind, Page, Place
from hamwise.journal.journal import COPY_BYTES, heading
from hamwise.journal.records import KIND_OF
from hamwise.journal.search import matches, terms_of
from hamwise.mailboxes import Stored
from hamwise.message.mime.header import header_end, shown
from hamwise.results import Result

MOST_MESSAGES = 2000  # judged in a fraction of a second, and plenty to choose twenty questions from
_KEPT_PARSED = 64  # a page of them


class UnsortedMailbox:
    def __init__(self, spam_filter: Filter, name: str, mail: Iterable[Stored]) -> None:
        self.name, self.read = name, 0
        self._filter, self._lock = spam_filter, Lock()
        kept: deque[tuple[str, bytes, Digest | None]] = deque(maxlen=MOST_MESSAGES)
        journal = spam_filter.journal
        for source, raw in mail:
            self.read += 1
            if journal.is_summary(raw):
                continue
            # Only those that are cut must be digested before it is known whether they stay.
            kept.append((source, zlib.compress(raw[:COPY_BYTES], 1), self._digest(raw) if raw[COPY_BYTES:] else None))
        distinct: dict[bytes, tuple[str, bytes, Digest]] = {}
        for source, copy, early in kept:
            if digest := early or self._digest(zlib.decompress(copy)):
                distinct[digest.key] = source, copy, digest
        self.digests = {number: found[2] for number, found in enumerate(distinct.values(), 1)}
        self._copies = {number: found[1] for number, found in enumerate(distinct.values(), 1)}
        self._headers = {number: _header(zlib.decompress(copy)) for number, copy in self._copies.items()}
        self._entries = {number: self._unjudged(number, found[0]) for number, found in enumerate(distinct.values(), 1)}
        self._results: dict[int, Result] = {}
        self._judged_by: object = None
        self.sample = lru_cache(_KEPT_PARSED)(self._parsed)

    def entry(self, number: int) -> Entry | None:
        entry = self._current().get(number)
        return entry and self._reasoned(entry)

    def with_keys(self, keys: Collection[bytes]) -> list[Entry]:
        return [entry for entry in self._current().values() if entry.key in keys]

    def contents(self, number: int) -> tuple[bytes, bytes | None] | None:
        return (self.digests[number].pack(), zlib.decompress(self._copies[number])) if number in self.digests else None

    def waiting(self, kind: Kind, size: int, *, after: int = 0, before: int = 0) -> Page:
        def rank(entry: Entry) -> tuple[float, int]:
            return self._results[entry.number].score * (1 if kind == "junked" else -1), entry.number

        entries = self._current().values()
        wanted = {entry.number for entry in entries if entry.kind == kind and not entry.label}
        return self._page(sorted(entries, key=rank), wanted, size, after, before)

    def latest(self, size: int, *, kind: Kind | None = None, search: str = "", after: int = 0, before: int = 0) -> Page:
        entries, terms = [*self._current().values()][::-1], terms_of(search)
        found = (entry for entry in entries if matches(terms, entry.sender, entry.subject))
        return self._page(entries, {entry.number for entry in found if kind in (None, entry.kind)}, size, after, before)

    def counts(self, *, waiting: bool = False) -> dict[Kind, int]:
        counted = Counter(entry.kind for entry in self._current().values() if not (waiting and entry.label))
        return {kind: counted[kind] for kind in KINDS}

    def results(self) -> dict[int, Result]:
        self._current()
        return self._results

    def _page(self, ordered: list[Entry], wanted: set[int], size: int, after: int, before: int) -> Page:
        edge = next((at for at, entry in enumerate(ordered) if entry.number == (after or before)), None)
        if edge is None:
            after = before = 0
        else:
            ordered = ordered[edge + 1 :] if after else ordered[:edge][::-1]
        page = Page.of([entry for entry in ordered if entry.number in wanted], size, after, before)
        return page._replace(entries=[self._reasoned(entry) for entry in page.entries])

    def _current(self) -> dict[int, Entry]:
        with self._lock:
            senders = self._filter.senders
            state = self._filter.totals(), senders.trusted(), senders.blocked()
            if state != self._judged_by:
                labels = self._filter.labels([digest.key for digest in self.digests.values()])
                rules, ruled = senders.snapshot(), engine_of(self._filter).cutoffs.ruled
                self._results = {
                    number: ruled(self._filter.classify(digest), rules.rule_for(self._headers[number]))
                    for number, digest in self.digests.items()
                }
                self._entries = {
                    number: entry._replace(
                        verdict=(result := self._results[number]).verdict,
                        probability=result.probability,
                        kind=KIND_OF[result.verdict],
                        label=labels.get(entry.key),
                    )
                    for number, entry in self._entries.items()
                }
                self._judged_by = state
            return self._entries

    def _parsed(self, number: int) -> Sample:
        return engine_of(self._filter).read(zlib.decompress(self._copies[number]))

    def _reasoned(self, entry: Entry) -> Entry:
        return entry._replace(reasons=engine_of(self._filter).reasons(self.sample(entry.number)))

    def _unjudged(self, number: int, source: str) -> Entry:
        raw, sent = self._headers[number], 0.0
        with suppress(ValueError, OverflowError):
            sent = min(max(parsedate_to_datetime(shown(raw, b"date")).timestamp(), 0), 1 << 33)
        key = self.digests[number].key
        return Entry(number, sent, key, *heading(raw), "unsure", 0.5, [], "unsure", None, "", Place(source))

    def _digest(self, raw: bytes) -> Digest | None:
        sample = engine_of(self._filter).try_to_read(raw)
        return sample.digest if sample else None


def _header(raw: bytes) -> bytes:
    return raw[: header_end(raw) + 2]
