"""What to expect from a model's lessons, in plain words. Needs only the model's summary."""

from typing import NamedTuple

from hamwise.classifiers.spam.calibration import Calibration
from hamwise.classifiers.spam.scoring import Scorer

# docs/figures/accuracy.md has what was caught and lost at each size.
LEAST_HAM, _LEAST_SPAM = 20, 10  # with fewer, the held-out lessons say too little
_AMPLE_HAM, _AMPLE_SPAM = 300, 200
_LOPSIDED = 10
_NOISY = 0.02  # of the labels seeming wrong; correctly labelled corpora show under 0.01
_ENOUGH_TO_DOUBT = 100  # of each class; with fewer, a rare kind of mail passes for a wrong label
_MUDDLED = 0.15

_MOST_PROMISED = 0.9  # near copies flatter the held-out share, and new kinds of spam will come
_ENOUGH_TO_GUESS = 20  # spam; with a dozen, that share was twice what later mail showed
_ENOUGH_TO_FORETELL = 50  # of each class; with 20, that share was off by a quarter of the spam


class Outlook(NamedTuple):
    ready: bool  # whether spam verdicts can be vouched for
    expected: str
    advice: list[str]  # what would help most comes first


def outlook(scorer: Scorer) -> Outlook:
    (ham, spam), calibration = scorer.lessons, scorer.calibration
    if not ham or not spam:
        lacking = [label for label, count in (("spam", spam), ("ham", ham)) if not count]
        advice = [f"No {label} has been learned yet: {_cure(label)}." for label in lacking]
        return Outlook(False, "Every verdict will be unsure until both spam and ham have been learned.", advice)
    advice = _on_labels(calibration) if min(ham, spam) >= _ENOUGH_TO_DOUBT else []
    advice += _on_numbers(ham, spam)
    if ham < LEAST_HAM or spam < _LEAST_SPAM:
        return Outlook(False, "These lessons are too few to go by: expect much spam to be missed.", advice)
    if calibration.noise > _MUDDLED:
        return Outlook(False, "The spam and the ham that were taught look alike: do not rely on the verdicts.", advice)
    share = round(min(calibration.caught, _MOST_PROMISED) * 20) / 20
    caught = f"about {share:.0%} of the spam" if share else "hardly any spam"
    risk = "rarely" if ham >= _AMPLE_HAM else "now and then, if it is of a kind that was not taught"
    hedge = "" if min(ham, spam) >= _ENOUGH_TO_FORETELL else ", as a rough guess from so few lessons"
    catch = f"Expect {caught} to be caught{hedge}"
    if spam < _ENOUGH_TO_GUESS:
        catch = "It is too early to say how much spam will be caught"
    return Outlook(True, f"{catch}. Good mail will be called spam {risk}.", advice)


def _on_labels(calibration: Calibration) -> list[str]:
    if calibration.noise <= _NOISY:
        return []
    return [
        f"About {calibration.noise:.0%} of the lessons seem to have the wrong label. "
        "Look for spam among the good mail and the reverse, and teach those again."
    ]


def _on_numbers(ham: int, spam: int) -> list[str]:
    """The class that is further short of ample comes first. If they are lopsided, only the smaller is wanted."""
    wants = (
        (ham / _AMPLE_HAM, "ham", ham, "keep more good mail safe, above all receipts and newsletters"),
        (spam / _AMPLE_SPAM, "spam", spam, "catch more"),
    )
    advice = []
    for share, label, count, gain in sorted(wants):
        sentence = f"Teaching more {label} would {gain}: {_cure(label)}."
        if share < 1 and count * _LOPSIDED < max(ham, spam):
            return [f"The classes are lopsided. {sentence}"]
        if share < 1:
            advice.append(sentence)
    return advice


def _cure(label: str) -> str:
    on_imap = "move it to Junk" if label == "spam" else "read or file it"
    return f"run 'hamwise train --{label} PATH' or, in an account that hamwise watches, {on_imap}"
