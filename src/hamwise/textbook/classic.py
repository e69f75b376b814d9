"""The classic spam methods, from plain counts of the messages that have each word. See docs/guide/bayes.md."""

import math
from collections.abc import Mapping, Sequence
from itertools import count
from typing import NamedTuple

from hamwise.textbook import events
from hamwise.textbook.smoothing import ZERO_AGAINST_ZERO, Likelihood, Smoothing, all_ruled_out, log_add, product

# Stands for -log 0, so that a score stays finite. A float cannot tell exp(-1000) from 0.
_CERTAINTY = 1000.0

_GRAHAM_WORDS = 15
_GRAHAM_SIGHTINGS = 5
_GRAHAM_UNKNOWN = 0.4

# SpamBayes's defaults.
_FISHER_WORDS = 150
_FISHER_LEAST_DISTANCE = 0.1
FISHER_SMOOTHING = Smoothing(0.45, shared=True)


class Counts(NamedTuple):
    """Messages of each class: those that have a word, or all that were learned."""

    ham: int
    spam: int


class Weighing(NamedTuple):
    """Log-odds of spam, as a baseline and a part for each of the message's words."""

    baseline: float
    parts: list[float]
    notes: tuple[str, ...] = ()
    caveat: str = ""  # to be shown with the verdict, even where no explanation is asked for

    @property
    def score(self) -> float:
        return math.fsum([self.baseline, *self.parts])


def bernoulli(
    words: Sequence[Counts],
    lessons: Counts,
    priors: Mapping[str, Likelihood],
    all_absent: Mapping[str, Likelihood],
    smoothing: Smoothing,
) -> Weighing:
    """Start from a message with none of the vocabulary, and swap each word's absence for its presence."""
    swaps = {
        label: [
            events.bernoulli_word(word[at], lessons[at], smoothing) if any(word) else Likelihood() for word in words
        ]
        for at, label in enumerate(Counts._fields)
    }
    return _bayes_rule(words, priors, all_absent, swaps, smoothing)


def multinomial(
    words: Sequence[Counts], totals: Counts, vocabulary: int, priors: Mapping[str, Likelihood], smoothing: Smoothing
) -> Weighing:
    """Each word is one draw from a class's words, of which there are `totals`. Absent words say nothing."""
    draws = {
        label: [smoothing.likelihood(word[at], totals[at], vocabulary) if any(word) else Likelihood() for word in words]
        for at, label in enumerate(Counts._fields)
    }
    weighing = _bayes_rule(words, priors, None, draws, smoothing)
    note = f"the spam has {totals.spam} words and the ham {totals.ham}, from a vocabulary of {vocabulary}"
    return weighing._replace(notes=(*weighing.notes, f"{note}; a word counts once a message"))


