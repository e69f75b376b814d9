"""Verdicts, and the reasons for them."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, TypeVar

from hamwise.classifiers.method import Judge
from hamwise.classifiers.spam.calibration import logistic
from hamwise.classifiers.spam.method import Default
from hamwise.engine.engine import Base
from hamwise.engine.sample import Digest, MessageLike
from hamwise.message.mime.header import Entity
from hamwise.message.source import Mail, as_plain_value
from hamwise.message.tokens import Reading
from hamwise.results import Clue, Explanation, Passage, Result, Verdict
from hamwise.senders import RuleMatch, is_gtube, overrule, overrule_explanation

if TYPE_CHECKING:
    from hamwise.senders import Senders

Tag = TypeVar("Tag")

UNREADABLE = Result("unsure", 0.5, 0.0, "a message could not be read")


class Bench:
    """All that decides a verdict, as it is now."""

    def __init__(self, judge: Judge, senders: "Senders | None", has_rules: bool) -> None:
        self.judge = judge
        self.senders = senders  # None if no sender is known
        self.has_rules = has_rules  # a classic method has none, so that its verdicts can be checked by hand

    def ruling(self, message: Entity | bytes | str, tokens: bytes) -> RuleMatch | None:
        if self.senders:
            return self.senders.ruling(message, tokens)
        return RuleMatch("gtube") if self.has_rules and is_gtube(tokens) else None


class Judging(Base):
    def load(self) -> None:
        """Read the whole model now rather than when it is needed, as a daemon should before it takes mail."""
        self._pool.whole = True
        self._bench(None)

    def classify(self, message: "MessageLike | Reading") -> Result:
        """A digest is judged by its tokens alone, whoever sent it."""
        read = message if isinstance(message, Digest | Reading) else self._read(message)
        return self._decide(self._bench(read.tokens), "" if isinstance(read, Digest) else read.source, read.tokens)

    def classify_many(self, messages: Iterable[tuple[Tag, Mail]], *, cores: int = 1) -> Iterator[tuple[Tag, Result]]:
        """Judge a stream of (tag, message), in order, by the model as it is now. `cores` above 1 forks workers."""
        from hamwise.util.parallel import spread

        bench = self._bench_for_workers()

        def judge(chunk: list[bytes | str]) -> list[tuple[Verdict, float, float, str]]:
            # Reading all and then scoring all is faster than taking turns, as each keeps its code in the cache.
            read = list(map(self._try_to_read, chunk))
            return [(self._decide(bench, one.source, one.tokens) if one else UNREADABLE)[:] for one in read]

        for tag, answer in spread(judge, ((tag, as_plain_value(message)) for tag, message in messages), cores):
            yield tag, Result(*answer)

    def explain(self, message: Mail) -> Explanation:
        reading = self._read(message)
        bench = self._bench(reading.tokens)
        explanation = self._explain(bench.judge, reading)
        if bench.senders:
            explanation.notes.extend(bench.senders.notes(reading.source))
        return overrule_explanation(explanation, bench.ruling(reading.source, reading.tokens))

    def shade(self, message: Mail, clues: Iterable[Clue]) -> list[Passage]:
        """The message's texts as they were read, with each clue's contribution laid where it stands."""
        from hamwise.message.highlight import passages

        return passages(self._read(message), clues)

    def _bench(self, tokens: bytes | None) -> Bench:
        """Given `tokens`, it need only be able to judge those."""
        user_models, has_rules = self._blend, isinstance(self._method, Default)
        judge = self._method.judge(user_models, None if self._pool.whole else tokens)
        knows_senders = has_rules and any(user_model.head.senders for user_model in user_models)
        return Bench(judge, self._senders(current=True) if knows_senders else None, has_rules)

    def _bench_for_workers(self) -> Bench:
        """A forked worker must not ask the store."""
        bench = self._bench(None)
        return Bench(bench.judge, bench.senders and bench.senders.snapshot(), bench.has_rules)

    def _decide(self, bench: Bench, message: Entity | bytes | str, tokens: bytes) -> Result:
        return overrule(self._weigh(bench.judge, tokens), bench.ruling(message, tokens))

    def _weigh(self, judge: Judge, tokens: bytes) -> Result:
        if lacking := self._lacking(judge):
            return Result("unsure", 0.5, 0.0, f"no {lacking} has been learned yet")
        score, caveat = judge.score(tokens)
        probability = logistic(score)
        verdict: Verdict = (
            "spam" if probability > self.spam_cutoff else "ham" if probability <= self.ham_cutoff else "unsure"
        )
        return Result(verdict, probability, score, caveat)

    def _explain(self, judge: Judge, reading: Reading) -> Explanation:
        result, notes = self._weigh(judge, reading.tokens), sorted(reading.notes)
        if self._lacking(judge):
            return Explanation(result, 0.0, [], notes)
        baseline, contributions, remarks = judge.break_down(reading.tokens)
        parts = zip(reading.spelled(), judge.counts(reading.tokens), contributions, strict=True)
        clues = [Clue(token, spam, ham, part) for token, (ham, spam), part in parts if part]
        clues.sort(key=lambda clue: -abs(clue.contribution))
        return Explanation(result, baseline, clues, [*notes, *remarks])

    def _lacking(self, judge: Judge) -> str:
        ham, spam = judge.lessons
        if (ham and spam) or not self._method.needs_lessons:
            return ""
        return "spam" if ham else "ham" if spam else "spam or ham"
