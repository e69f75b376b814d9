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

_INLINE, _BLOCK, _NEVER_SHOWN, _LINK, _IMAGE = range(5)
_ROLES = {
    **dict.fromkeys(
        "p div br td th li tr table hr h1 h2 h3 h4 h5 h6 center blockquote pre dd dt ul ol option button caption form "
        "address article aside section header footer main nav figure figcaption fieldset legend summary "
        "textarea".split(),
        _BLOCK,
    ),
    **dict.fromkeys("script style title template noembed noframes iframe datalist -comment".split(), _NEVER_SHOWN),
    "a": _LINK,
    "area": _LINK,
    "img": _IMAGE,
}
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
        texts, left = self._texts, self._elements_left
        look, hidden = Look(), False
        # For each open element: the next node after it, the look outside it, its role, and for a link its start.
        outside: list[tuple[LexborNode | None, Look, bool, int, tuple[str, int] | None]] = []
        node: LexborNode | None = body
        while node is not None or outside:
            if node is None:
                node, look, hidden, role, link = outside.pop()
                if role == _BLOCK:
                    texts.append(" ")
                elif link:
                    self.links.append((link[0], "".join(texts[link[1] : link[1] + _LINK_TEXT_PIECES])[:200]))
            elif (text := node.text_content) is not None:
                if not hidden:
                    texts.append(text)
                elif text.isspace():
                    texts.append("" if look.removed else " ")
                elif not self.hides_text:
                    self.hides_text = any(map(str.isalnum, text))
                node = node.next
            elif (role := _ROLES.get(node.tag or "", _INLINE)) == _NEVER_SHOWN:
                node = node.next
            elif (left := left - 1) < 0:
                break
            else:
                attributes, link = node.attributes, None
                inner, hides = look, hidden
                if from_sheet or not _STYLING.isdisjoint(attributes):
                    inner, hides = restyle(look, _style(attributes, from_sheet.get(node.mem_id, "")))
                if inner.removed:
                    role = _INLINE
                elif role == _BLOCK:
                    texts.append(" ")
                elif role == _LINK and (address := attributes.get("href")):
                    link = address, len(texts)
                elif role == _IMAGE:
                    self.images.append(attributes.get("src") or "")
                    if alt := attributes.get("alt"):
                        texts.append(" " if _is_speck(attributes) or inner.invisible else f" {alt} ")
                outside.append((node.next, look, hidden, role, link))
                node, look, hidden = node.first_child, inner, hides
        self._elements_left = left
        return left >= 0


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
            style += _STYLE_ATTRIBUTES[name].format(attributes[name] or "inherit")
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
