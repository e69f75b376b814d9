"""The page that `explain --html` writes. The review page shows the same evidence."""

from collections.abc import Sequence
from dataclasses import dataclass

from hamwise.engine.reasons import Reason, weighed_reasons
from hamwise.engine.sample import Readable
from hamwise.filter import Filter, engine_of
from hamwise.reports.rendering import render
from hamwise.results import Explanation, FolderExplanation, Passage
from hamwise.senders import History


@dataclass(frozen=True)
class MessageEvidence:
    """What the macros of evidence.html show."""

    explanation: Explanation
    passages: Sequence[Passage]
    history: History | None  # of its sender
    sorting: FolderExplanation | None

    @classmethod
    def of(cls, spam_filter: Filter, message: Readable) -> "MessageEvidence":
        engine = engine_of(spam_filter)
        sample = engine.read(message)
        explanation = engine.explain(sample)
        return cls(
            explanation,
            engine.highlight(sample, explanation.clues),
            engine.history(sample),
            spam_filter.explain_folder(sample),
        )

    @property
    def folder_words(self) -> list[str]:
        """Those that speak most for its folder."""
        clues = self.sorting.clues if self.sorting else []
        return [clue.token for clue in clues if clue.contribution > 0 and clue.token.isalpha() and clue.token[3:]][:3]

    @property
    def reasons(self) -> list[Reason]:
        return weighed_reasons(self.explanation, self.history)

    @property
    def strongest(self) -> float:
        return max((abs(value) for passage in self.passages for _, value in passage.stretches), default=0.0)

    @property
    def fields(self) -> list[Passage]:
        """Those beside the subject and the body that bear any evidence."""
        others = (passage for passage in self.passages if passage.name not in ("", "subject"))
        return [passage for passage in others if any(value for _, value in passage.stretches)]

    def texts(self, name: str) -> list[Passage]:
        return [passage for passage in self.passages if passage.name == name]


def explanation_page(source: str, evidence: MessageEvidence, method: str = "default") -> str:
    return render("explanation.html", source=source, method=method, evidence=evidence)
