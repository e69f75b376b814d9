"""Finding whose name, or whose domain's likeness, a message has borrowed."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import lru_cache
from typing import Literal, NamedTuple

from hamwise.message.text.domains import registered_domain
from hamwise.senders import names
from hamwise.senders.author import Author
from hamwise.senders.records import hashed, unseal
from hamwise.senders.rules import RuleMatch
from hamwise.store.reputation import CLAIM, ROW, Counts

_LEAST_KEPT = 2  # one message may be a spam that was opened and left

_Kind = Literal["name", "domain", "part", "typo"]


class _Suspicion(NamedTuple):
    kind: _Kind
    spelling: str


def borrowed(
    author: Author, look_up: Callable[[Collection[bytes]], Mapping[bytes, int]], *, name: bool, site: bool, firms: bool
) -> RuleMatch | None:
    """Whether to look at its `name` and at its `site`, and whether only `firms` count and not people."""
    suspicions = _suspicions(author, name, site)
    rows = look_up(suspicions.keys())
    for row, (kind, spelling) in suspicions.items() if rows else ():
        claim = Counts.unpack(rows.get(row, 0))
        is_firm = 2 * claim.own_name > claim.kept
        if claim.kept < _LEAST_KEPT or (not is_firm and (firms or kind == "part")):
            continue
        owner = unseal(claim.seals, claim.kept, spelling)  # empty if there are several
        if owner == author.site and (kind != "name" or is_firm):
            continue
        if kind == "name":
            if is_firm or len(author.words) > 1 or spelling != names.stem_of(owner):
                return _named(author, owner)
        elif owner and names.is_one_slip_apart(names.stem_of(owner), author.stem if kind == "typo" else spelling):
            return RuleMatch("borrowed", owner, f"this comes from {author.host}, which looks like {owner} but is not")
        elif not owner and is_firm and kind != "typo":
            return RuleMatch("borrowed", "", f"this comes from {author.host}, which only looks like a site you know")
    return None


def _named(author: Author, owner: str) -> RuleMatch:
    says = f"this says it is from {shown_name(author)}, whose mail"
    if owner in ("", author.site):
        return RuleMatch("borrowed", owner, f"{says} has never come from this address")
    return RuleMatch("borrowed", owner, f"{says} always comes from {owner}. This one does not")


def shown_name(author: Author) -> str:
    """With nothing in it that a terminal or a header field would act on."""
    return " ".join(re.sub(r"[^\w.&'@-]", " ", author.name).split())[:60].strip("'") or author.site


@lru_cache(maxsize=2048)
def _suspicions(author: Author, name: bool, site: bool) -> dict[bytes, _Suspicion]:
    """By the name of the row that would bear each out. Their number does not depend on how many senders are known."""
    found: dict[bytes, _Suspicion] = {}
    for one in (*(_of_name(author) if name else ()), *(_of_site(author) if site else ())):
        if one.spelling:
            found.setdefault(ROW + CLAIM + hashed(one.spelling.encode()), one)
    return found


def _of_name(author: Author) -> Iterator[_Suspicion]:
    yield _Suspicion("name", author.spelling)
    for count in range(2, len(author.words)):  # as in "Harbour Bank Fraud Prevention"
        yield _Suspicion("name", names.skeleton(*author.words[:count]))
    found = "@" in author.name and re.search(r"@([a-z0-9.-]+)", author.name.lower())
    if found and (shown := registered_domain(found[1].strip("."))) != author.site:
        yield _Suspicion("name", names.stem_of(shown))


def _of_site(author: Author) -> Iterator[_Suspicion]:
    stem = author.stem
    yield _Suspicion("domain", stem)
    for part in names.stems_within(author.host, author.site):
        yield _Suspicion("part", part)
    for length in range(len(stem) - 1, len(stem) + 2):
        for mask in names.masks(stem, length):
            yield _Suspicion("typo", mask)
