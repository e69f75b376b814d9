"""List every token of a message, one a line."""

from argparse import ArgumentParser, Namespace

from hamwise.cli import args
from hamwise.cli.inputs import Inputs
from hamwise.message.tokens import TokenisedMessage
from hamwise.util.settings import read_settings
from hamwise.util.text import printable


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help="a message, a mailbox, or - for standard input")
    args.add_store(parser)


def run(given: Namespace) -> int:
    subject_tags = tuple(read_settings(given.config).get("subject_tags", ()))
    inputs = Inputs()
    for message in inputs.mail([given.path]):
        if inputs.read > 1:
            print()
        for token in TokenisedMessage(message.raw, subject_tags).spelled():
            print(printable(token))
    return inputs.exit_code
