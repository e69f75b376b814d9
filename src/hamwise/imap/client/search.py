"""Finding messages by flag and date on servers that ignore or refuse a key: SEARCH only says which ones to FETCH."""

from collections.abc import Collection, Iterable
from datetime import date

from hamwise.imap.client.fetch import Fetcher, Items, flags_of
from hamwise.imap.client.uids import Criteria, Lister, in_commands

FLAG_KEYS = ("SEEN", "DELETED", "FLAGGED", "ANSWERED", "DRAFT")  # each may have UN before it

_SAMPLED_UIDS = 50


class Query:
    """Criteria that hamwise can decide by itself: ALL, the flags' keys, SINCE, BEFORE, and UID with `N:*`."""

    def __init__(self, criteria: Criteria) -> None:
        self.flags: dict[str, bool] = {}
        self.first, self.since, self.before = 1, date.min, date.max
        keys, words = set(), iter(criteria)
        for key in words:
            keys.add(key)
            if key == "SINCE":
                self.since = next(words)
            elif key == "BEFORE":
                self.before = next(words)
            elif key == "UID":
                self.first = int(next(words).removesuffix(":*"))
            elif key.removeprefix("UN") in FLAG_KEYS:
                self.flags[f"\\{key.removeprefix('UN').lower()}"] = key in FLAG_KEYS
            elif key != "ALL":
                raise ValueError(f"{key} is no key that FETCH can confirm")
        self.keys = frozenset(keys - {"ALL"})
        self.items = ["FLAGS"] * bool(self.flags) + ["INTERNALDATE"] * bool(keys & {"SINCE", "BEFORE"})

    def fits(self, items: Items) -> bool:
        flags, arrived = flags_of(items), items.get(b"INTERNALDATE")
        dated = not arrived or self.since <= arrived.date() < self.before
        return dated and all((flag in flags) == wanted for flag, wanted in self.flags.items())


class Searcher:
    def __init__(self, lister: Lister, fetcher: Fetcher) -> None:
        self._lister, self._fetcher = lister, fetcher
        self._proven: set[object] = set()  # kinds of search that have found something, each with its folder

    def find(self, criteria: Criteria, next_uid: int, among: Collection[int] | None = None) -> set[int]:
        query = Query(criteria)
        if among is None and not query.keys:
            return self._lister.everything()
        kind, said = (self._lister.folder, query.keys, among is None), self._lister.searched(criteria, among)
        unshown = "UNFLAGGED" not in query.keys
        if said is not None:
            if found := self._confirmed(query, said, unshown=unshown):
                self._proven.add(kind)
            # To some servers a key that they do not know matches nothing.
            if kind in self._proven or not self._confirmed(query, self._sample(next_uid, among) - said):
                return found
        everything = self._lister.everything()
        return self._confirmed(query, everything if among is None else everything.intersection(among), unshown=unshown)

    def _sample(self, next_uid: int, among: Collection[int] | None) -> set[int]:
        """The newest messages."""
        if among is not None:
            return self._lister.fetched(",".join(map(str, sorted(among)[-_SAMPLED_UIDS:]))).intersection(among)
        newest = self._lister.fetched(f"{max(next_uid - _SAMPLED_UIDS, 1)}:*") or {self._lister.last()} - {0}
        return {uid for uid in newest if uid < next_uid}

    def _confirmed(self, query: Query, uids: Iterable[int], *, unshown: bool = False) -> set[int]:
        """`unshown` is the answer for a message that FETCH withholds: it has not gone, but it may be starred."""
        wanted = {uid for uid in uids if uid >= query.first}
        for some in in_commands(wanted) if query.items else ():
            shown = self._fetcher.fetch(some, query.items)
            wanted -= {uid for uid in some if not (query.fits(shown[uid]) if uid in shown else unshown)}
        return wanted
