"""Errors beside bogofilter's and scikit-learn's, as (1-ROCA)%, and the verdicts at the default cut-offs."""

import math
import random
from collections.abc import Iterable, Iterator, Mapping, Sequence

from corpus import CONDITIONS, FEW, Learner, Letter, Scores, error_of, examine, halves, newest, of_class, trial
from learners import BareLearner, Bogofilter, Hamwise, ScikitLearn

from hamwise import Result
from hamwise.classifiers.spam.calibration import is_right
from hamwise.classifiers.spam.regression import logistic
from hamwise.evaluation.measures import measure
from hamwise.evaluation.replay import Scored
from hamwise.results import Label

Corpora = Mapping[str, Sequence[Letter]]

_DRAWS = 10
_SIZES = (5, 5), (20, 20), (150, 150), (1000, 1), (1000, 5), (200, 15), (1, 500), (10, 500)  # ham, spam


def against_peers(corpora: Corpora) -> None:
    print("condition  corpus    hamwise  bogofilter  scikit-learn")
    for condition in CONDITIONS:
        pooled = []
        for name, mail in corpora.items():
            ours, *theirs = (trial(make, mail, condition) for make in (Hamwise, Bogofilter, ScikitLearn))
            errors = (f"{error_of(one):11.4f}" for one in theirs)
            print(f"{condition:11}{name:9}{error_of(ours):8.4f}", *errors, flush=True)
            pooled += ours
        print(f"  {_verdicts(pooled)}; {_calibration(pooled)}")


def first_day(corpora: Corpora) -> None:
    strangers(corpora)
    draws(corpora)
    sizes(corpora)


def strangers(corpora: Corpora) -> None:
    print(f"{'% of ham lost, by a model of':29}", *(f"{name:>8}" for name in corpora))
    for condition in ("all", "half", "thin15"):
        for name, lost in lost_by_strangers(corpora, condition).items():
            row = (f"{lost[other]:8.2f}" if other in lost else f"{'':8}" for other in corpora)
            print(f"{name + ', ' + condition:29}", *row, flush=True)


def lost_by_strangers(corpora: Corpora, condition: str, every: int = 1) -> dict[str, dict[str, float]]:
    """For a model of each corpus, the percentage of each other one's ham that it calls spam."""
    table = {}
    for name, mail in corpora.items():
        first, _ = halves(mail)
        learner = BareLearner()
        learner.learn({"all": mail, "half": first, "thin15": newest(first, 1000, 15)}[condition])
        others = {other: of_class(theirs, "ham")[::every] for other, theirs in corpora.items() if other != name}
        table[name] = {other: junked(examine(learner, ham), "ham") for other, ham in others.items()}
    return table


def draws(corpora: Corpora) -> None:
    """Runs of 20 a class from anywhere in the first half. For an unseen kind, the ham that is taught is from the
    third that is most like prose, and the ham that is judged from the third that is most like a machine's report."""
    print("20 a class   corpus    hamwise  bogofilter  draws worse  worst ratio")
    for kind in ("any", "unseen kind"):
        pooled = []
        for name, mail in corpora.items():
            ours, theirs = [], []
            for lessons, exam in _draws(mail, unseen=kind != "any"):
                scored = _after(BareLearner(), [lessons], exam)
                ours.append(error_of(scored))
                theirs.append(error_of(_after(Bogofilter(), [lessons], exam)))
                pooled += scored
            ratios = [max(one, 0.001) / max(other, 0.001) for one, other in zip(ours, theirs, strict=True)]
            means = f"{geometric_mean(ours):8.3f}{geometric_mean(theirs):12.3f}"
            worse = f"{sum(ratio > 1 for ratio in ratios):7} of {_DRAWS}"
            print(f"{kind:13}{name:9}{means}{worse}{max(ratios):13.2f}", flush=True)
        print(f"  {_verdicts(pooled)}; {_calibration(pooled)}")


