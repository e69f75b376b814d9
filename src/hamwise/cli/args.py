"""The options that several commands share, and what their values mean."""

import os
import re
from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, HelpFormatter, Namespace
from datetime import datetime, timedelta
from functools import partial
from types import ModuleType
from typing import TYPE_CHECKING, Any, NoReturn

from hamwise.cli import UsageError
from hamwise.errors import InputError

if TYPE_CHECKING:
    from argparse import _ArgumentGroup

    from hamwise.filter import Filter

METHOD_OPTIONS = ("smoothing", "prior", "keywords", "min_keywords")
_AGE_UNITS = {"h": "hours", "d": "days", "w": "weeks"}


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; see '{self.prog} --help'")


def parse(name: str, command: ModuleType, arguments: list[str]) -> Namespace:
    # Asking for the terminal's width imports three compression modules, so only --help does it.
    layout = partial(HelpFormatter, width=None if {"-h", "--help"} & set(arguments) else 80)
    parser = _Parser(prog=f"hamwise {name}", description=command.__doc__, allow_abbrev=False, formatter_class=layout)
    command.configure(parser)
    return parser.parse_args(arguments)


def add_store(parser: ArgumentParser, *, user: bool = True) -> None:
    parser.add_argument("--db", metavar="PATH", help="the model (default: $HAMWISE_DB, else in your data folder)")
    parser.add_argument("--config", metavar="FILE", help="settings (default: ~/.config/hamwise/config.toml)")
    if user:
        parser.add_argument("--user", metavar="NAME", help="use this user's lessons, blended with the shared ones")
        parser.add_argument("--unmapped", action="store_true", help="take NAME as it is, whatever [serve.users] says")


def add_cutoffs(parser: ArgumentParser) -> None:
    parser.add_argument("--spam-cutoff", type=float, metavar="P", help="spam is above this probability")
    parser.add_argument("--ham-cutoff", type=float, metavar="P", help="ham is at or below this probability")


def add_labelled(parser: ArgumentParser, purpose: str) -> None:
    for label in ("spam", "ham"):
        parser.add_argument(
            f"--{label}", nargs="+", action="extend", default=[], metavar="PATH", help=f"{label} {purpose}"
        )


def add_method(parser: ArgumentParser, *, several: bool = False) -> None:
    add = parser.add_argument_group("classic methods", "These judge by the stored counts of words alone.").add_argument
    names = "default, bernoulli, multinomial, graham, fisher or keywords"
    if several:
        add("--method", nargs="+", action="extend", metavar="NAME", help=f"{names}; several are compared")
    else:
        add("--method", action="append", metavar="NAME", help=names)
    add("--smoothing", metavar="HOW", help="laplace, lidstone:ALPHA, m-estimate:M or none")
    add("--prior", metavar="P", help="learned (default), equal, or spam's share, as 0.09 or 900/10000")
    add("--keywords", metavar="LIST", help="for keywords: words with commas between, or a file of them")
    add("--min-keywords", type=int, metavar="N", help="how many of them make spam (default 1)")


def add_table(parser: ArgumentParser, purpose: str | None, *, labelled: bool) -> None:
    description = "From a CSV or TSV file. The columns and format are needed only where a message asks for them."
    group = parser.add_argument_group("short texts", description)
    add = group.add_argument
    if purpose:
        add("--table", action="append", default=[], metavar="FILE", help=purpose)
    add("--text-column", action="append", metavar="COLUMN", help="its name, or its number from 1; several are joined")
    if labelled:
        add("--label-column", metavar="COLUMN", help="its name, or its number from 1")
        add("--spam-value", metavar="LABEL", help="the label that means spam, such as 1; any other is ham")
    add("--header", action=BooleanOptionalAction, help="whether the file has a row of names")
    add_dialect(group)


def add_dialect(group: "_ArgumentGroup") -> None:
    add = group.add_argument
    add("--delimiter", metavar="CHARACTER", type=_delimiter, help="one character, or 'tab'")
    add("--quotes", choices=["csv", "plain"], help="whether quotes enclose cells or are part of the text")
    add("--encoding", default="utf-8", help="for files without a byte-order mark (default utf-8)")


def _delimiter(text: str) -> str:
    delimiter = "\t" if text in ("tab", r"\t") else text
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise ArgumentTypeError("give one character other than a quote, or 'tab'")
    return delimiter


def date_or_age(text: str) -> datetime:
    """A date is in local time; an age counts back from now."""
    if age := re.fullmatch(r"([0-9]{1,4})([hdw])", text):
        return datetime.now() - timedelta(**{_AGE_UNITS[age[2]]: int(age[1])})
    try:
        (found := datetime.fromisoformat(text)).timestamp()  # which the first and last years may not have
    except (ValueError, OverflowError):
        raise ArgumentTypeError(
            f"{text!r} is not a date like 2026-03-31 or 2026-03-31T14:30, or an age like 36h, 7d or 2w"
        ) from None
    return found


def by_method(spam_filter: "Filter", given: Namespace) -> dict[str, "Filter"]:
    """The filter under each method asked for. An option goes to those of them that take it."""
    from hamwise.filter import classic_methods  # not above: a mistyped `filter` passes mail on even if this fails

    names = [name.strip().lower() for listed in given.method or ["default"] for name in listed.split(",")]
    if unknown := [name for name in names if name not in ("default", *classic_methods())]:
        raise UsageError(f"{unknown[0]!r} is no method; use default, {', '.join(classic_methods())}")
    values: dict[str, Any] = {name: value for name in METHOD_OPTIONS if (value := getattr(given, name)) is not None}
    for option in values:
        if set(names).isdisjoint(classic_methods(option)):
            raise UsageError(f"--{option.replace('_', '-')} needs --method {' or '.join(classic_methods(option))}")
    if "keywords" in names:
        values["keywords"] = _keywords(given.keywords)
    if "prior" in values:
        values["prior"] = _prior(given.prior)
    return {
        name: spam_filter.with_method(name, **{key: values[key] for key in values if name in classic_methods(key)})
        for name in names
    }


def with_method(spam_filter: "Filter", given: Namespace) -> "Filter":
    """The filter under the one method that was asked for, if any was."""
    if all(getattr(given, name) is None for name in ("method", *METHOD_OPTIONS)):
        return spam_filter
    chosen, *others = by_method(spam_filter, given).values()
    if others:
        raise UsageError("give one --method here; 'hamwise evaluate' compares several")
    return chosen


def _prior(text: str) -> str | float:
    part, slash, whole = text.partition("/")
    try:
        return int(part) / int(whole) if slash else float(text)
    except (ValueError, ArithmeticError):
        return text.lower()


def _keywords(listed: str | None) -> list[str]:
    if not listed:
        raise UsageError("--method keywords needs --keywords, with words such as free,winner or a file of them")
    if "/" in listed or listed.lower().endswith((".txt", ".csv")) or os.path.isfile(listed):
        try:
            with open(listed, encoding="utf-8-sig") as file:
                listed = "".join(line for line in file if not line.startswith("#"))
        except UnicodeError:
            raise InputError(f"{listed} is not UTF-8 text; save it as that") from None
    return [entry.strip() for entry in re.split(r"[,\n]", listed) if entry.strip()]
