"""From --method and its options to filters."""

import os
import re
from argparse import Namespace
from fractions import Fraction
from typing import Any

from hamwise.cli import UsageError
from hamwise.cli.args import METHOD_OPTIONS
from hamwise.errors import InputError
from hamwise.filter import Filter, classic_methods


def by_method(spam_filter: Filter, given: Namespace) -> dict[str, Filter]:
    """The filter under each method asked for. An option goes to those of them that take it."""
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


def only_method(spam_filter: Filter, given: Namespace) -> Filter:
    chosen, *others = by_method(spam_filter, given).values()
    if others:
        raise UsageError("give one --method here; 'hamwise evaluate' compares several")
    return chosen


def _prior(text: str) -> str | float:
    try:
        return float(Fraction(text) if "/" in text else text)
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
