"""Finding mail in Junk that the journal lacks, because the provider or the owner put it there."""

from dataclasses import replace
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
        self._entries: dict[int, Entry] = {}
        self._contents: dict[int, tuple[bytes, bytes]] = {}

    def __contains__(self, number: int) -> bool:
        return number in self._entries

    def search(self, search: str, most: int) -> Search:
        """Asks each account's server. What was found before is shown again, wherever it has gone since."""
        terms, troubles = terms_of(search), []
        known = {(entry.place.account, entry.place.mark) for entry in self._entries.values()}
        for account in self._filter.journal.accounts():
            try:
                for place, header in self._remote.junk(account.name):
                    sender, _, subject = names = heading(header)
                    if (place.account, place.mark) not in known and matches(terms, sender, subject):
                        known.add((place.account, place.mark))
                        self._add(place, *names)
            except HamwiseError as error:
                troubles.append(f"Junk on {account.name} was not searched: {in_plain_words(error)}.")
        found = [entry for entry in self._entries.values() if matches(terms, entry.sender, entry.subject)]
        found.sort(key=lambda entry: -entry.time)
        return Search([self.entry(entry.number) for entry in found[:most]], troubles)

    def entry(self, number: int) -> Entry:
        entry = self._entries[number]
        label = self._filter.labels([entry.key]).get(entry.key) if entry.key else None
        return replace(entry, label=label, place=self._remote.last_seen(entry.place))

    def contents(self, number: int) -> tuple[bytes, bytes]:
        """Its packed `Digest` and the message, which is fetched when it is first wanted."""
        if number not in self._contents:
            digest = self._filter.digest(raw := self._remote.fetch(self._entries[number].place))
            self._entries[number] = replace(self._entries[number], key=digest.key)
            self._contents[number] = digest.pack(), raw
        return self._contents[number]

    def _add(self, place: Place, sender: str, address: str, subject: str) -> None:
        number, arrived = _FIRST_NUMBER + len(self._entries), float(place.hint)
        unjudged = Entry(number, arrived, b"", sender, address, subject, "unsure", 0.5, [], "junked", None, "", place)
        self._entries[number] = unjudged
