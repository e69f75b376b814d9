"""Show the clues behind a message's verdict. Their contributions add up to its score."""

import json
from argparse import ArgumentParser, Namespace

from hamwise.cli import options
from hamwise.cli.inputs import is_table, one_message, refuse_to_overwrite
from hamwise.cli.terminal import printable
from hamwise.results import Explanation

_SHOWN = 25


def configure(parser: ArgumentParser) -> None:
    what = parser.add_mutually_exclusive_group(required=True).add_argument
    what("path", nargs="?", metavar="PATH", help="a message, - for standard input, MBOX:POSITION or TABLE:LINE")
    what("--text", help="a short text, in place of a message")
    parser.add_argument("--html", metavar="FILE", help="also write a page with the text shaded by evidence")
    parser.add_argument("--all", action="store_true", help=f"list every clue, not only the strongest {_SHOWN}")
    parser.add_argument("--json", action="store_true", help="every clue, as one JSON object")
    options.add_cutoffs(parser)
    options.add_store(parser)
    options.add_method(parser)
    options.add_table(parser, None, labelled=False)


def run(given: Namespace) -> int:
    source, message = _chosen(given)
    with options.open_filter(given) as spam_filter:
        explanation = options.with_method(spam_filter, given).explain(message)
    if given.html:
        from hamwise.pages.explanation import explanation_page
        from hamwise.pages.rendering import save

        refuse_to_overwrite(given.html, [given.path, source.rpartition(":")[0], given.db])
        save(
            explanation_page(
                source,
                spam_filter.shade(message, explanation.clues),
                explanation,
                given.method[0] if given.method else "default",
            ),
            given.html,
        )
    if given.json:
        result, baseline, clues, notes = explanation
        parts = {"baseline": baseline, "clues": [clue._asdict() for clue in clues], "notes": notes}
        print(json.dumps({"source": source, **result._asdict(), **parts}))
    else:
        _show(explanation, len(explanation.clues) if given.all else _SHOWN)
    return 0


def _chosen(given: Namespace) -> tuple[str, bytes | str]:
    if given.text is not None:
        return "text", given.text
    if is_table(given.path) or is_table(given.path.rpartition(":")[0]):
        from hamwise.cli.texts import one_text

        return one_text(given.path, given)
    return one_message(given.path)


def _show(explanation: Explanation, most: int) -> None:
    result, baseline, clues, notes = explanation
    print(f"{result.verdict}: probability {result.probability:.4f}, score {result.score:+.4f}")
    for note in filter(None, (result.reason, *notes)):
        print(f"Note: {note}.")
    if result.reason and not clues and not baseline:
        return
    print(f"\n{'adds':>10} {'in spam':>8} {'in ham':>8}  clue")
    for clue in clues[:most]:
        print(f"{clue.contribution:+10.4f} {clue.spam:8} {clue.ham:8}  {printable(clue.token)}")
    if rest := clues[most:]:
        print(f"{sum(clue.contribution for clue in rest):+10.4f} {'':17}  ({len(rest)} weaker clues; --all lists them)")
    print(f"{baseline:+10.4f} {'':17}  (baseline)")
    print(f"{result.score:+10.4f} {'':17}  (score)")
