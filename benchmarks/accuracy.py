"""Errors beside bogofilter's and scikit-learn's, as (1-ROCA)%, and the verdicts at the default cut-offs."""

import math
from collections.abc import Mapping, Sequence

from corpus import CONDITIONS, Letter, error_of, examine, of_class, trial
from learners import Bogofilter, Hamwise, ScikitLearn

from hamwise import Result
from hamwise.evaluation.measures import calibration_bands, measure
from hamwise.evaluation.replay import Scored
from hamwise.learner.calibration import logistic
from hamwise.learner.corrections import SPAM_CUTOFF
from hamwise.results import Label

Corpora = Mapping[str, Sequence[Letter]]


def against_peers(corpora: Corpora) -> None:
    print("condition  corpus    hamwise  bogofilter  scikit-learn")
    for condition in CONDITIONS:
        pooled = []
        for name, mail in corpora.items():
            ours, *theirs = (trial(make, mail, condition) for make in (Hamwise, Bogofilter, ScikitLearn))
            print(f"{condition:11}{name:9}{error_of(ours):8.4f}", *(f"{error_of(one):11.4f}" for one in theirs))
            pooled += ours
        rows = [_as_row(*one) for one in pooled]
        measures = measure(rows)
        print(f"  ham lost {measures.ham_lost:.2f}%, spam caught {100 - measures.spam_missed:.1f}%", end=", ")
        _, said, seen = min(calibration_bands(rows, 5 * 3), key=lambda band: abs(band.predicted - 0.9))
        print(f"calibration error {measures.calibration_error:.2f}%; of those given {said:.2f}, {seen:.2f} are spam")


def histories(corpora: Corpora) -> None:
    """The second half of each corpus, after learning the first half in different ways."""
    print("corpus      mixed  ham, then spam  balanced  10x ham  balanced  10x spam   caught after 150, 600 a class")
    for name, mail in corpora.items():
        lessons, exam = mail[: len(mail) // 2], mail[len(mail) // 2 :]
        ham, spam = of_class(lessons, "ham"), of_class(lessons, "spam")
        runs: list[list[Sequence[Letter]]] = [[lessons], [ham, spam]]
        for larger, smaller in ((ham, spam), (spam, ham)):
            tenth = len(larger) // 10
            runs += [[larger[:tenth] + smaller[:tenth]], [larger + smaller[:tenth]]]
        errors = [f"{error_of(_after(run, exam)):9.4f}" for run in runs]
        early = [measure([_as_row(*one) for one in _after([ham[:n] + spam[:n]], exam)]) for n in (150, 600)]
        print(f"{name:8}", *errors, *(f" {100 - one.spam_missed:.0f}% (ham lost {one.ham_lost:.2f}%)" for one in early))


def capped(corpora: Corpora) -> None:
    for name, mail in corpora.items():
        whole = Hamwise()
        whole.learn(mail)
        quarter = max(whole.filter.status().size / 4e6, 1)
        errors = [error_of(trial(lambda cap=cap: Hamwise(max_megabytes=cap), mail, "online")) for cap in (256, quarter)]
        print(f"{name}: online error {errors[0]:.4f}, and {errors[1]:.4f} with the cap at a quarter, {quarter:.1f} MB")


def personal(corpora: Corpora) -> None:
    """Each corpus is a user who has taught their first 50 messages; the site has 1,500 of each other user's."""
    print("user      shared only  personal only  blended")
    for name, mail in corpora.items():
        site, alone = Hamwise(), Hamwise()
        site.learn([letter for other, theirs in corpora.items() if other != name for letter in theirs[:1500]])
        alone.learn(mail[:50])
        errors = [error_of(examine(learner, mail[50:])) for learner in (site, alone)]
        site.filter = site.filter.for_user(name)
        site.learn(mail[:50])
        print(f"{name:8}", *(f"{error:12.4f}" for error in (*errors, error_of(examine(site, mail[50:])))))


def _after(batches: Sequence[Sequence[Letter]], exam: Sequence[Letter]) -> list[tuple[Label, float]]:
    learner = Hamwise()
    for batch in batches:
        learner.learn(batch)
    return examine(learner, exam)


def _as_row(label: Label, score: float) -> Scored:
    probability = logistic(score)
    return Scored("", label, Result("spam" if probability > SPAM_CUTOFF else "ham", probability, score))


def geometric_mean(values: Sequence[float]) -> float:
    return math.exp(sum(math.log(max(value, 0.001)) for value in values) / len(values))
