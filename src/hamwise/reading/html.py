"""HTML as it is shown: the visible text, where its links lead, and whether anything was hidden."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from hamwise.reading import limits
from hamwise.reading.sheets import Sheets
from hamwise.reading.styles import Look, is_speck, restyle

# Parsing is quadratic in nesting depth, so a long page is parsed this many tags at a time.
_TAGS_AT_ONCE = 1000
_ANCESTORS_CARRIED = 48
_LINK_TEXT_PIECES = 12
_NO_SIZE = ("0", "1", "0px", "1px")
_END = "hamwise-end"

_TEXT, _INLINE, _BLOCK, _NEVER_SHOWN, _LINK, _FORM, _PICTURE = range(1, 8)
_ROLES = {
    **dict.fromkeys(
        "p div br td th li tr table hr h1 h2 h3 h4 h5 h6 center blockquote pre dd dt ul ol option button caption "
        "address article aside section header footer main nav figure figcaption fieldset legend summary "
        "textarea".split(),
        _BLOCK,
    ),
    **dict.fromkeys("script style title template noembed noframes iframe datalist -comment".split(), _NEVER_SHOWN),
    "-text": _TEXT,
    "a": _LINK,
    "area": _LINK,
    "form": _FORM,
    "img": _PICTURE,
    "input": _PICTURE,
}
_ROLE_BY_ID: dict[int, int] = {}  # filled as tags are met: a tag's number is cheaper to ask for than its name
_STANDARD_TAGS = 256  # higher numbers are made up for each page
_STYLE_ATTRIBUTES = {
    "href": "color:blue;",
    "hidden": "display:none;",
    "text": "color:{};",
    "color": "color:{};",
    "size": "font-size:medium;",
    "bgcolor": "background-color:{};",
    "background": "background-image:({});",
}
_STYLING = frozenset((*_STYLE_ATTRIBUTES, "style"))


class Page:
    def __init__(self, source: str, most_tags: int) -> None:
        self.links: list[tuple[str, str]] = []  # address, and the text that stands for it
        self.images: list[str] = []
        self.hides_text = False
        self.cut_short = False
        self._elements_left = 2 * most_tags  # misnested tags make the parser clone elements
        self._texts: list[str] = []
        self._sheets, self._most_steps = Sheets(), limits.STYLE_STEPS * most_tags // limits.HTML_TAGS
        if source.count("<") <= min(_TAGS_AT_ONCE, most_tags):
            self._read(LexborHTMLParser(source))
        else:
            self._read_in_slices(source, most_tags)
        self.text = "".join(self._texts)

    def _read_in_slices(self, source: str, most_tags: int) -> None:
        # No slice may begin inside a comment or a script.
        pieces = re.split(
            r"(?is)<(?:!--.*?(?:--!?>|\Z)|(style|script|title)\b([^>]*+)>?(.*?)(?:</\1[^>]*+>|\Z))", source
        )
        for tag, attributes, text in zip(pieces[1::4], pieces[2::4], pieces[3::4], strict=True):
            if tag and tag.lower() == "style":
                self._sheets.add(text, "print" if "print" in attributes.lower() else "")
        before, *tags = "".join(pieces[::4]).split("<")
        if len(tags) > most_tags:
            # Tags with no text after them are the cheapest padding, so they are the first to go.
            self.cut_short = True
            end = most_tags // 3
            middle = [tag for tag in tags[end:-end] if tag.partition(">")[2].strip()]
            tags = tags[:end] + limits.both_ends(middle, end) + tags[-end:]
        for start in range(0, len(tags) or 1, _TAGS_AT_ONCE):
            if self._elements_left < 0:
                self._texts += (f" {tag.partition('>')[2]}" for tag in tags[start:])
                return
            tree = LexborHTMLParser("<".join([before, *tags[start : start + _TAGS_AT_ONCE], f"{_END}>"]))
            before = _open_tags(tree.css_first(_END))
            self._read(tree)

    def _read(self, tree: LexborHTMLParser) -> None:
        for sheet in tree.tags("style"):
            self._sheets.add(sheet.text(), sheet.attributes.get("media") or "")
        if tree.root is not None and not self._walk(tree.root):
            self.cut_short = True
            self._texts.append(tree.root.text(separator=" "))

    def _walk(self, root: LexborNode) -> bool:
        """Collect what is shown, in one pass with no recursion. False if there were too many elements."""
        texts, left, roles = self._texts, self._elements_left, _ROLE_BY_ID
        look, hidden, sheets = Look(), False, self._sheets or None
        most_steps = self._most_steps
        # For each open element: the node after it, the look outside it, and what is to be done when it closes.
        outside: list[tuple[LexborNode | None, Look, bool, str | tuple[str, int]]] = []
        node: LexborNode | None = root
        closing: str | tuple[str, int]
        while left >= 0:
            if node is None:
                if not outside:
                    break
                node, look, hidden, closing = outside.pop()
                if isinstance(closing, str):
                    texts.append(closing)
                else:
                    self.links.append((closing[0], "".join(texts[closing[1] : closing[1] + _LINK_TEXT_PIECES])[:200]))
                continue
            role = roles.get(node.tag_id) or _role_of(node)
            if role == _TEXT:
                text = node.text_content or ""
                if not hidden:
                    texts.append(text)
                else:
                    texts.append(" " if look.takes_room else "")
                    self.hides_text = self.hides_text or any(map(str.isalnum, text))
            elif role != _NEVER_SHOWN:
                left -= 1
                attributes, closing = node.attributes, ""
                inner, hides = look, hidden
                from_sheets = (
                    sheets.declarations(node, attributes) if sheets is not None and sheets.steps < most_steps else ""
                )
                if from_sheets or (attributes and not _STYLING.isdisjoint(attributes)):
                    inner, hides, display = restyle(look, _style(attributes, from_sheets))
                    if display and role in (_INLINE, _BLOCK):
                        role = _INLINE if display == "inline" else _BLOCK
                if hides and inner.removed:
                    role = _INLINE
                elif role == _BLOCK:
                    texts.append(closing := " ")
                elif role != _INLINE:
                    closing = self._open(role, attributes, inner)
                if (child := node.first_child) is not None or role == _LINK:
                    outside.append((node.next, look, hidden, closing))
                    node, look, hidden = child, inner, hides
                    continue
            node = node.next
        self._elements_left = left
        return left >= 0

    def _open(self, role: int, attributes: dict[str, str | None], look: Look) -> str | tuple[str, int]:
        """Note a link, form or picture. Gives what is to be done when it closes."""
        if role == _LINK:
            return (address, len(self._texts)) if (address := attributes.get("href")) else ""
        if role == _FORM:
            self.links.append((attributes.get("action") or "", ""))
            self._texts.append(" ")
            return " "
        if source := attributes.get("src"):
            self.images.append(source)
        label = attributes.get("alt") or (attributes.get("type") != "hidden" and attributes.get("value"))
        if label and not look.invisible and not _is_speck(attributes):
            self._texts.append(f" {label} ")
        return ""


def _role_of(node: LexborNode) -> int:
    role = _ROLES.get(node.tag or "", _INLINE)
    if node.tag_id < _STANDARD_TAGS:
        _ROLE_BY_ID[node.tag_id] = role
    return role


def with_bounded_attributes(source: str) -> str:
    """Parsing is quadratic in an element's attributes, too. Those over the limit are left standing as text."""
    attribute = r"""[\s/]*+[^\s/>][^\s/>=]*+(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s>]*+))?+"""
    tag = rf"(<[A-Za-z][^\s/>]*+(?:{attribute}){{{limits.HTML_ATTRIBUTES}}})"
    source = re.sub(tag, r"\1>", source)
    # The attributes of every further html or body tag would be added to the first one's.
    *few, rest = re.split(r"(?i)(<(?:html|body)\b)", source, maxsplit=8)
    return "".join(few) + re.sub(r"(?i)<(?:html|body)\b", "<wbr", rest) if len(few) == 16 else source


