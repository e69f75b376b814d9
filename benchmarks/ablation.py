"""What each part of the default learner is worth: the error and the verdicts with that part taken out."""

from typing import Any
from unittest import mock

from accuracy import Corpora, geometric_mean, junked, lost_by_strangers
from corpus import CONDITIONS, error_of, halves, trial
from learners import BareLearner

from hamwise.classifiers.spam import constants, scoring
from hamwise.kernel import kinds

_NEGLIGIBLE = 0.01  # added to each error, or a pair of messages in an almost faultless corpus would sway the mean


def _muted(*muted: int) -> dict[str, Any]:
    return {
        "KIND_WEIGHTS": {
            kind: (0 if kind in muted else weight, group) for kind, (weight, group) in constants.KIND_WEIGHTS.items()
        }
    }


CHANGES: dict[str, dict[str, Any]] = {
    "nothing": {},
    "weighting by surprise": {"SURPRISE_SLOPE": 0},
    "the margin": {"MARGIN": 0},
    "damping": {"BENEFIT_OF_DOUBT": 1e100, "NOISY_LABELS": (1, 2)},
    "the presumption of ham": {"PRESUMPTION": 0},
    "thinner weights for long lessons": {"SHORT_LESSON": 1e100},
    "the lean to ham": {"HAM_FACTOR": 1},
    "pairs": _muted(kinds.PAIR, kinds.SUBJECT_PAIR),
    "runs of four letters": _muted(kinds.GRAM),
    "the subject's own tokens": _muted(kinds.SUBJECT, kinds.SUBJECT_PAIR),
    "the header": _muted(kinds.SENDER, kinds.ROUTE, kinds.HEADER, kinds.SHAPE, kinds.SHAPE_PAIR),
    "held-out quartiles": {"TOWARDS_HAM": 0, "TOWARDS_SPAM": 0},
    "caution for unfamiliar kinds": {"FEW_OF_A_KIND": 1e-9, "SHARED_WORDS": 1e-9},
    "conduct": {"CONDUCT_FACTOR": 0},
}


def ablate(corpora: Corpora) -> None:
    print("Geometric mean error, % of ham lost, % of spam caught; last, the most ham lost by another corpus's model")
    print("To save time, online is the first half of each corpus, and other models judge every fifth ham")
    print(f"{'without':27}", *(f"{condition:>17}" for condition in CONDITIONS))
    for name, change in CHANGES.items():
        with mock.patch.dict(vars(constants), change):
            scoring.weigher.cache_clear()
            cells = [_summary(corpora, condition) for condition in CONDITIONS]
            lost = [one for row in lost_by_strangers(corpora, "half", every=5).values() for one in row.values()]
        print(f"{name:27}", *cells, f"{max(lost, default=0):6.1f}", flush=True)
    scoring.weigher.cache_clear()


def _summary(corpora: Corpora, condition: str) -> str:
    shortened = [halves(mail)[0] if condition == "online" else mail for mail in corpora.values()]
    runs = [trial(BareLearner, mail, condition) for mail in shortened]
    error, pooled = geometric_mean([error_of(run) + _NEGLIGIBLE for run in runs]), [one for run in runs for one in run]
    return f"{error:7.3f} {junked(pooled, 'ham'):4.2f} {junked(pooled, 'spam'):4.1f}"
