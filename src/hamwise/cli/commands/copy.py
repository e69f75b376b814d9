"""Copy a whole model, with every user, lesson and account's state, between any two stores. FROM may be in use."""

from argparse import ArgumentParser, Namespace

from hamwise.imap.copying import copy_with_states
from hamwise.util.text import counted


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("source", metavar="FROM", help="a file's path or a redis:// URL")
    parser.add_argument("target", metavar="TO", help="likewise")
    parser.add_argument("--force", action="store_true", help="replace all that TO holds")


def run(given: Namespace) -> int:
    models, lessons, accounts = copy_with_states(given.source, given.target, overwrite=given.force)
    print(f"{lessons} lessons copied, in {counted(models, 'model')}")
    if accounts:
        print(f"The state and log of {counted(accounts, 'IMAP account')} went with them")
    return 0
