"""Reading a command's arguments."""

from argparse import ArgumentParser, HelpFormatter, Namespace
from functools import partial
from types import ModuleType
from typing import NoReturn

from hamwise.cli import UsageError


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; see '{self.prog} --help'")


def parse(name: str, command: ModuleType, arguments: list[str]) -> Namespace:
    # Asking for the terminal's width imports three compression modules, so only --help does it.
    layout = partial(HelpFormatter, width=None if {"-h", "--help"} & set(arguments) else 80)
    parser = _Parser(prog=f"hamwise {name}", description=command.__doc__, allow_abbrev=False, formatter_class=layout)
    command.configure(parser)
    return parser.parse_args(arguments)
