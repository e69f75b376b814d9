"""Finding mail in Junk that the journal lacks, because the provider or the owner put it there."""

from heapq import nlargest
from typing import NamedTuple

from hamwise.errors import HamwiseError
from hamwise.filter import Filter
from hamwise.journal import Entry, Place, heading
from hamwise.journal.search import matches, terms_of
from hamwise.review.remote import Remote, in_plain_words

_FIRST_NUMBER = 10**15  # beyond the journal's


class Search(NamedTuple):
    entries: list[Entry]  # newest first
    troubles: list[str]


class FoundInJunk:
    """What this run's searches have found, as entries that have no reasons, since nothing has judged them."""

    def __init__(self, spam_filter: Filter, remote: Remote) -> None:
        self._filter, self._remote = spam_filter, remote
        self._numbers: dict[tuple[str, bytes], int] = {}
        self._entries: dict[int, Entry] = {}
        self._contents: dict[int, tuple[bytes, bytes]] = {}

    def __contains__(self, number: int) -> bool:
        return number in self._entries

    def search(self, search: str, most: int) -> Search:
        """Asks each account's server. What a choice has moved since it was found is shown too."""
        terms, troubles = terms_of(search), []
        found = {number for number in self._contents if self.entry(number).place != self._entries[number].place}
        for account in self._filter.journal.accounts():
            try:
                headings = ((place, heading(header)) for place, header in self._remote.junk(account.name))
                found |= {self._add(place, *said) for place, said in headings if matches(terms, said[0], said[2])}
            except HamwiseError as error:
                troubles.append(f"Junk on {account.name} was not searched: {in_plain_words(error)}.")
        entries = (self._entries[number] for number in sorted(found, reverse=True))
        entries = (entry for entry in entries if matches(terms, entry.sender, entry.subject))
        return Search([self.entry(entry.number) for entry in nlargest(most, entries, lambda one: one.time)], troubles)

    def entry(self, number: int) -> Entry:
        entry = self._entries[number]
        label = self._filter.labels([entry.key]).get(entry.key) if entry.key else None
        return entry._replace(label=label, place=self._remote.last_seen(entry.place))

    def contents(self, number: int) -> tuple[bytes, bytes]:
        """Its packed `Digest` and the message, which is fetched when it is first wanted."""
        if number not in self._contents:
            digest = self._filter.digest(raw := self._remote.fetch(self._entries[number].place))
            self._entries[number] = self._entries[number]._replace(key=digest.key)
            self._contents[number] = digest.pack(), raw
        return self._contents[number]

    def _add(self, place: Place, sender: str, address: str, subject: str) -> int:
        number = self._numbers.setdefault((place.account, place.mark), _FIRST_NUMBER + len(self._numbers))
        named = number, float(place.hint), b"", sender, address, subject
        self._entries.setdefault(number, Entry(*named, "unsure", 0.5, [], "junked", None, "", place))
        return number
