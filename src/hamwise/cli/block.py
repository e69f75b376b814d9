"""Make mail from these senders spam, whatever it says. With no ENTRY, list the blocked."""

from argparse import ArgumentParser, Namespace

from hamwise.cli import entries


def configure(parser: ArgumentParser) -> None:
    entries.configure(parser)


def run(given: Namespace) -> int:
    return entries.run(given, trusting=False)
