"""Make mail from these senders ham, whatever it says. With no ENTRY, list the trusted."""

from argparse import ArgumentParser, Namespace

from hamwise.cli import sender_lists


def configure(parser: ArgumentParser) -> None:
    sender_lists.configure(parser)


def run(given: Namespace) -> int:
    return sender_lists.run(given, trusting=True)
