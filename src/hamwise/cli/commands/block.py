"""Make mail from these senders spam, whatever it says. With no ENTRY, list the blocked."""

from argparse import ArgumentParser, Namespace

from hamwise.cli import sender_lists


def configure(parser: ArgumentParser) -> None:
    sender_lists.configure(parser)


def run(given: Namespace) -> int:
    return sender_lists.run(given, trusting=False)
