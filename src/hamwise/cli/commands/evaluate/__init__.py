"""Measure accuracy on labelled mail: each message is scored, then learned. The stored model is not touched."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator, Mapping
from importlib.util import find_spec

from hamwise.cli import UsageError, args
from hamwise.cli.commands.classify import json_line
from hamwise.cli.inputs import Inputs, is_table
from hamwise.cli.opening import open_filter
from hamwise.cli.output import check_output, print_grids, print_table, progress, warn
from hamwise.errors import HamwiseError, InputError, lacks_extra
from hamwise.evaluation.corpus import Labelled, caption, interleave, is_sorted, read_index
from hamwise.evaluation.curves import Suggestion, suggest_cutoff
from hamwise.evaluation.measures import Measures, confusion_grids, confusion_of, measure, readable
from hamwise.evaluation.replay import cross_validate, replay_side_by_side
from hamwise.mailboxes import read_message
from hamwise.util.parallel import usable_cores
from hamwise.util.paths import MEMORY


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--index", metavar="FILE", help="a line a message, in order: 'spam PATH' or 'ham PATH'")
    args.add_labelled(parser, "to measure on")
    add("--folders", metavar="DIR", help="measure how well the mail in this tree is sorted into its subfolders")
    add("--folds", type=int, metavar="N", help="cross-validate: judge each of N parts after learning the others")
    add("--scores", metavar="FILE", help="write each message's verdict here, as JSON Lines")
    add("--report", metavar="FILE", help="write an HTML page with charts, cut-offs and the worst mistakes")
    add("--ham-loss", type=float, metavar="PERCENT", help="suggest the spam cut-off that loses at most this much ham")
    add("--json", action="store_true", help="print the measures as one JSON object a method")
    args.add_cutoffs(parser)
    args.add_store(parser, user=False)
    args.add_method(parser, several=True)
    args.add_table(parser, "labelled texts to measure on", labelled=True)


def run(given: Namespace) -> int:
    _check(given)
    if given.folders:
        from hamwise.cli.commands.evaluate import folders

        return folders.run(given)
    captions: list[str] = []
    with open_filter(given, db=MEMORY) as spam_filter:
        filters = args.by_method(spam_filter, given)
        mail, total = _labelled_mail(given)
        if given.report:
            mail = _captioned(mail, captions)
        folds = min(given.folds, total) if given.folds else None
        if folds:
            scored = cross_validate(list(filters.values()), list(mail), folds, usable_cores())
            judged = [rows for _, rows in sorted(progress(scored, "Evaluating", total))]
        else:
            judged = list(replay_side_by_side(list(filters.values()), progress(mail, "Evaluating", total)))
    if given.scores:
        tags = [{"method": name} if len(filters) > 1 else {} for name in filters]
        with open(given.scores, "w") as scores:
            for rows in judged:
                scores.writelines(json_line(row.source, row.result, **tag) for row, tag in zip(rows, tags, strict=True))
    runs = {name: [rows[place] for rows in judged] for place, name in enumerate(filters)}
    measures = {name: measure(rows) for name, rows in runs.items()}
    suggested = {name: suggest_cutoff(runs[name], given.ham_loss) for name in runs if given.ham_loss is not None}
    if given.json:
        for name in runs:
            fields = ({"method": name} if given.method else {}) | measures[name]._asdict()
            fields |= confusion_of(runs[name]).as_json("spam") | ({"folds": folds} if folds else {})
            print(json.dumps(fields | ({"suggestion": suggested[name]._asdict()} if suggested else {})))
    else:
        _show(measures, suggested, folds)
        for grids in confusion_grids(runs):
            print_grids(*grids)
    if given.report:
        from hamwise.reports.rendering import save
        from hamwise.reports.report import report_page

        paths = [given.index] if given.index else [*given.table, *given.spam, *given.ham]
        save(report_page(", ".join(paths), runs, captions, given.ham_loss, folds), given.report)
    return 0


def _check(given: Namespace) -> None:
    """Find what can be found wrong before a long replay."""
    if sum(map(bool, (given.index, given.table, given.folders, given.spam or given.ham))) != 1:
        raise UsageError("give either --index FILE, --table FILE, --folders DIR, or --spam PATH and --ham PATH")
    if given.folds is not None and given.folds < 2:
        raise UsageError("--folds must be at least 2")
    if given.ham_loss is not None and not 0 <= given.ham_loss < 100:
        raise UsageError("--ham-loss is a percentage from 0 to below 100, such as 0.1")
    if given.report and not find_spec("matplotlib"):
        raise HamwiseError(lacks_extra("--report", "report"))
    for output in filter(None, (given.scores, given.report)):
        check_output(output, [given.index, given.keywords, *given.table, *given.spam, *given.ham])


def _labelled_mail(given: Namespace) -> tuple[Iterable[Labelled], int]:
    if given.table:
        from hamwise.cli.texts import labelled_texts

        texts = [text for path in given.table for text in labelled_texts(path, given)]
        if not given.folds and is_sorted([text.label for text in texts]):
            warn("the rows are sorted by label, so spam and ham are replayed evenly mixed")
            texts = interleave(texts)
        return texts, len(texts)
    if given.index:
        try:
            entries = read_index(given.index)
        except InputError:
            if is_table(given.index):
                raise InputError(f"{given.index} is not an index of mail; if it holds texts, use --table") from None
            raise
        if not given.folds and is_sorted([label for label, _ in entries]):
            warn(
                f"{given.index} is sorted by class, so the replay meets one class before it has learned the other, "
                "and these figures mislead; list the mail in the order it arrived, or give --folds 10"
            )
        return (Labelled(path, label, _read_or_empty(path)) for label, path in entries), len(entries)
    found = Inputs().labelled(given.spam, given.ham)
    mail = interleave(Labelled(message.source, label, message.raw) for message, label, _ in found)
    return mail, len(mail)


def _captioned(mail: Iterable[Labelled], captions: list[str]) -> Iterator[Labelled]:
    for item in mail:
        captions.append(caption(item.message))
        yield item


def _read_or_empty(path: str) -> bytes:
    """Every line of an index gets its line of scores."""
    try:
        return read_message(path)
    except InputError as error:
        warn(f"{error}; scored as an empty message")
        return b""


def _show(measures: Mapping[str, Measures], suggested: Mapping[str, Suggestion], folds: int | None) -> None:
    columns = [readable(measured) for measured in measures.values()]
    for column, (allowed, cutoff, _, missed), name in zip(columns, suggested.values(), suggested, strict=False):
        is_usable = cutoff < 1 and name != "keywords"
        column[f"Cut-off for {allowed:g}% ham lost"] = repr(cutoff) if is_usable else "none"
        column["Spam missed at that cut-off"] = f"{missed:.2f}%" if is_usable else ""
    counted = next(iter(measures.values()))
    print(f"{'Messages':32}{counted.spam} spam, {counted.ham} ham{f', in {folds} folds' if folds else ''}")
    lines = [["Method", *measures]] if len(measures) > 1 else []
    lines += [[f"{name:30}", *(column[name] for column in columns)] for name in columns[0]]
    print_table(lines, "<" * (1 + len(columns)))
