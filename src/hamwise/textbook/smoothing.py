"""From counts to probabilities: smoothing, priors, and Bayes' rule in logarithms."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Literal, NamedTuple, TypeAlias

from hamwise.errors import InputError

Priors: TypeAlias = Literal["learned", "equal"] | Mapping[str, float]

ZERO_AGAINST_ZERO = (
    "0 against 0: without smoothing every class is ruled out, so those ruled out least often share the probability"
)


class Likelihood(NamedTuple):
    """A product of probabilities, with its zero factors counted instead of multiplied in.

    An unsmoothed count of 0 out of n is the limit of alpha / n as alpha shrinks. Keeping the 1 / n and
    counting the alphas lets a zero be divided out again, and gives 0 against 0 an answer.
    """

    log: float = 0.0
    zeros: int = 0

    def power(self, exponent: int) -> "Likelihood":
        return Likelihood(self.log * exponent, self.zeros * exponent)

    @property
    def true_log(self) -> float:
        return -math.inf if self.zeros else self.log

    @property
    def probability(self) -> float:
        return math.exp(self.true_log)


def product(factors: Iterable[Likelihood]) -> Likelihood:
    """Multiply. `fsum` rounds only once, so the order of the factors cannot change the result."""
    logs, zeros = [], 0
    for factor in factors:
        logs.append(factor.log)
        zeros += factor.zeros
    return Likelihood(math.fsum(logs), zeros)


def log_add(first: float, second: float) -> float:
    return max(first, second) + math.log1p(math.exp(-abs(first - second)))


@dataclass(frozen=True)
class Smoothing:
    """Imaginary sightings added to the real ones: `weight` for each outcome, or shared among them all."""

    weight: float = 1.0
    shared: bool = False

    @classmethod
    def parse(cls, text: str) -> "Smoothing":
        """Read `laplace`, `lidstone:ALPHA`, `m-estimate:M` or `none`."""
        name, colon, amount = str(text).strip().lower().partition(":")
        if not colon and isinstance(text, str) and name in ("laplace", "none"):
            return cls(1.0 if name == "laplace" else 0.0)
        try:
            weight = float(amount)
        except ValueError:
            weight = math.nan
        if name not in ("lidstone", "m-estimate") or not 1e-100 <= weight <= 1e100:
            raise InputError(
                f"smoothing {text!r} is not laplace, none, lidstone:ALPHA or m-estimate:M with a number above 0"
            )
        return cls(weight, shared=name == "m-estimate")

    def likelihood(self, count: float, total: int, outcomes: int) -> Likelihood:
        """P(an outcome seen `count` times in `total`), where `outcomes` different ones are possible."""
        if not total:
            return Likelihood(-math.log(outcomes))
        added = self.weight / outcomes if self.shared else self.weight
        if not count and not added:
            return Likelihood(-math.log(total), zeros=1)
        return Likelihood(math.log((count + added) / (total + added * outcomes)))


def checked_priors(priors: object) -> Priors:
    """The setting as given, or a copy of it, if it is a valid one."""
    if isinstance(priors, str) and priors in ("learned", "equal"):
        return "learned" if priors == "learned" else "equal"
    if not isinstance(priors, Mapping) or not priors:
        raise InputError(f"priors must be 'learned', 'equal' or a weight for each class, not {priors!r}")
    for label, weight in priors.items():
        if not isinstance(label, str):
            raise InputError(f"a class is named by a string, not by {label!r}")
        if not isinstance(weight, Real) or weight < 1e-100 or not weight <= 1e100:
            raise InputError(f"the prior of {label!r} must be a number above 0, not {weight!r}")
    return {label: float(weight) for label, weight in priors.items()}


def prior_likelihoods(rows: Mapping[str, int], priors: Priors) -> dict[str, Likelihood]:
    """P(class), from the rows learned of each. Given weights are scaled: 900 and 9,100 mean 0.09 and 0.91."""
    weights: Mapping[str, float]
    if isinstance(priors, str):
        weights = rows if priors == "learned" else dict.fromkeys(rows, 1)
    elif unlisted := rows.keys() - priors.keys():
        raise InputError(f"the priors give no weight for the class {min(unlisted)!r}")
    else:
        weights = {label: priors[label] for label in rows}
    total = math.fsum(weights.values())
    if not total:
        raise InputError("nothing has been learned yet")
    return {
        label: Likelihood(math.log(weight / total)) if weight else Likelihood(-math.log(total), zeros=1)
        for label, weight in weights.items()
    }


def posterior(joint: Mapping[str, Likelihood]) -> dict[str, float]:
    """Bayes' rule: scale each class's prior times likelihood so that they add up to 1."""
    fewest_zeros = min(likelihood.zeros for likelihood in joint.values())
    best = max(likelihood.log for likelihood in joint.values() if likelihood.zeros == fewest_zeros)
    odds = {label: math.exp(log - best) if zeros == fewest_zeros else 0.0 for label, (log, zeros) in joint.items()}
    total = math.fsum(odds.values())
    return {label: share / total for label, share in odds.items()}


def all_ruled_out(joint: Mapping[str, Likelihood]) -> bool:
    """Whether the posterior needs `ZERO_AGAINST_ZERO` beside it."""
    return all(likelihood.zeros for likelihood in joint.values())
