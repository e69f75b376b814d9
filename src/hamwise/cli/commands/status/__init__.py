"""Say where the model is, what it has learned, and what is wrong with it, if anything."""

import json
import os
from argparse import ArgumentParser, Namespace

from hamwise.cli import args
from hamwise.cli.commands.status.health import Health
from hamwise.cli.commands.train import folder_advice
from hamwise.cli.opening import open_filter
from hamwise.cli.output import local_time, print_table
from hamwise.engine.journals import owners
from hamwise.filter import Filter, engine_of
from hamwise.reports.alerts import expectation
from hamwise.setup.status import check_accounts
from hamwise.util.text import counted, printable

_SOURCES_SHOWN = 10


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="as one JSON object, with every origin")
    parser.add_argument("--users", action="store_true", help="list each user's lessons, last lesson and journal")
    args.add_store(parser)


def run(given: Namespace) -> int:
    with open_filter(given, manages_store=True) as spam_filter:
        if given.users:
            _show_users(spam_filter, as_json=given.json)
            return 0
        status = spam_filter.status()
        correspondents = spam_filter.senders.correspondents()
        health = Health(spam_filter)
        expected = expectation(spam_filter, health.alerts)
        folders = spam_filter.folders()
    status.advice.extend(folder_advice(folders))
    accounts = check_accounts(given.config, status.location, given.user, health.failures())
    if given.json:
        more = {
            "sources": [source._asdict() for source in status.sources],
            "expected": expected,
            "correspondents": correspondents,
            "folders": folders,
            "health": health.as_json(),
            "services": [account._asdict() for account in accounts],
        }
        print(json.dumps(status._asdict() | more))
        return 0
    print(f"Model:    {printable(status.location)}")
    print(
        f"Lessons:  {status.spam} spam, {status.ham} ham"
        + (f"; {status.aged_out} more aged out" if status.aged_out else "")
    )
    print(f"Size:     {status.size / 1e6:.1f} MB, capped at {status.cap / 1e6:g} MB")
    print(f"Cut-offs: spam above {spam_filter.spam_cutoff}, ham up to {spam_filter.ham_cutoff}")
    if correspondents:
        print(f"Known:    {counted(correspondents, 'person', 'people')} you have written to, whose mail is never spam")
    if status.users:
        on_disk = f", in a file of {status.file_size / 1e6:.1f} MB" if status.file_size else ""
        print(f"Users:    {len(status.users)} with lessons of their own{on_disk}")
    if folders:
        print()
        print_table([("lessons", "folder"), *((count, name) for name, count in folders.items())], "><")
    if status.sources:
        rows = [(local_time(latest), spam, ham, origin) for origin, spam, ham, latest in status.sources]
        print()
        print_table([("last taught", "spam", "ham", "origin"), *rows[:_SOURCES_SHOWN]], "<>><")
    if len(status.sources) > _SOURCES_SHOWN:
        print(f"and {len(status.sources) - _SOURCES_SHOWN} more; --json lists them all")
    health.show()
    if accounts:
        print("", *(printable(str(account)) for account in accounts), sep="\n")
    print("", expected, *status.advice, sep="\n")
    return 0


def _show_users(spam_filter: Filter, *, as_json: bool) -> None:
    recorded = {owner.user for owner in owners(engine_of(spam_filter))}
    rows, records = [], []
    for user in (None, *sorted({*spam_filter.users(), *recorded})):
        own = spam_filter.for_user(user)
        totals = own.totals()
        journal_size = os.path.getsize(own.journal.path) if own.journal.path and own.journal.exists else 0
        records.append({"user": user, **totals._asdict(), "journal_size": journal_size})
        taught = local_time(totals.latest) if totals.latest else "never"
        sizes = (f"{size / 1000:7,.0f} KB" for size in (totals.size, journal_size))
        rows.append((taught, f"{totals.spam:6}", f"{totals.ham:6}", *sizes, user or "(shared)"))
    if as_json:
        print(json.dumps({"users": records}))
    else:
        print_table([("last taught", "spam", "ham", "size", "journal", "user"), *rows], "<>>>><")
