"""Options that several commands share, and the Filter that they describe."""

import os
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from hamwise.settings import FILTER_SETTINGS, read_settings

if TYPE_CHECKING:
    from hamwise.filter import Filter


def add_store(parser: ArgumentParser, *, user: bool = True) -> None:
    parser.add_argument("--db", metavar="PATH", help="the model (default: $HAMWISE_DB, else in your data folder)")
    parser.add_argument("--config", metavar="FILE", help="settings (default: ~/.config/hamwise/config.toml)")
    if user:
        parser.add_argument("--user", metavar="NAME", help="use this user's lessons, blended with the shared ones")


def add_cutoffs(parser: ArgumentParser) -> None:
    parser.add_argument("--spam-cutoff", type=float, metavar="P", help="spam is above this probability")
    parser.add_argument("--ham-cutoff", type=float, metavar="P", help="ham is at or below this probability")


def add_labelled(parser: ArgumentParser, purpose: str) -> None:
    for label in ("spam", "ham"):
        parser.add_argument(
            f"--{label}", nargs="+", action="extend", default=[], metavar="PATH", help=f"{label} {purpose}"
        )


def open_filter(options: Namespace, **overrides: Any) -> "Filter":
    """The command line wins over the environment, and that over the settings file."""
    from hamwise.filter import Filter

    arguments = {name: value for name, value in read_settings(options.config).items() if name in FILTER_SETTINGS}
    if db := os.environ.get("HAMWISE_DB"):
        arguments["db"] = db
    given = {name: value for name in (*FILTER_SETTINGS, "user") if (value := getattr(options, name, None)) is not None}
    return Filter(**arguments | given | overrides)