def _style(attributes: dict[str, str | None], from_sheet: str) -> str:
    """An element's declarations, weakest first: its old-style attributes, the style sheet, then its own."""
    style = ""
    for name in attributes:
        if name in _STYLE_ATTRIBUTES:
            style += _STYLE_ATTRIBUTES[name].replace("{}", attributes[name] or "inherit")
    return f"{style}{from_sheet};{attributes.get('style') or ''}"[-limits.STYLE_LENGTH :]


def _is_speck(image: dict[str, str | None]) -> bool:
    """An image of a pixel has no room to show its alt text."""
    if image.get("width") in _NO_SIZE or image.get("height") in _NO_SIZE:
        return True
    return is_speck(style[:500]) if (style := image.get("style")) else False


def _open_tags(end: LexborNode | None) -> str:
    """The tags that are still open where a slice ends, for the next slice to begin with."""
    from html import escape

    ancestors = []
    while end is not None and (end := end.parent) is not None and end.is_element_node:
        ancestors.append(end)
    kept = ("style", "class", "id", *_STYLE_ATTRIBUTES)
    tags = []
    for node in reversed(limits.both_ends(ancestors, _ANCESTORS_CARRIED)):
        attributes = (f' {name}="{escape((node.attrs[name] or "")[:500])}"' for name in kept if name in node.attrs)
        tags.append(f"<{(node.tag or 'span')[:40]}{''.join(attributes)}>")
    return "".join(tags)
