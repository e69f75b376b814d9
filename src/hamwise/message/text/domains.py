"""Which hosts share a registered domain, by the list that `publicsuffixlist` installs. Nothing is fetched."""

from functools import cache, lru_cache
from typing import TYPE_CHECKING

from hamwise.kernel.native import find

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList


def same_domain(host: str, other: str) -> bool:
    host, other = _spelling(host), _spelling(other)
    if host == other:
        return True
    return host.split(".")[-2:] == other.split(".")[-2:] and registered_domain(host) == registered_domain(other)


def registered_domain(host: str) -> str:
    """Such as example.co.uk for mail.example.co.uk. A host that is a public suffix stands for itself."""
    labels = host.split(".")
    return (len(labels) > 2 and _rules_for(".".join(labels[-2:])).privatesuffix(host)) or host


def _spelling(host: str) -> str:
    """One spelling of a host: in Unicode, as the list has it, and without www."""
    host = host.rstrip(".").removeprefix("www.")
    if "xn--" not in host:
        return host
    try:
        return host.encode().decode("idna")
    except UnicodeError:
        return host


@lru_cache(maxsize=4096)
def _rules_for(ending: str) -> "PublicSuffixList":
    """The few rules that bear on hosts with these last two labels. Loading all would double the time of `filter`."""
    from publicsuffixlist import PublicSuffixList

    listed, last = _whole_list(), ending.encode(errors="replace")
    rules, end = [*_wildcard_under(last.rpartition(b".")[2])], 0
    while (start := find(listed, last + b"\n", end)) >= 0:
        end = start + len(last)
        rules.append(listed[listed.rfind(b"\n", 0, start) + 1 : end])
    return PublicSuffixList(rules, accept_encoded_idn=False)


@lru_cache(maxsize=256)
def _wildcard_under(top: bytes) -> tuple[bytes, ...]:
    return (b"*." + top,) if find(_whole_list(), b"\n*.%b\n" % top) >= 0 else ()


@cache
def _whole_list() -> bytes:
    from publicsuffixlist import PSLFILE

    with open(PSLFILE, "rb") as file:
        return file.read()
