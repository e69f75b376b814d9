"""Make mail from these senders spam, whatever it says. With no ENTRY, list the blocked."""

from argparse import ArgumentParser, Namespace

from hamwise.cli.commands import trust


def configure(parser: ArgumentParser) -> None:
    trust.configure(parser, "an address, @domain with its subdomains, bulk:ADDRESS or list:LIST-ID")


def run(given: Namespace) -> int:
    return trust.run(given, trusting=False)
