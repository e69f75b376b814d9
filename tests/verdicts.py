"""Journal entries whose verdicts do not depend on the learner."""

from hamwise import Result
from hamwise.classifiers.spam.regression import logistic
from hamwise.journal import Judged, Place

SCORES = {"spam": 8.0, "unsure": 0.0, "ham": -8.0}


def mail(subject, sender="Ann <ann@example.org>", body="Hello there."):
    return f"From: {sender}\nTo: reader@example.org\nSubject: {subject}\n\n{body}\n".encode()


def judged(message, verdict="spam", *, score=None, place=None, kind=None):
    score = SCORES[verdict] if score is None else score
    return Judged(message, Result(verdict, logistic(score), score), place or Place("filter"), kind)
