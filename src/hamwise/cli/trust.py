"""Make mail from these senders ham, whatever it says. With no ENTRY, list the trusted."""

from argparse import ArgumentParser, Namespace

from hamwise.cli import entries


def configure(parser: ArgumentParser) -> None:
    entries.configure(parser)


def run(given: Namespace) -> int:
    return entries.run(given, trusting=True)
