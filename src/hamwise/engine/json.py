"""Answers as JSON objects, with the same keys from a command and over HTTP."""

from hamwise.results import Explanation, Filing, FolderExplanation, Result


def verdict_json(source: str, result: Result, filing: Filing | None) -> dict[str, object]:
    row = {"source": source, "verdict": result.verdict, "probability": result.probability, "score": result.score}
    if result.reason:
        row["reason"] = result.reason
    if result.rule:
        row["rule"] = result.rule
    if filing:
        row["folder"], row["folder_probability"] = filing.folder, filing.probability
    return row


def explanation_json(source: str, explanation: Explanation, sorting: FolderExplanation | None) -> dict[str, object]:
    result, baseline, clues, notes = explanation
    row = verdict_json(source, result, sorting.filing if sorting else None)
    row.update(reason=result.reason, baseline=baseline, clues=[clue._asdict() for clue in clues], notes=notes)
    if sorting:
        row.update(folders=dict(sorting.ranking), folder_rival=sorting.rival, folder_lead=sorting.lead)
        row["folder_clues"] = [clue._asdict() for clue in sorting.clues]
    return row
