"""Give a verdict for each message. A PATH is a message, a mailbox, a folder, or - for standard input."""

import json
import sys
from argparse import ArgumentParser, Namespace

from hamwise.cli import options
from hamwise.cli.inputs import Inputs
from hamwise.cli.terminal import printable, progress, warn
from hamwise.mail.header import shown
from hamwise.mail.mailboxes import Stored
from hamwise.parallel import usable_cores
from hamwise.results import Result
from hamwise.store.sqlite import MEMORY


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH")
    parser.add_argument("--json", action="store_true", help="one JSON object a line")
    options.add_labelled(parser, "to learn in memory, in place of the stored model")
    options.add_cutoffs(parser)
    options.add_store(parser)


def run(given: Namespace) -> int:
    inputs = Inputs()
    mail, lessons = inputs.mail(given.paths), Inputs().labelled(given.spam, given.ham)
    trying = given.spam or given.ham
    reasons = {""}
    with options.open_filter(given, **{"db": MEMORY} if trying else {}) as spam_filter:
        if trying:
            taught = progress(((message.raw, label) for message, label, _ in lessons), "Learning")
            spam_filter.learn_many(taught, cores=usable_cores())
        for message, result in spam_filter.classify_many(((one, one.raw) for one in mail), cores=usable_cores()):
            if result.reason not in reasons:
                reasons.add(result.reason)
                warn(f"unsure because {result.reason}")
            sys.stdout.write(json_line(message.source, result) if given.json else _line(message, result))
    return inputs.exit_code


def json_line(source: str, result: Result) -> str:
    row = {"source": source, "verdict": result.verdict, "probability": result.probability, "score": result.score}
    return json.dumps(row | {"reason": result.reason} if result.reason else row) + "\n"


def _line(message: Stored, result: Result) -> str:
    sender, subject = (printable(shown(message.raw, name)) for name in (b"from", b"subject"))
    return f"{result.verdict:6} {result.probability:.4f}  {sender[:40]:40}  {subject[:120]}\n"
