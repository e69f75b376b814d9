"""Options that several commands share, and the Filter that they describe."""

from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from typing import TYPE_CHECKING

from hamwise.cli.opening import open_filter as open_filter

if TYPE_CHECKING:
    from argparse import _ArgumentGroup

    from hamwise.filter import Filter

METHOD_OPTIONS = ("smoothing", "prior", "keywords", "min_keywords")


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


def with_method(spam_filter: "Filter", options: Namespace) -> "Filter":
    """The filter under the one method that was asked for, if any was."""
    if all(getattr(options, name) is None for name in ("method", *METHOD_OPTIONS)):
        return spam_filter
    from hamwise.cli.methods import only_method

    return only_method(spam_filter, options)
