"""HTML as it is shown: the visible text, where its links lead, and whether anything was hidden."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from hamwise.mail import limits
from hamwise.mail.styles import Look, restyle, sheet_rules

# Parsing is quadratic in nesting depth, so a long page is parsed this many tags at a time.
_TAGS_AT_ONCE = 1000
_ANCESTORS_CARRIED = 48
_SHEET_RULES = 60
_STYLE_LENGTH = 4000
_LINK_TEXT_PIECES = 12
_END = "hamwise-end"

_TEXT, _INLINE, _BLOCK, _NEVER_SHOWN, _LINK, _IMAGE = range(1, 7)
_ROLES = {
    **dict.fromkeys(
        "p div br td th li tr table hr h1 h2 h3 h4 h5 h6 center blockquote pre dd dt ul ol option button caption form "
        "address article aside section header footer main nav figure figcaption fieldset legend summary "
        "textarea".split(),
        _BLOCK,
    ),
    **dict.fromkeys("script style title template noembed noframes iframe datalist -comment".split(), _NEVER_SHOWN),
    "-text": _TEXT,
    "a": _LINK,
    "area": _LINK,
    "img": _IMAGE,
}
_ROLE_BY_ID: dict[int, int] = {}  # filled as tags are met: a tag's number is cheaper to ask for than its name
_STANDARD_TAGS = 256  # higher numbers are made up for each page
_STYLE_ATTRIBUTES = {
    "href": "color:blue;",
    "hidden": "display:none;",
    "text": "color:{};",
    "color": "color:{};",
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
        self._rules: list[tuple[str, str]] = []
        if source.count("<") <= min(_TAGS_AT_ONCE, most_tags):
            self._read(LexborHTMLParser(source))
        else:
            self._read_in_slices(source, most_tags)
        self.text = "".join(self._texts)

    def _read_in_slices(self, source: str, most_tags: int) -> None:
        # No slice may begin inside a comment or a script.
        pieces = re.split(r"(?is)<(?:!--.*?(?:--!?>|\Z)|(style|script|title)\b[^>]*+>?(.*?)(?:</\1[^>]*+>|\Z))", source)
        sheets = (text for tag, text in zip(pieces[1::3], pieces[2::3], strict=True) if tag and tag.lower() == "style")
        self._add_sheet("".join(sheets))
        before, *tags = "".join(pieces[::3]).split("<")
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

    def _add_sheet(self, sheet: str) -> None:
        telling = r"(?i)display|visibility|opacity|font|color|background|overflow|indent|position"
        rules = [rule for rule in sheet_rules(sheet[: limits.TEXT_LENGTH]) if re.search(telling, rule[1])]
        self._rules += [rule for rule in rules if len(rule[0]) < 200 and not re.search("[:~]", rule[0])]
        del self._rules[_SHEET_RULES:]

    def _read(self, tree: LexborHTMLParser) -> None:
        if sheets := tree.tags("style"):
            self._add_sheet("".join(sheet.text() for sheet in sheets))
        if tree.body is not None and not self._walk(tree.body, self._match_sheet(tree)):
            self.cut_short = True
            self._texts.append(tree.body.text(separator=" "))

    def _match_sheet(self, tree: LexborHTMLParser) -> dict[int, str]:
        declared: dict[int, str] = {}
        for selector, declarations in self._rules:
            try:
                matches = tree.css(selector)
            except SelectolaxError:
                continue  # a client skips a selector that it cannot read, too
            self._elements_left -= len(matches) // 4
            if self._elements_left < 0:
                break
            for node in matches:
                declared[node.mem_id] = f"{declared.get(node.mem_id, '')}{declarations};"[-_STYLE_LENGTH:]
        return declared

    def _walk(self, body: LexborNode, from_sheet: dict[int, str]) -> bool:
        """Collect what is shown, in one pass with no recursion. False if there were too many elements."""
        texts, left, roles = self._texts, self._elements_left, _ROLE_BY_ID
        look, hidden = Look(), False
        # For each open element: the node after it, the look outside it, and what is to be done when it closes.
        outside: list[tuple[LexborNode | None, Look, bool, str | tuple[str, int]]] = []
        node: LexborNode | None = body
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
                if not hidden or (text.isspace() and not look.removed):
                    texts.append(text)
                elif not self.hides_text:
                    self.hides_text = any(map(str.isalnum, text))
            elif role != _NEVER_SHOWN:
                left -= 1
                attributes, closing = node.attributes, ""
                inner, hides = look, hidden
                if from_sheet or (attributes and not _STYLING.isdisjoint(attributes)):
                    inner, hides = restyle(look, _style(attributes, from_sheet.get(node.mem_id, "")))
                if role == _INLINE or (hides and inner.removed):
                    pass
                elif role == _BLOCK:
                    texts.append(closing := " ")
                elif role == _IMAGE:
                    self.images.append(attributes.get("src") or "")
                    if alt := attributes.get("alt"):
                        texts.append(" " if _is_speck(attributes) or inner.invisible else f" {alt} ")
                elif address := attributes.get("href"):
                    closing = address, len(texts)
                if (child := node.first_child) is not None or role == _LINK:
                    outside.append((node.next, look, hidden, closing))
                    node, look, hidden = child, inner, hides
                    continue
            node = node.next
        self._elements_left = left
        return left >= 0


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
    return f"{style}{from_sheet}{attributes.get('style') or ''}"[-_STYLE_LENGTH:]


def _is_speck(image: dict[str, str | None]) -> bool:
    """An image of a pixel has no room to show its alt text."""
    return image.get("width") in ("0", "1") or image.get("height") in ("0", "1")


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
