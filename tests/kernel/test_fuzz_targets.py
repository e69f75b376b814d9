"""The fuzzer's targets on a few inputs, so that they keep up with the code between runs of `make fuzz`."""

import random
from pathlib import Path
from runpy import run_path

import pytest

FUZZ = Path(__file__).parents[2] / "fuzz"
TARGETS = [target for path in sorted(FUZZ.glob("*_targets.py")) for target in run_path(str(path))["TARGETS"]]
PIECES = [*b"\n|\n|\r\n|\n--|--|a| |>|\0|\xc3\xa9|\xff|From: x|To :=?|<a href=x>|<p>|<style>".split(b"|"), b"b" * 99]
PIECES += b'{ } ; a:123 ! /* */ <a/b "'.split()


@pytest.mark.parametrize("target", TARGETS, ids=lambda target: target.__name__)
def test_a_target_finds_nothing_wrong(target):
    dice = random.Random(0)
    for length in range(60):
        target(dice.randbytes(length % 4) + b"".join(dice.choices(PIECES, k=length)))
