"""What each part of the default learner is worth: the error with that part taken out."""

from typing import Any
from unittest import mock

from accuracy import Corpora, geometric_mean
from corpus import error_of, trial
from learners import Hamwise

from hamwise.kernel import kinds
from hamwise.learner import constants, scoring


def _muted(*muted: int) -> dict[str, Any]:
    return {"SAY": {kind: (0 if kind in muted else say, group) for kind, (say, group) in constants.SAY.items()}}


CHANGES: dict[str, dict[str, Any]] = {
    "nothing": {},
    "plain counts": {"PLAIN_SHARE": 0, "PLAIN_SHARE_AT_FIRST": 0, "SURPRISE_BY_PLAIN": 0},
    "more plain counts at first": {"PLAIN_SHARE_AT_FIRST": 0},
    "weighting by surprise": {"SURPRISE_BY_WEIGHTED": 0, "SURPRISE_BY_PLAIN": 0},
    "damping": {"USUAL_NOISE": 1e100},
    "sharpness": {"SHARPNESS": 0},
    "rarity": {"RARITY": 1e-6},
    "commonness": {"COMMONNESS": 0},
    "contradiction": {"CONTRADICTION": 0},
    "length power above 1": {"PLAIN_LENGTH_POWER": 1},
    "unequal smoothing": {"PLAIN_SMOOTHING": constants.WEIGHTED_SMOOTHING},
    "pairs": _muted(kinds.PAIR, kinds.SUBJECT_PAIR),
    "runs of four letters": _muted(kinds.GRAM),
    "the subject's own tokens": _muted(kinds.SUBJECT, kinds.SUBJECT_PAIR),
    "the header": {"ENVELOPE_SHARE": 0},
}


def ablate(corpora: Corpora) -> None:
    conditions = ("online", "noisy", "few")
    print(f"{'without':28}", *(f"{condition:>8}" for condition in conditions), "(geometric means)")
    for name, change in CHANGES.items():
        with mock.patch.dict(vars(constants), change):
            scoring._weigher.cache_clear()
            errors = [[error_of(trial(Hamwise, mail, one)) for mail in corpora.values()] for one in conditions]
        print(f"{name:28}", *(f"{geometric_mean(each):8.4f}" for each in errors), flush=True)
    scoring._weigher.cache_clear()
