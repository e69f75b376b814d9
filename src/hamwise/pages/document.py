"""Building a page so that text can only ever be text: every string is escaped unless `element` made it."""

import os
from base64 import b64encode
from collections.abc import Iterable, Sequence
from hashlib import sha256
from html import escape

SHADES = 6
SPAM_COLOUR, HAM_COLOUR = "#d55e00", "#0072b2"  # told apart with any common colour blindness

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1d2733; background: #f4f5f7; margin: 0 }
main { max-width: 1120px; margin: 0 auto; padding: 24px 20px 48px }
h1 { font-size: 26px; margin: 0 } h2 { font-size: 17px; margin: 0 0 2px } h3 { font-size: 15px; margin: 16px 0 2px }
p { margin: 0 0 10px; color: #55616e; overflow-wrap: anywhere }
section { background: #fff; border: 1px solid #dfe3e8; border-radius: 8px; padding: 16px 18px; margin-top: 16px;
  min-width: 0; overflow-x: auto }
.pair { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(440px, 100%), 1fr)); column-gap: 16px }
img { width: 100%; height: auto; display: block }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { text-align: left; padding: 4px 12px 4px 0; border-bottom: 1px solid #eceef1; vertical-align: top }
th { color: #55616e; font-weight: 600; font-size: 13px; vertical-align: bottom } td { overflow-wrap: anywhere }
.number { text-align: right; white-space: nowrap }
.source { display: block; color: #66717d; font-size: 12px }
.text { white-space: pre-line; overflow-wrap: anywhere; line-height: 1.7 }
.field { white-space: nowrap; color: #55616e }
summary { cursor: pointer; font-weight: 600; padding: 8px 0 }
""" + "".join(
    f".{side} {{ color: {colour} }}\n"
    + "".join(f".{side}{shade} {{ background: {colour}{24 * shade:02x} }}\n" for shade in range(1, SHADES + 1))
    for side, colour in (("spam", SPAM_COLOUR), ("ham", HAM_COLOUR))
)
_STYLE_HASH = b64encode(sha256(_STYLE.encode()).digest()).decode()
_POLICY = f"default-src 'none'; img-src data:; style-src 'sha256-{_STYLE_HASH}'; base-uri 'none'; form-action 'none'"


class Markup(str):
    """HTML that was made here. Joining or formatting it gives a plain str again, which is escaped."""


def element(tag: str, *children: str, **attributes: str) -> Markup:
    """An attribute's name may end in _, as `class_` must."""
    written = "".join(f' {name.rstrip("_")}="{_escaped(value)}"' for name, value in attributes.items() if value)
    closing = "" if tag == "img" else f"</{tag}>"
    return Markup(f"<{tag}{written}>{''.join(map(_escaped, children))}{closing}")


def section(title: str, lead: str, *children: str) -> Markup:
    return element("section", element("h2", title), element("p", lead), *children)


def table(heading: Sequence[str], rows: Iterable[Sequence[str]], numbers: Sequence[int] = ()) -> Markup:
    """The columns whose indices are in `numbers` are aligned to the right."""

    def row(tag: str, cells: Sequence[str]) -> Markup:
        return element("tr", *(element(tag, cell, class_="number" * (at in numbers)) for at, cell in enumerate(cells)))

    return element("table", row("th", heading), *(row("td", cells) for cells in rows))


def picture(svg: bytes, description: str) -> Markup:
    """As an image, an SVG can neither run a script nor load anything."""
    return element("img", src=f"data:image/svg+xml;base64,{b64encode(svg).decode()}", alt=description)


def document(title: str, *body: str) -> str:
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        '<meta name="format-detection" content="telephone=no, email=no, address=no">\n'
        f"{element('title', title)}<style>{_STYLE}</style></head>\n<body>{element('main', *body)}</body></html>\n"
    )


def save(page: str, path: str) -> None:
    """A page quotes mail, so a new file is for its owner alone."""
    with open(path, "w", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(page)


def _escaped(text: str) -> str:
    if isinstance(text, Markup):
        return text
    if not text.isprintable():  # such as controls that turn the rest of the line around
        text = "".join(
            char if char.isprintable() or char == "\n" else " " if char.isspace() else "\ufffd" for char in text
        )
    return escape(text)
