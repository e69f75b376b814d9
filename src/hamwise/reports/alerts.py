"""Noticing that the verdicts have turned bad, and which lessons are most likely at fault."""

import math
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import NamedTuple

from more_itertools import map_reduce

from hamwise.engine.lessons import StoredLesson, stored_lessons
from hamwise.errors import StoreError
from hamwise.filter import Digest, Filter, engine_of
from hamwise.journal import Journal, Kind
from hamwise.reports.rendering import when
from hamwise.results import Label
from hamwise.util.text import counted, printable

_WEEK, _BEFORE = 7, 56  # days: the recent ones, and those that they are compared with
_ENOUGH_SPAM = 15  # to tell a catch from chance
_COLLAPSED = 0.6  # of the earlier catch
_OF_LESSONS = 2 / 3
_ENOUGH_LOST, _RISEN = 3, 3  # good messages junked in a week, and times the earlier rate
_PROBES = 60  # messages that are judged again
_SUSPECTS = 1500  # of the latest lessons
_NAMED = 3  # batches, and subjects in each
_MISSED: tuple[Kind, ...] = ("kept", "filed", "rescued")
_UNDECIDED: tuple[Kind, ...] = ("unsure", "perhaps_spam")


class Alert(NamedTuple):
    text: str
    at_fault: Sequence[str] = ()  # a sentence on each batch of lessons, the likeliest first
    is_of_verdicts: bool = True  # if so, what the model expects of itself no longer holds

    def __str__(self) -> str:
        blame = ["The lessons most likely at fault:", *self.at_fault] if self.at_fault else []
        return printable(" ".join([self.text, *blame]))


def alerts(spam_filter: Filter, now: float) -> list[Alert]:
    """All that the owner should hear now. Raises StoreError if the journal cannot be read."""
    told = spam_filter.journal.alerts(now - _WEEK * 86400)
    return [*on_verdicts(spam_filter, now), *(Alert(text, is_of_verdicts=False) for text in told)]


def on_verdicts(spam_filter: Filter, now: float) -> list[Alert]:
    journal, today = spam_filter.journal, date.fromtimestamp(now)
    recent = journal.tally(today - timedelta(_WEEK - 1), today)
    earlier = journal.tally(today - timedelta(_WEEK + _BEFORE), today - timedelta(_WEEK))
    found = []
    if collapse := _fallen_catch(journal, recent, earlier) or _no_longer_caught(spam_filter) or _untaught(spam_filter):
        found.append(
            Alert(f"{collapse[0]} Move the spam that got by to Junk.", _at_fault(spam_filter, collapse[1], "ham"))
        )
    lost, lost_before = recent["junked", "ham"], earlier["junked", "ham"]
    if lost >= _ENOUGH_LOST and lost / recent.total() > _RISEN * lost_before / max(earlier.total(), 1):
        before = f", against {lost_before:,} in the {_BEFORE // 7} weeks before" if earlier.total() else ""
        text = f"Good mail is being junked: {lost:,} messages in the last week{before}."
        text += " Look through Junk, and move your good mail to the inbox."
        found.append(Alert(text, _at_fault(spam_filter, _digests(journal, ["junked"], ["ham"]), "spam")))
    return found


def expectation(spam_filter: Filter, found: Sequence[Alert]) -> str:
    """The model's outlook, unless the verdicts belie it."""
    if any(alert.is_of_verdicts for alert in found):
        return "The verdicts are worse than they should be: see the warning."
    return spam_filter.outlook().expected


def _fallen_catch(
    journal: Journal, recent: Counter[tuple[Kind, str]], earlier: Counter[tuple[Kind, str]]
) -> tuple[str, list[Digest]] | None:
    """Unsure mail that nobody has answered counts as spam, as long as less is being junked too."""

    def figures(tally: Mapping[tuple[Kind, str], int], doubts: Sequence[str]) -> tuple[int, int]:
        caught = tally["junked", ""] + tally["junked", "spam"]
        missed = sum(tally[kind, "spam"] for kind in _MISSED)
        return caught, caught + missed + sum(tally[kind, label] for kind in _UNDECIDED for label in doubts)

    is_less_junked = figures(recent, ())[0] / _WEEK < _COLLAPSED * figures(earlier, ())[0] / (2 * _WEEK)
    doubts = ("spam", "") if is_less_junked else ("spam",)
    (caught, spam), (caught_before, spam_before) = figures(recent, doubts), figures(earlier, doubts)
    if min(spam, spam_before) < _ENOUGH_SPAM or caught / spam >= _COLLAPSED * caught_before / spam_before:
        return None
    shares = f"{caught / spam:.0%} in the last week, against {caught_before / spam_before:.0%} before"
    missed = _digests(journal, _MISSED, ["spam"]) + _digests(journal, _UNDECIDED, doubts)
    return f"Much less spam is being caught: {shares}.", missed


