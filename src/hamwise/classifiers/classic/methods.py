"""The classic methods as a Filter uses them: their options, their cut-offs, and their counts from the store."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Real
from typing import Any, ClassVar, NamedTuple
from weakref import WeakKeyDictionary

from hamwise.classifiers.classic.vocabulary import Vocabulary, WordCounts, words_of
from hamwise.classifiers.method import Breakdown, LiveModel, Method
from hamwise.classifiers.spam.method import Default
from hamwise.errors import InputError
from hamwise.kernel import kinds
from hamwise.message.tokens import TokenisedMessage
from hamwise.textbook import classic
from hamwise.textbook.classic import Counts, Weighing
from hamwise.textbook.smoothing import Likelihood, Priors, Smoothing, checked_priors, prior_likelihoods

Weigh = Callable[[Sequence[bytes]], Weighing]
ByClass = Mapping[str, Likelihood]


class WordJudge(NamedTuple):
    """A classic method's Judge."""

    word_counts: WordCounts
    weigh_words: Weigh

    @property
    def lessons(self) -> Sequence[int]:
        return self.word_counts.lessons

    def counts(self, tokens: bytes) -> Sequence[tuple[int, int]]:
        with self.word_counts.held():
            return self.word_counts.of(tokens)

    def score(self, tokens: bytes) -> tuple[float, str]:
        weighing = self._weigh(tokens)
        return weighing.score, weighing.caveat

    def break_down(self, tokens: bytes) -> Breakdown:
        return Breakdown(*self._weigh(tokens)[:3])

    def _weigh(self, tokens: bytes) -> Weighing:
        """With a part for every token, which is 0 for those that are not words."""
        words = words_of(tokens)
        with self.word_counts.held():
            weighing = self.weigh_words(list(words.values()))
        parts = [0.0] * (len(tokens) // kinds.TOKEN_BYTES)
        for place, part in zip(words, weighing.parts, strict=True):
            parts[place] = part
        return weighing._replace(parts=parts)


class Classic(Method):
    options: ClassVar[tuple[str, ...]] = ()

    def judge(self, models: Sequence[LiveModel], tokens: bytes | None) -> WordJudge:
        counts = WordCounts([model.current(tokens) for model in models])
        return WordJudge(counts, lambda words: self._weigh(words, counts))

    def _weigh(self, words: Sequence[bytes], counts: WordCounts) -> Weighing:
        raise NotImplementedError


class Graham(Classic):
    def cutoffs(self, spam: float | None, ham: float | None) -> tuple[float, float]:
        """One line, with no unsure below it unless a ham cut-off asks for that."""
        spam = max(0.9, ham or 0) if spam is None else spam
        return spam, spam if ham is None else ham

    def _weigh(self, words: Sequence[bytes], counts: WordCounts) -> Weighing:
        return classic.graham(counts.of(b"".join(words)), counts.lessons)


class Fisher(Classic):
    options = ("smoothing",)

    def __init__(self, smoothing: str | None = None) -> None:
        self._smoothing = classic.FISHER_SMOOTHING if smoothing is None else Smoothing.parse(smoothing)

    def _weigh(self, words: Sequence[bytes], counts: WordCounts) -> Weighing:
        return classic.fisher(counts.of(b"".join(words)), counts.lessons, self._smoothing)


class Keywords(Classic):
    options = ("keywords", "min_keywords")
    needs_lessons = False

    def __init__(self, keywords: Iterable[str] = (), min_keywords: int = 1) -> None:
        self._entries: set[frozenset[bytes]] = set()
        for entry in [keywords] if isinstance(keywords, str) else keywords:
            if not isinstance(entry, str) or not (words := words_of(TokenisedMessage(entry).tokens)):
                raise InputError(f"the keyword {entry!r} is not text with a letter or digit in it; remove it")
            self._entries.add(frozenset(words.values()))
        if not self._entries:
            raise InputError("the keywords method needs a list of words; give at least one in keywords")
        if not isinstance(min_keywords, int) or not 1 <= min_keywords <= len(self._entries):
            raise InputError(f"no message can need {min_keywords!r} keywords; give 1 to {len(self._entries)}")
        self._least = min_keywords

    def cutoffs(self, spam: float | None, ham: float | None) -> tuple[float, float]:
        """The rule decides: its probability is only a way to rank."""
        return 0.5, 0.5

    def _weigh(self, words: Sequence[bytes], counts: WordCounts) -> Weighing:
        parts = dict.fromkeys(words, 0.0)
        found = [entry for entry in self._entries if parts.keys() >= entry]
        for entry in found:
            for word in entry:
                parts[word] += 1 / len(entry)
        note = f"keywords found: {len(found)}; needed for spam: {self._least}"
        return Weighing(0.5 - self._least, list(parts.values()), (note,))


class EventModel(Classic):
    """Naive Bayes proper, which needs the whole vocabulary."""

    options = ("smoothing", "prior")

    def __init__(self, smoothing: str = "laplace", prior: str | float = "learned") -> None:
        self._smoothing = Smoothing.parse(smoothing)
        self._priors = _priors(prior)
        self._vocabularies: WeakKeyDictionary[LiveModel, Vocabulary] = WeakKeyDictionary()

    def judge(self, models: Sequence[LiveModel], tokens: bytes | None) -> WordJudge:
        counts = WordCounts([model.current() for model in models])
        vocabulary = self._vocabularies[models[-1]] = self._followed(models, counts)

        def weigh(words: Sequence[bytes]) -> Weighing:
            nonlocal vocabulary
            if vocabulary.extents != counts.extents:  # a lesson came since; a forked worker must not ask the store
                vocabulary = Vocabulary.scan(counts, self._smoothing)
            priors = prior_likelihoods(counts.lessons._asdict(), self._priors)
            return self._apply(counts.of(b"".join(words)), counts.lessons, priors, vocabulary)

        return WordJudge(counts, weigh)

    def _apply(self, words: Sequence[Counts], lessons: Counts, priors: ByClass, vocabulary: Vocabulary) -> Weighing:
        raise NotImplementedError

    def _followed(self, models: Sequence[LiveModel], counts: WordCounts) -> Vocabulary:
        """The last vocabulary, brought up to date by the lessons since; a new one only if the model is new."""
        last = self._vocabularies.get(models[-1])
        if last and last.extents == counts.extents:
            return last
        extents = zip(models, last.extents, strict=True) if last else ()
        gained = [model.added_since(*extent) for model, extent in extents]
        with counts.held():
            return (last and last.after(counts, gained)) or Vocabulary.scan(counts, self._smoothing)


class Bernoulli(EventModel):
    def _apply(self, words: Sequence[Counts], lessons: Counts, priors: ByClass, vocabulary: Vocabulary) -> Weighing:
        return classic.bernoulli(words, lessons, priors, vocabulary.all_absent, self._smoothing)


class Multinomial(EventModel):
    def _apply(self, words: Sequence[Counts], lessons: Counts, priors: ByClass, vocabulary: Vocabulary) -> Weighing:
        return classic.multinomial(words, vocabulary.totals, vocabulary.size, priors, self._smoothing)


METHODS: dict[str, type[Classic]] = {
    "bernoulli": Bernoulli,
    "graham": Graham,
    "fisher": Fisher,
    "keywords": Keywords,
    "multinomial": Multinomial,
}


def choose(name: str, **options: Any) -> Method:
    """The method of this name. Options that are None are not given."""
    if name != "default" and name not in METHODS:
        raise InputError(f"{name!r} is no method; use default, {', '.join(METHODS)}")
    given = {option: value for option, value in options.items() if value is not None}
    for option in given:
        if name not in (takers := methods_with(option)):
            raise InputError(f"{option} does not apply to the {name} method; use it with {' or '.join(takers)}")
    return METHODS[name](**given) if name in METHODS else Default()


def methods_with(option: str) -> list[str]:
    return [name for name, method in METHODS.items() if option in method.options]


def _priors(prior: object) -> Priors:
    if prior in ("learned", "equal"):
        return checked_priors(prior)
    if not isinstance(prior, Real) or not 1e-100 <= float(prior) < 1:
        raise InputError(f"the prior {prior!r} is not learned, equal, or a share of spam above 0 and below 1")
    return {"spam": float(prior), "ham": 1 - float(prior)}
