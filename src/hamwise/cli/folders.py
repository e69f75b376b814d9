"""What the commands show of a user's folders."""

from collections.abc import Mapping

from hamwise.cli.output import printable
from hamwise.results import INBOX, FolderExplanation

_RIVALS_SHOWN = 3


def advice(folders: Mapping[str, int]) -> list[str]:
    cure = f"teach what should stay in the inbox with 'hamwise train --folder {INBOX} PATH'"
    if len(folders) == 1:
        return [f"Nothing is filed while there is only one folder: teach another, or {cure}."]
    if folders and INBOX not in folders:
        return [f"All good mail is taken to belong in one of the {len(folders)} folders. If some does not, {cure}."]
    return []


def show_explanation(explanation: FolderExplanation, most: int | None) -> None:
    filing, ranking, rival, lead, clues = explanation
    certainty = "sure" if filing.sure else "not sure enough to file"
    print(f"\nFolder {printable(filing.folder)}: probability {filing.probability:.4f}, {certainty}")
    if rival is None:
        print("No other folder has been taught.")
        return
    print("Next:", ", ".join(f"{printable(name)} {chance:.4f}" for name, chance in ranking[1 : 1 + _RIVALS_SHOWN]))
    print(f"\n{'adds':>10} {'in it':>8} {'in next':>8}  clue")
    for clue in clues[:most]:
        print(f"{clue.contribution:+10.4f} {clue.lessons:8} {clue.rival_lessons:8}  {printable(clue.token)}")
    if rest := clues[len(clues[:most]) :]:
        print(f"{sum(clue.contribution for clue in rest):+10.4f} {'':17}  ({len(rest)} weaker clues; --all lists them)")
    print(f"{lead:+10.4f} {'':17}  (lead over {printable(rival)})")
