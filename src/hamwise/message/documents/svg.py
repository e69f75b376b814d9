"""An SVG drawing, which a browser opens as a page. It is rewritten as HTML, so that hidden text is found alike."""

import re
import zlib
from collections.abc import Iterator
from html import escape

from hamwise.message import limits
from hamwise.message.documents import Finding
from hamwise.message.documents.markup import events
from hamwise.message.mime.transfer import decode_base64

_AS_HTML = {
    **dict.fromkeys("text p div br li td h1 h2 h3 button".split(), "div"),
    **dict.fromkeys(("title", "desc", "metadata", "script"), "template"),
    "a": "a",
    "style": "style",
}
_PRESENTATION = ("display", "visibility", "opacity", "font-size")
_ADDRESS = r"""(?i)https?://(?!www\.w3\.org/)[^\s"'`<>\\]{1,2000}"""
_ENCODED = r"[A-Za-z0-9+/]{16,}"


def read(data: bytes, charset: str) -> Iterator[Finding]:
    if data.startswith(b"\x1f\x8b"):
        data = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(data, limits.UNPACKED_BYTES)
    # What the letters stand on is drawn, not declared, so no colour is known to hide them.
    page, scripts, open_tags = ["<body background=drawn>"], [], [""]
    try:
        for kind, value, attributes in events(data):
            if kind == "start":
                open_tags.append(value)
                scripts += [code for name, code in attributes.items() if name.startswith("on")]
                scripts += [" "] if value == "script" else []
                yield from _targets(value, attributes)
                if value in _AS_HTML or not attributes.keys().isdisjoint((*_PRESENTATION, "style", "class", "id")):
                    page.append(_start_tag(value, attributes))
                else:
                    page.append("<span>")
            elif kind == "end":
                tag = _AS_HTML.get(open_tags.pop(), "span")
                if tag == "span" and page[-1].startswith("<span"):  # a shape, of which there may be thousands
                    page.pop()
                else:
                    page.append(f"</{tag}>")
            elif open_tags[-1] == "script":
                scripts.append(value)
            else:
                page.append(value.replace("<", " ") if open_tags[-1] == "style" else escape(value, quote=False))
    except ValueError:
        yield Finding("fault", "damaged")
    yield Finding("html", "".join(page)[: limits.DOCUMENT_BYTES])
    if scripts:
        yield Finding("sign", "SVG with a script")
        yield from _addresses_in("".join(scripts))


def _start_tag(tag: str, attributes: dict[str, str]) -> str:
    # A size is in the drawing's own units, which may be scaled up at will: only nothing stays nothing.
    style = ";".join([*(f"{name}:{attributes.get(name, '')}" for name in _PRESENTATION), attributes.get("style", "")])
    style = re.sub(r"font-size:\s*+(?=[\d.]*[1-9])[^;]*", "font-size:medium", style)
    kept = {name: attributes[name] for name in ("class", "id", "href") if name in attributes and tag != "image"}
    spelled = "".join(f' {name}="{escape(value)}"' for name, value in (kept | {"style": style}).items())
    return f"<{_AS_HTML.get(tag, 'span')}{spelled}>" + (" " if tag == "tspan" and "x" in attributes else "")


def _targets(tag: str, attributes: dict[str, str]) -> Iterator[Finding]:
    for name in ("href", "src", "action", "data", "content", "to", "values"):
        target = attributes.get(name, "").strip()
        if target.startswith("data:") and ";base64," in target[:100]:
            yield Finding("file", "", decode_base64(target.partition(",")[2].encode()))
        elif target and not (tag == "a" and "://" in target[:10]):
            yield from _addresses_in(target)


def _addresses_in(code: str) -> Iterator[Finding]:
    """Those that a script spells out, in pieces or in base64. It is not run."""
    code = re.sub(r"""["']\s*+\+\s*+["']""", "", code).replace("\\/", "/")
    decoded = (decode_base64(run.encode()).decode("ascii", "replace") for run in re.findall(_ENCODED, code))
    for address in re.findall(_ADDRESS, " ".join([code, *decoded]))[: limits.LINKS]:
        yield Finding("link", address)