def _bayes_rule(
    words: Sequence[Counts],
    priors: Mapping[str, Likelihood],
    all_absent: Mapping[str, Likelihood] | None,
    factors: Mapping[str, Sequence[Likelihood]],
    smoothing: Smoothing,
) -> Weighing:
    start = all_absent or dict.fromkeys(factors, Likelihood())
    joint = {label: product([priors[label], start[label], *factors[label]]) for label in factors}
    # A zero must outweigh all the other factors together.
    zero = _CERTAINTY * (1 + abs(joint["spam"].log - joint["ham"].log) // (_CERTAINTY / 2))

    def log_ratio(ham: Likelihood, spam: Likelihood) -> float:
        return spam.log - ham.log + zero * (ham.zeros - spam.zeros)

    prior, absent = log_ratio(**priors), log_ratio(**start)
    notes = [f"the baseline is {prior:+.4f} from the prior"]
    if all_absent:
        notes[0] += f" and {absent:+.4f} for a message with none of the words"
    if unseen := sum(not any(word) for word in words):
        notes.append(f"words in no lesson are 0 against 0, outside the vocabulary, and left out: {unseen} here")
    if not smoothing.weight:
        notes.append(f"without smoothing a count of 0 rules a class out; each is written as {zero:g} against the class")
    parts = list(map(log_ratio, factors["ham"], factors["spam"]))
    return Weighing(prior + absent, parts, tuple(notes), ZERO_AGAINST_ZERO if all_ruled_out(joint) else "")


def graham_probability(word: Counts, lessons: Counts) -> float:
    if 2 * word.ham + word.spam < _GRAHAM_SIGHTINGS:
        return _GRAHAM_UNKNOWN
    in_ham, in_spam = min(1, 2 * word.ham / lessons.ham), min(1, word.spam / lessons.spam)
    return min(max(in_spam / (in_spam + in_ham), 0.01), 0.99)


def graham_combination(probabilities: Sequence[float], sightings: Sequence[int]) -> list[float]:
    """Each word's part in the log-odds of prod(p) / (prod(p) + prod(1 - p)), taken over the most telling."""
    chosen = _most_telling(probabilities, sightings, _GRAHAM_WORDS)
    return [math.log(p / (1 - p)) if place in chosen else 0.0 for place, p in enumerate(probabilities)]


def graham(words: Sequence[Counts], lessons: Counts) -> Weighing:
    parts = graham_combination([graham_probability(word, lessons) for word in words], list(map(sum, words)))
    note = f"a word adds log(p / (1 - p)) if among the {_GRAHAM_WORDS} farthest from 0.5"
    return Weighing(0.0, parts, (note, "the counts are of messages, where Graham counted occurrences"))


def fisher(words: Sequence[Counts], lessons: Counts, smoothing: Smoothing) -> Weighing:
    """Robinson's method: test the words' probabilities for being too high to be chance, and for being too low."""
    by_counts = {word: _robinson_logs(word, lessons, smoothing) for word in set(words)}
    logs = [by_counts[word] for word in words]
    probabilities = [math.exp(as_spam) for _, as_spam in logs]
    strongest = _most_telling(probabilities, list(map(sum, words)), _FISHER_WORDS)
    chosen = {place for place in strongest if _distance(probabilities[place]) >= _FISHER_LEAST_DISTANCE}
    if not chosen:
        return Weighing(0.0, [0.0] * len(words), ("no word leans far enough to either side",))
    spammy, not_spammy = log_chi_square_tails(-2 * math.fsum(logs[place][0] for place in chosen), 2 * len(chosen))
    hammy, not_hammy = log_chi_square_tails(-2 * math.fsum(logs[place][1] for place in chosen), 2 * len(chosen))
    score = log_add(spammy, not_hammy) - log_add(hammy, not_spammy)  # of (1 + S - H) / 2
    # The score is no sum, but it always has the sign of this one.
    leans = [as_spam - as_ham if place in chosen else 0.0 for place, (as_ham, as_spam) in enumerate(logs)]
    scale = score / total if abs(total := math.fsum(leans)) > 1e-9 else 1.0
    notes = (
        f"over {len(chosen)} words, spamminess is {math.exp(spammy):.4f} and hamminess {math.exp(hammy):.4f}",
        "this score is not a sum, so it is shared among the words in proportion to their log-odds",
    )
    both_certain = all(any(logs[place][at] == -_CERTAINTY for place in chosen) for at in (0, 1))
    caveat = "0 against 0: without smoothing, one word rules out spam and another ham" if both_certain else ""
    return Weighing(0.0, [lean * scale for lean in leans], notes, caveat)


def log_chi_square_tails(statistic: float, freedom: int) -> tuple[float, float]:
    """Logarithms of the chance of a lower value and of a higher one, for an even number of degrees of freedom.

    The two are sums of Poisson terms, from freedom / 2 up and below it. The smaller is added up from its largest
    term, so it neither underflows nor is lost in 1 - x.
    """
    mean, half = max(statistic / 2, 1e-300), freedom // 2
    is_high = mean >= half
    first = half - 1 if is_high else half
    ratios = (at / mean for at in range(first, 0, -1)) if is_high else (mean / at for at in count(first + 1))
    term = total = 1.0
    for ratio in ratios:
        term *= ratio
        total += term
        if term < 1e-17:
            break
    smaller = first * math.log(mean) - mean - math.lgamma(first + 1) + math.log(total)
    larger = math.log1p(-math.exp(smaller))
    return (larger, smaller) if is_high else (smaller, larger)


def _robinson_logs(word: Counts, lessons: Counts, smoothing: Smoothing) -> tuple[float, float]:
    """log(1 - f) and log(f), where f is the word's share of spam, smoothed towards 1/2."""
    rates = word.ham / lessons.ham, word.spam / lessons.spam
    shares = (smoothing.likelihood(sum(word) * rate / (sum(rates) or 1), sum(word), 2) for rate in rates)
    as_ham, as_spam = (max(share.true_log, -_CERTAINTY) for share in shares)
    return as_ham, as_spam


def _distance(probability: float) -> float:
    """From 1/2, rounded so that 0.01 and 0.99 tie."""
    return round(abs(probability - 0.5), 12)


def _most_telling(probabilities: Sequence[float], sightings: Sequence[int], most: int) -> set[int]:
    """A tie goes to the word seen more often and then to ham, so the order of the words does not matter."""
    ranks = [(-_distance(p), -sightings[place], p, place) for place, p in enumerate(probabilities)]
    return {rank[-1] for rank in sorted(ranks)[:most]}