def sizes(corpora: Corpora) -> None:
    for ham, spam in _SIZES:
        parts = map(halves, corpora.values())
        pooled = [one for first, exam in parts for one in _after(BareLearner(), [newest(first, ham, spam)], exam)]
        print(f"{ham} ham and {spam} spam: {_verdicts(pooled)}")


def histories(corpora: Corpora) -> None:
    """The second half of each corpus, after learning the first half in different ways."""
    print("corpus      mixed  ham, then spam  balanced  10x ham  balanced  10x spam")
    for name, mail in corpora.items():
        lessons, exam = halves(mail)
        ham, spam = of_class(lessons, "ham"), of_class(lessons, "spam")
        runs: list[list[Sequence[Letter]]] = [[lessons], [ham, spam]]
        for larger, smaller in ((ham, spam), (spam, ham)):
            tenth = len(larger) // 10
            runs += [[larger[:tenth] + smaller[:tenth]], [larger + smaller[:tenth]]]
        print(f"{name:8}", *(f"{error_of(_after(Hamwise(), run, exam)):9.4f}" for run in runs))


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
        site, is_correction = Hamwise(), Hamwise()
        site.learn([letter for other, theirs in corpora.items() if other != name for letter in theirs[:1500]])
        is_correction.learn(mail[:50])
        errors = [error_of(examine(learner, mail[50:])) for learner in (site, is_correction)]
        site.filter = site.filter.for_user(name)
        site.learn(mail[:50])
        blended = examine(site, mail[50:])
        print(f"{name:8}", *(f"{error:12.4f}" for error in (*errors, error_of(blended))), _verdicts(blended))


def _draws(mail: Sequence[Letter], *, unseen: bool) -> Iterator[tuple[list[Letter], list[Letter]]]:
    first, exam = halves(mail)
    if unseen:
        prose = {letter: _prose_share(letter) for letter in of_class(mail, "ham")}
        low, high = (sorted(prose.values())[len(prose) * thirds // 3] for thirds in (1, 2))
        first = [letter for letter in first if prose.get(letter, high) >= high]
        exam = [letter for letter in exam if prose.get(letter, low) <= low]
    dice = random.Random(0)
    for draw in range(_DRAWS):
        start = dice.random()
        classes = of_class(first, "ham"), of_class(first, "spam")
        yield [letter for one in classes for letter in one[int(start * (len(one) - FEW)) :][:FEW]], exam[draw % 2 :: 2]


def _prose_share(letter: Letter) -> float:
    words = letter.raw.partition(b"\n\n")[2].split()
    return sum(word.isalpha() for word in words) / (len(words) + 1)


def _after(learner: Learner, batches: Iterable[Sequence[Letter]], exam: Sequence[Letter]) -> Scores:
    for batch in batches:
        learner.learn(batch)
    return examine(learner, exam)


def _verdicts(scored: Scores) -> str:
    ham = [score for label, score in scored if label == "ham"]
    doubted = 100 * sum(not is_right(score, spam=False) for score in ham) / len(ham)
    return (
        f"ham lost {junked(scored, 'ham'):.2f}% (not called ham {doubted:.1f}%), caught {junked(scored, 'spam'):.1f}%"
    )


def _calibration(scored: Scores) -> str:
    rows = [Scored("", label, Result("unsure", logistic(score), score)) for label, score in scored]
    near = [row.label == "spam" for row in rows if 0.85 <= row.result.probability < 0.95]
    share = 100 * sum(near) / max(len(near), 1)
    return f"calibration error {measure(rows).calibration_error:.2f}%; of those given about 0.9, {share:.0f}% are spam"


def junked(scored: Scores, wanted: Label) -> float:
    """The percentage of one class that the default cut-off calls spam."""
    verdicts = [is_right(score, spam=True) for label, score in scored if label == wanted]
    return 100 * sum(verdicts) / len(verdicts)


def geometric_mean(values: Sequence[float]) -> float:
    return math.exp(sum(math.log(max(value, 0.001)) for value in values) / len(values))
