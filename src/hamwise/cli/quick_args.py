"""The plain command lines of delivery recipes, read without argparse, which is a tenth of the time for one message."""

from types import SimpleNamespace
from typing import Any

STORE = {"db": None, "config": None, "user": None}


def read(arguments: list[str], options: dict[str, Any], **others: Any) -> SimpleNamespace | None:
    """None unless the arguments are only of these `options`, which are given by their defaults.

    One that is False is a switch, and the rest take one value. `others` are the defaults of all other options.
    """
    given = dict(options)
    for argument in (rest := iter(arguments)):
        if not argument.startswith("--") or (name := argument[2:]) not in options:
            return None
        if options[name] is False:
            given[name] = True
        elif (value := next(rest, "--")).startswith("-") and value != "-":
            return None
        else:
            given[name] = [*given[name], value] if options[name] == [] else value
    return SimpleNamespace(**given, **others)
