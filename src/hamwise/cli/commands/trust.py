"""Make mail from these senders ham, whatever it says. With no ENTRY, list the trusted."""

from argparse import ArgumentParser, Namespace

from hamwise.cli import UsageError, args
from hamwise.cli.opening import open_filter
from hamwise.cli.output import warn
from hamwise.senders import Senders
from hamwise.senders.narrow import parse_block
from hamwise.senders.records import BULK
from hamwise.util.text import printable


def configure(parser: ArgumentParser, entry: str = "an address, or @domain with its subdomains") -> None:
    parser.add_argument("entries", nargs="*", metavar="ENTRY", help=entry)
    parser.add_argument("--remove", action="store_true", help="take the entries off the list")
    args.add_store(parser)


def run(given: Namespace, *, trusting: bool = True) -> int:
    if given.remove and not given.entries:
        raise UsageError("--remove needs the entries to take off the list")
    with open_filter(given, create=bool(given.entries) and not given.remove) as spam_filter:
        senders = spam_filter.senders
        if given.remove:
            lines = _remove(senders, given.entries, trusting)
        elif given.entries:
            lines = _add(senders, given.entries, trusting)
        else:
            lines = senders.trusted() if trusting else senders.blocked()
    for line in lines:
        print(printable(line))
    return 0


def _add(senders: Senders, entries: list[str], trusting: bool) -> list[str]:
    opposed = set(senders.blocked() if trusting else senders.trusted())
    added = senders.trust(entries) if trusting else senders.block(entries)
    for entry in added:
        if trusting and senders.is_own(entry):
            warn(
                f"you have sent mail from {entry}, and your own address is never trusted, since spammers forge it; "
                "if it is not yours, take it off with --remove and trust it again"
            )
        if trusting and BULK + entry in opposed:
            warn(f"its bulk mail stays blocked; to end that, run 'hamwise block --remove {BULK}{entry}'")
    now, before = ("trusted", "blocked") if trusting else ("blocked", "trusted")
    return [f"{now} {entry}" + f" (it was {before})" * (entry in opposed) for entry in added]


def _remove(senders: Senders, entries: list[str], trusting: bool) -> list[str]:
    entries = [parse_block(entry).decode() for entry in entries]
    bulk = [] if trusting else [entry for entry in senders.blocked() if entry.removeprefix(BULK) in entries]
    removed = senders.remove([*entries, *bulk], trusted=trusting, blocked=not trusting)
    # Someone who was also written to would otherwise stay trusted.
    forgotten = senders.forget(entries) if trusting else []
    done = sorted({*removed, *forgotten})
    if absent := [entry for entry in entries if entry not in done and BULK + entry not in done]:
        warn(f"not {'trusted' if trusting else 'blocked'} by an entry of its own: {', '.join(absent)}")
    return [f"removed {entry}" for entry in done]