def _no_longer_caught(spam_filter: Filter) -> tuple[str, list[Digest]] | None:
    """Spam that was junked lately is judged again, so that a collapse shows before any more has come."""
    journal, engine = spam_filter.journal, engine_of(spam_filter)
    copies = (
        journal.contents(entry.number)
        for entry in journal.latest(_PROBES, kind="junked").entries
        if entry.label != "ham"
    )
    spam = [sample for kept in copies if kept and kept[1] and (sample := engine.try_to_read(kept[1]))]
    if len(spam) < _ENOUGH_SPAM:
        return None
    missed = [sample.digest for sample in spam if spam_filter.classify(sample).verdict != "spam"]
    if (caught := len(spam) - len(missed)) >= _COLLAPSED * len(spam):
        return None
    return f"Much less spam is being caught: of the last {len(spam)} that were junked, {caught} would be now.", missed


def _untaught(spam_filter: Filter) -> tuple[str, list[Digest]] | None:
    """Where there is no journal to go by: a sound model catches nearly all the spam that it was taught."""
    spam = [lesson.digest for lesson in stored_lessons(engine_of(spam_filter), lambda old: old.spam, _PROBES)]
    if len(spam) < _PROBES or spam_filter.totals().ham < _PROBES:
        return None
    missed = [digest for digest in spam if spam_filter.classify(digest).verdict != "spam"]
    if (caught := len(spam) - len(missed)) >= _OF_LESSONS * len(spam):
        return None
    return f"Much spam is getting by: even of the last {len(spam)} that were learned, {caught} would be caught.", missed


def _digests(journal: Journal, kinds: Sequence[Kind], labels: Sequence[str]) -> list[Digest]:
    return [Digest.unpack(packed) for packed in journal.digests(_PROBES, kinds, labels).values()]


def _at_fault(spam_filter: Filter, misjudged: Sequence[Digest], label: Label) -> list[str]:
    """Each misjudged message accuses the lesson of this label that is most like it."""
    lessons = stored_lessons(engine_of(spam_filter), lambda lesson: lesson.spam == (label == "spam"), _SUSPECTS)
    tokens = [set(lesson.digest.each_token()) for lesson in lessons]
    counts = Counter(token for some in tokens for token in some)
    weights = {token: math.log((len(lessons) + 1) / count) ** 2 for token, count in counts.items()}
    lengths = [math.sqrt(sum(map(weights.__getitem__, some))) or 1 for some in tokens]
    votes: Counter[int] = Counter()
    for digest in misjudged if lessons else ():
        own = set(digest.each_token())
        alike = [
            sum(map(weights.__getitem__, own & some)) / length for some, length in zip(tokens, lengths, strict=True)
        ]
        votes[alike.index(max(alike))] += 1
    # A large batch is likely to hold the nearest lesson by chance, so what counts is the votes beyond its share.
    batches = map_reduce(range(len(lessons)), lambda at: (lessons[at].batch, lessons[at].origin)).values()
    excess = [
        (sum(votes[at] for at in batch) / max(votes.total(), 1) - len(batch) / len(lessons), batch) for batch in batches
    ]
    accused = [batch for share, batch in sorted(excess, reverse=True) if share >= 0 and any(votes[at] for at in batch)]
    return [
        _described(spam_filter.journal, [lessons[at] for at in sorted(batch, key=lambda at: -votes[at])], label)
        for batch in accused[:_NAMED]
    ]


def _described(journal: Journal, batch: Sequence[StoredLesson], label: Label) -> str:
    first, subjects = batch[0], []
    with suppress(StoreError):
        subjects = [entry.subject for entry in journal.with_keys([lesson.digest.key for lesson in batch[:_NAMED]])]
    examples = f", such as {' and '.join(f'“{subject:.60}”' for subject in subjects)}" if subjects else ""
    what = f"{counted(len(batch), 'message')} learned as {'spam' if label == 'spam' else 'good mail'}"
    start, end = (datetime.fromtimestamp(first.time + step).isoformat(timespec="seconds") for step in (0, 1))
    cure = f"hamwise forget --origin {shlex.quote(first.origin)} --since {start} --before {end}"
    return f"{what} on {when(first.time, exact=True)}{examples} (to undo: {cure})."
