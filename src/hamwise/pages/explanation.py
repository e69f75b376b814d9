"""The page that `explain --html` writes. The review page shows the same evidence."""

from collections.abc import Sequence
from dataclasses import dataclass

from hamwise.journal.reasons import Reason, weighed_reasons
from hamwise.pages.rendering import render
from hamwise.results import Explanation, Passage


@dataclass(frozen=True)
class Evidence:
    """What the macros of evidence.html show."""

    explanation: Explanation
    passages: Sequence[Passage]
    address: str = ""

    @property
    def reasons(self) -> list[Reason]:
        return weighed_reasons(self.explanation, self.address)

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


def explanation_page(
    source: str, found: Sequence[Passage], explanation: Explanation, method: str = "default", address: str = ""
) -> str:
    return render("explanation.html", source=source, method=method, evidence=Evidence(explanation, found, address))
