"""Show the clues behind a message's verdict. Their contributions add up to its score."""

import json
from argparse import ArgumentParser, Namespace

from hamwise.cli import options
from hamwise.cli.inputs import one_message
from hamwise.cli.terminal import printable
from hamwise.results import Explanation

_SHOWN = 25


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help="a message, - for standard input, or MBOX:POSITION")
    parser.add_argument("--all", action="store_true", help=f"list every clue, not only the strongest {_SHOWN}")
    parser.add_argument("--json", action="store_true", help="every clue, as one JSON object")
    options.add_cutoffs(parser)
    options.add_store(parser)


def run(given: Namespace) -> int:
    message = one_message(given.path)
    with options.open_filter(given) as spam_filter:
        explanation = spam_filter.explain(message.raw)
    if given.json:
        result, baseline, clues, notes = explanation
        parts = {"baseline": baseline, "clues": [clue._asdict() for clue in clues], "notes": notes}
        print(json.dumps({"source": message.source, **result._asdict(), **parts}))
    else:
        _show(explanation, len(explanation.clues) if given.all else _SHOWN)
    return 0


def _show(explanation: Explanation, most: int) -> None:
    result, baseline, clues, notes = explanation
    print(f"{result.verdict}: probability {result.probability:.4f}, score {result.score:+.4f}")
    for note in filter(None, (result.reason, *notes)):
        print(f"Note: {note}.")
    if result.reason:
        return
    print(f"\n{'adds':>10} {'in spam':>8} {'in ham':>8}  clue")
    for clue in clues[:most]:
        print(f"{clue.contribution:+10.4f} {clue.spam:8} {clue.ham:8}  {printable(clue.token)}")
    if rest := clues[most:]:
        print(f"{sum(clue.contribution for clue in rest):+10.4f} {'':17}  ({len(rest)} weaker clues; --all lists them)")
    print(f"{baseline:+10.4f} {'':17}  (baseline)")
    print(f"{result.score:+10.4f} {'':17}  (score)")
