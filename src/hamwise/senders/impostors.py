"""Finding whose name, or whose domain's likeness, a message has borrowed."""

import re
from collections.abc import Callable, Collection, Mapping
from functools import lru_cache
from typing import Literal, TypeAlias

from hamwise.message.text.domains import registered_domain
from hamwise.senders import names
from hamwise.senders.author import Author
from hamwise.senders.records import hashed, unseal
from hamwise.senders.rules import RuleMatch
from hamwise.store.reputation import CLAIM, ROW, Counts

_LEAST_KEPT = 2  # one message may be a spam that was opened and left

_Suspicion: TypeAlias = tuple[Literal["name", "domain", "part", "typo"], str]  # what is borrowed, and its spelling


def borrowed(
    author: Author, look_up: Callable[[Collection[bytes]], Mapping[bytes, int]], *, name: bool, site: bool, firms: bool
) -> RuleMatch | None:
    """Whether to look at its `name` and at its `site`, and whether only `firms` count and not people."""
    suspicions = (_of_site(author.host, author.site, author.stem) if site else {}) | (_of_name(author) if name else {})
    rows = look_up(suspicions.keys())
    for row in sorted(rows, key=lambda row: (suspicions[row][0] != "name", row)):
        (kind, spelling), claim = suspicions[row], Counts.unpack(rows[row])
        is_firm = 2 * claim.own_name > claim.kept
        if claim.kept < _LEAST_KEPT or (not is_firm and (firms or kind == "part")):
            continue
        owner = unseal(claim.seals, claim.kept, spelling)  # empty if there are several
        if owner == author.site and (kind != "name" or is_firm):
            continue
        if kind == "name":
            if is_firm or len(author.words) > 1 or spelling != names.stem_of(owner):
                may_be_friend = not (is_firm or borrowed(author, look_up, name=False, site=site, firms=firms))
                return _named(author, owner)._replace(may_be_friend=may_be_friend)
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


def _of_name(author: Author) -> dict[bytes, _Suspicion]:
    words = author.words  # the first few count too, as in "Harbour Bank Fraud Prevention"
    spellings = [author.spelling, *(names.skeleton(*words[:count]) for count in range(2, len(words)))]
    found = "@" in author.name and re.search(r"@([a-z0-9.-]+)", author.name.lower())
    if found and (shown := registered_domain(found[1].strip("."))) != author.site:
        spellings.append(names.stem_of(shown))
    return _by_row([("name", spelling) for spelling in spellings])


@lru_cache(maxsize=2048)
def _of_site(host: str, site: str, stem: str) -> dict[bytes, _Suspicion]:
    lengths = range(len(stem) - 1, len(stem) + 2)
    typos: list[_Suspicion] = [("typo", mask) for length in lengths for mask in names.masks(stem, length)]
    return _by_row([*typos, *(("part", part) for part in names.stems_within(host, site)), ("domain", stem)])


def _by_row(suspicions: list[_Suspicion]) -> dict[bytes, _Suspicion]:
    """By the name of the row that would bear each out. Their number does not depend on how many senders are known."""
    return {ROW + CLAIM + hashed(one[1].encode()): one for one in suspicions if one[1]}
