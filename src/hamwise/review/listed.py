"""What the lists of senders do to someone's mail, and putting them back as they were."""

from collections.abc import Callable, Iterable
from functools import partial

from hamwise.errors import InputError
from hamwise.senders import RuleMatch, Senders


def rule_for(senders: Senders, address: str) -> RuleMatch | None:
    """The rule for mail that really is from this address."""
    checks = f"Authentication-Results: hamwise.invalid; dmarc=pass header.from={address.partition('@')[2]}"
    return senders.rule_for(f"{checks}\nFrom: {address}\n\n".encode())


def check_trustable(senders: Senders, entry: str) -> None:
    if not entry:
        raise InputError("it has no single sender to trust")
    if senders.is_own(entry):
        raise InputError(f"{entry} is your own address, which is never trusted, since spammers forge it")


def relist(senders: Senders, change: Callable[[], list[str]]) -> tuple[list[str], Callable[[Iterable[str]], None]]:
    """Make the change. Gives its entries, and what puts any of them back, unless it was listed otherwise since."""
    before = _lists(senders)
    entries = change()
    return entries, partial(_restore, senders, before, _lists(senders))


def _lists(senders: Senders) -> dict[str, bool]:
    """Whether each entry is trusted, or else blocked."""
    return dict.fromkeys(senders.trusted(), True) | dict.fromkeys(senders.blocked(), False)


def _restore(senders: Senders, before: dict[str, bool], after: dict[str, bool], entries: Iterable[str]) -> None:
    now = _lists(senders)
    entries = [entry for entry in entries if now.get(entry) in (None, after.get(entry))]
    senders.trust(entry for entry in entries if before.get(entry))
    senders.block(entry for entry in entries if before.get(entry) is False)
    senders.remove(entry for entry in entries if entry not in before)
