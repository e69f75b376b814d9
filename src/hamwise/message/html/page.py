"""HTML as it is shown: the visible text, where its links lead, and whether anything was hidden."""

import re

from hamwise.kernel.native import Element, Rules, Tree, Walk, count_tags, with_few_attributes
from hamwise.message import limits
from hamwise.message.html.inline_css import SIEVE, ComputedStyle, StyleQuota, is_speck, restyle
from hamwise.message.html.stylesheets import Stylesheets
from hamwise.message.text.backwards import as_shown

# Parsing is quadratic in nesting depth, so a long page is parsed this many tags at a time.
_TAGS_AT_ONCE = 1000
_TAGS_FOR_NOTHING, _BYTES_A_CHARACTER = 32, 16  # the memory of an empty document, and of text as its buffers grow
_ANCESTORS_CARRIED = 48
_NO_SIZE = ("0", "1", "0px", "1px")
_END = "hamwise-end"
_COMMENT_OR_RAW_TEXT = (
    r"(?i)<(?:!--[^-]*+(?:-(?!-!?>)[^-]*+)*+(?:--!?>|\Z)"
    r"|(style|script|title)\b([^>]*+)>?([^<]*+(?:<(?!/\1)[^<]*+)*+)(?:</\1[^>]*+>?|\Z))"
)
_MEDIA = r"""(?i)\smedia\s*+=\s*+("[^"]*+|'[^']*+|\S*+)"""
_PARAGRAPH_END = "\f"  # as the walk marks it

_BLOCKS = (
    "p div br td th li tr table hr h1 h2 h3 h4 h5 h6 center blockquote pre dd dt ul ol option button caption address "
    "article aside section header footer main nav figure figcaption fieldset legend summary textarea"
).split()
_STYLE_ATTRIBUTES = {
    "href": "color:blue;",
    "hidden": "display:none;",
    "popover": "display:none;",
    "dir": "direction:{};",
    "text": "color:{};",
    "color": "color:{};",
    "size": "font-size:medium;",
    "bgcolor": "background-color:{};",
    "background": "background-image:({});",
}


def _is_speck(width: str, height: str, style: str) -> bool:
    """An image of a pixel has no room to show its alt text."""
    return width in _NO_SIZE or height in _NO_SIZE or (bool(style) and is_speck(style[:500]))


_RULES = Rules(
    never_shown="script style title template noembed noframes iframe datalist".split(),
    blocks=_BLOCKS,
    links=["a", "area"],
    forms=["form"],
    pictures=["img", "input"],
    styling=_STYLE_ATTRIBUTES,
    sieve=SIEVE,
    style_length=limits.STYLE_LENGTH,
    look=ComputedStyle(),
    is_speck=_is_speck,
    restyle=restyle,
)


class Page:
    def __init__(self, source: str, most_tags: int) -> None:
        self.links: list[tuple[str, str]] = []  # address, and the text that stands for it
        self.images: list[str] = []
        self.signs: set[str] = set()
        self.cut_short = False
        self._elements_left = 2 * most_tags  # misnested tags make the parser clone elements
        self._texts: list[str] = []
        self._stylesheets = Stylesheets(limits.STYLE_STEPS * most_tags // limits.HTML_TAGS)
        self._styles = StyleQuota(limits.STYLE_WORK * most_tags // limits.HTML_TAGS)
        if (tags := count_tags(source)) <= min(_TAGS_AT_ONCE, most_tags):
            self._read(_parsed(source, tags))
        else:
            self._read_in_slices(source, most_tags)
        self.cut_short |= self._styles.work_left < 0
        self.text = as_shown("".join(self._texts), self.signs, _PARAGRAPH_END)

    def _read_in_slices(self, source: str, most_tags: int) -> None:
        # No slice may begin inside a comment or a script.
        pieces = re.split(_COMMENT_OR_RAW_TEXT, source)
        for tag, attributes, text in zip(pieces[1::4], pieces[2::4], pieces[3::4], strict=True):
            if tag and tag.lower() == "style":
                media = re.search(_MEDIA, attributes)
                self._stylesheets.add(text, media[1].strip("\"'") if media else "")
        before, *tags = "".join(pieces[::4]).split("<")
        if len(tags) > most_tags:
            # Tags with no text after them are the cheapest padding, so they are the first to go.
            self.cut_short = True
            end = most_tags // 3
            middle = [tag for tag in tags[end:-end] if tag.partition(">")[2].strip()]
            tags = tags[:end] + limits.both_ends(middle, end) + tags[-end:]
        for start in range(0, len(tags) or 1, _TAGS_AT_ONCE):
            if self._elements_left < 0:
                self._read_without_tags(tags[start:])
                return
            tree = _parsed("<".join([before, *tags[start : start + _TAGS_AT_ONCE], f"{_END}>"]), _TAGS_AT_ONCE)
            before = _open_tags(next(iter(tree.elements(_END.encode())), None))
            self._read(tree)

    def _read(self, tree: Tree) -> None:
        styling = tree.elements(b"style", b"bdo")
        for stylesheet in (element for element in styling if element.tag == "style"):
            self._stylesheets.add(stylesheet.text(), stylesheet.attributes().get("media", ""))
        if any(element.tag == "bdo" for element in styling):
            self._stylesheets.add("bdo{unicode-bidi:isolate-override}", "")
        sheets = self._stylesheets
        walk = Walk(tree, _RULES, self._styles.restyle, sheets.match, sheets.names, self._elements_left)
        self._texts.append(walk.text)
        self.links += walk.links
        self.images += walk.images
        if walk.hides_text:
            self.signs.add("hidden text")
        self._elements_left = walk.elements_left
        if walk.elements_left < 0:
            self.cut_short = True
            self._texts.append(" ".join(tree.texts()))
        if tree.unparsed:
            self.cut_short, self._elements_left = True, -1
            self._read_without_tags(tree.unparsed.split("<"))

    def _read_without_tags(self, tags: list[str]) -> None:
        self._texts += (f" {tag.partition('>')[2]}" for tag in tags)


def _parsed(source: str, tags: int) -> Tree:
    return Tree(source, (tags + _TAGS_FOR_NOTHING) * limits.TAG_MEMORY + _BYTES_A_CHARACTER * len(source))


def with_bounded_attributes(source: str) -> str:
    """Parsing is quadratic in an element's attributes, too. Those over the limit are left standing as text."""
    source = with_few_attributes(source, limits.HTML_ATTRIBUTES)
    # The attributes of every further html or body tag would be added to the first one's.
    *few, rest = re.split(r"(?i)(<(?:html|body)\b)", source, maxsplit=8)
    return "".join(few) + re.sub(r"(?i)<(?:html|body)\b", "<wbr", rest) if len(few) == 16 else source


def _open_tags(end: Element | None) -> str:
    """The tags that are still open where a slice ends, for the next slice to begin with."""
    from html import escape

    ancestors = []
    while end and (end := end.parent):
        ancestors.append(end)
    kept = ("style", "class", "id", *_STYLE_ATTRIBUTES)
    tags = []
    for element in reversed(limits.both_ends(ancestors, _ANCESTORS_CARRIED)):
        given = element.attributes()
        attributes = (f' {name}="{escape(given[name][:500])}"' for name in kept if name in given)
        tags.append(f"<{element.tag[:40]}{''.join(attributes)}>")
    return "".join(tags)
