"""Files that a command is to write."""

import os
from collections.abc import Iterable

from hamwise.cli.inputs import refuse_to_overwrite
from hamwise.errors import InputError


def check_output(output: str, inputs: Iterable[str | None]) -> None:
    """Before the long work, not after it."""
    refuse_to_overwrite(output, inputs)
    place = output if os.path.exists(output) else os.path.dirname(output) or "."
    if os.path.isdir(output) or not os.access(place, os.W_OK):
        raise InputError(f"{output} cannot be written; name a file in a folder that exists and is yours")
