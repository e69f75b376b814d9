"""Pages from templates. Whatever is put into HTML is escaped, so text from mail can only ever be text."""

import math
import os
import re
from base64 import b64encode
from collections.abc import Sequence
from datetime import date, datetime
from functools import cache
from hashlib import sha256
from importlib.resources import files
from itertools import zip_longest

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined, select_autoescape
from markupsafe import Markup

from hamwise.util.text import counted, printable

SPAM_COLOUR, HAM_COLOUR = "#d55e00", "#0072b2"  # as in style.css; told apart with any common colour blindness

_SHADES = 6
_PHONE_CHARACTERS = 38  # of a table, in a window of 375 pixels


def render(template: str, /, **values: object) -> str:
    return environment().get_template(template).render(values)


def save(page: str, path: str) -> None:
    """A page quotes mail, so a new file is for its owner alone."""
    with open(path, "w", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(page)


@cache
def style_sheet() -> str:
    return (files("hamwise.reports") / "templates" / "style.css").read_text(encoding="utf-8")


def style_hash() -> str:
    """By which a content security policy lets the style sheet stand in a page."""
    return b64encode(sha256(style_sheet().encode()).digest()).decode()


@cache
def environment(*packages: str) -> Environment:
    """The shared templates, and those of any other packages."""
    made = Environment(
        loader=ChoiceLoader([PackageLoader(package) for package in (*packages, "hamwise.reports")]),
        autoescape=select_autoescape(),
        undefined=StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    made.globals.update(style=Markup(style_sheet()), style_hash=style_hash(), shade=_shade, is_wide=_is_wide)
    made.filters.update(
        number="{:,}".format,
        signed="{:+.4f}".format,
        counted=counted,
        sentence=sentence,
        when=when,
        breakable=_breakable,
        chance=_chance,
        folder=folder_name,
        base64=lambda data: b64encode(data).decode(),
    )
    return made


def folder_name(name: str) -> str:
    return "Inbox" if name == "INBOX" else name


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def when(moment: float | date, *, exact: bool = False) -> str:
    """As a mail client says it: the time today, and else the day."""
    local = moment if isinstance(moment, date) else datetime.fromtimestamp(moment)
    day = f"{local.day} {local:%b}" + (f" {local.year}" if local.year != date.today().year else "")
    if not isinstance(local, datetime):
        return day
    return f"{day}, {local:%H:%M}" if exact else f"{local:%H:%M}" if local.date() == date.today() else day


def _chance(probability: float) -> str:
    if not 0.001 < probability < 0.999:
        return "over a 99.9%" if probability > 0.5 else "under a 0.1%"
    percent = f"{probability:.0%}" if 0.01 < probability < 0.99 else f"{probability:.1%}"
    return f"{'an' if percent.startswith(('8', '11', '18')) else 'a'} {percent}"


def _shade(value: float, strongest: float) -> str:
    """A class of the style sheet. It goes by the square root, so that one strong word does not wash out the rest."""
    shade = round(_SHADES * math.sqrt(abs(value) / strongest)) if value else 0
    return f"{'spam' if value > 0 else 'ham'}{shade}" if shade else ""


def _breakable(text: str) -> Markup:
    """A token or an address, which may be broken across lines between its parts."""
    return Markup("<wbr>").join(re.split(r"(?<=[:.@/])(?=\w)", printable(text)))


def _is_wide(heading: Sequence[object], rows: Sequence[Sequence[object]]) -> bool:
    """Whether a table is too wide for a phone, even with a word on each line."""
    columns = zip_longest(heading, *rows, fillvalue="")
    words = ([len(word) for cell in column for word in str(cell).split()] for column in columns)
    return sum(max(lengths, default=0) + 1 for lengths in words) > _PHONE_CHARACTERS


def _visible(value: object) -> object:
    is_text = isinstance(value, str) and not isinstance(value, Markup)
    return "\n".join(map(printable, str(value).split("\n"))) if is_text else value
