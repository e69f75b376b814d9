"""Command lines that are read without argparse mean what they would with it."""

import pytest

from hamwise.cli.commands import train
from hamwise.cli.parsing import parse


@pytest.mark.parametrize("line", ["", "--spam -", "--ham a --db b --ham c --attached", "--user a --origin b --user c"])
def test_a_plain_lesson_is_read_as_argparse_would(line):
    plainly, parsed = vars(train.read_plainly(line.split())), vars(parse("train", train, line.split()))
    assert parsed == dict.fromkeys(parsed) | {"unmapped": False, "encoding": "utf-8"} | plainly


@pytest.mark.parametrize("line", ["--spam", "--spam a b", "--spam --text a", "--auto a", "--db=a", "-h", "spam a"])
def test_anything_else_is_left_to_argparse(line):
    assert train.read_plainly(line.split()) is None
