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
_NEVER_SHOWN = ["script", "style", "title", "template", "noembed", "noframes", "iframe", "datalist"]
_BLOCKS = (
    "p,div,br,td,th,li,tr,table,hr,h1,h2,h3,h4,h5,h6,center,blockquote,pre,dd,dt,ul,ol,option,button,caption,"
    "form,address,article,aside,section,header,footer,main,nav,figure,figcaption,fieldset,legend,summary,textarea"
)
_STYLE_ATTRIBUTES = {"color": "color:{};", "bgcolor": "background-color:{};", "background": "background-image:({});"}
_END = "hamwise-end"


class Page:
    def __init__(self, source: str, most_tags: int) -> None:
        self.links: list[tuple[str, str]] = []  # address, and the text that stands for it
        self.images: list[str] = []
        self.hides_text = False
        self.cut_short = False
        self._styled_left = 2 * most_tags  # misnested tags make the parser clone elements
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
            beginning, end = limits.both_ends(tags, most_tags * 3 // 4)
            middle = [tag for tag in tags[len(beginning) : len(tags) - len(end)] if not tag.endswith(">")]
            tags = beginning + middle[: most_tags // 4] + end
        for start in range(0, len(tags) or 1, _TAGS_AT_ONCE):
            tree = LexborHTMLParser("<".join([before, *tags[start : start + _TAGS_AT_ONCE], f"{_END}>"]))
            before = _open_tags(tree.css_first(_END))
            self._read(tree)

    def _add_sheet(self, sheet: str) -> None:
        telling = r"(?i)display|visibility|opacity|font|color|background|overflow|indent|position"
        rules = [rule for rule in sheet_rules(sheet[: limits.TEXT_BYTES]) if re.search(telling, rule[1])]
        self._rules += [rule for rule in rules if len(rule[0]) < 200 and not re.search("[:~]", rule[0])]
        del self._rules[_SHEET_RULES:]

    def _read(self, tree: LexborHTMLParser) -> None:
        if sheets := tree.tags("style"):
            self._add_sheet("".join(sheet.text() for sheet in sheets))
        tree.strip_tags(_NEVER_SHOWN)
        body = tree.body
        if body is None:
            return
        self._drop_hidden(tree)
        for node in body.css("a[href],area[href],form[action]")[: limits.LINKS]:
            attributes = node.attributes
            self.links.append((attributes.get("href") or attributes.get("action") or "", node.text()[:200]))
        for node in body.css("img"):
            attributes = node.attributes
            self.images.append(attributes.get("src") or "")
            if alt := attributes.get("alt"):
                node.insert_after(f" {alt} ")
        for node in body.css(_BLOCKS):
            node.insert_before(" ")
            node.insert_after(" ")
        self._texts.append(body.text())

    def _drop_hidden(self, tree: LexborHTMLParser) -> None:
        from_sheet: dict[int, str] = {}
        for selector, declarations in self._rules:
            try:
                for node in tree.css(selector):
                    from_sheet[node.mem_id] = f"{from_sheet.get(node.mem_id, '')}{declarations};"[-_STYLE_LENGTH:]
            except SelectolaxError:
                continue  # a client skips a selector that it cannot read, too
        styled = tree.css("*" if from_sheet else ":is([style],[hidden],[color],[bgcolor],[background],[text],a)")
        self._styled_left -= len(styled)
        if self._styled_left < 0:
            self.cut_short = True
            return
        looks: dict[int, Look] = {}
        hiding = []
        for node in styled:
            style = _style(node, from_sheet.get(node.mem_id, ""))
            looks[node.mem_id], hides = restyle(_inherited(node, looks), style)
            if hides:
                hiding.append(node)
        restyled = {node.mem_id for node in styled} if hiding else set()
        for node in reversed(hiding):
            self._hide(node, restyled, looks[node.mem_id].removed)

    def _hide(self, element: LexborNode, restyled: set[int], removed: bool) -> None:
        """Take out the text that has this element's look. Inner elements with their own look are judged apart."""
        pending = [element]
        while pending:
            for node in list(pending.pop().iter(include_text=True)):
                if node.is_text_node:
                    if any(map(str.isalnum, node.text_content or "")):
                        self.hides_text = True
                        node.remove()
                elif node.mem_id not in restyled:
                    pending.append(node)
        if removed:
            element.remove(recursive=False)


def _style(node: LexborNode, from_sheet: str) -> str:
    """An element's declarations, weakest first: its old-style attributes, the style sheet, then its own."""
    attributes = node.attributes
    style = "color:blue;" if "href" in attributes else "display:none;" if "hidden" in attributes else ""
    for name, value in attributes.items():
        if name in _STYLE_ATTRIBUTES and value:
            style += _STYLE_ATTRIBUTES[name].format(value)
        elif name == "text" and node.tag == "body":
            style += f"color:{value};"
    return f"{style}{from_sheet}{attributes.get('style') or ''}"[-_STYLE_LENGTH:]


def _inherited(node: LexborNode, looks: dict[int, Look]) -> Look:
    between = []
    parent = node.parent
    while parent is not None and parent.mem_id not in looks:
        between.append(parent.mem_id)
        parent = parent.parent
    look = Look() if parent is None else looks[parent.mem_id]
    for identity in between:
        looks[identity] = look
    return look


def _open_tags(end: LexborNode | None) -> str:
    """The tags that are still open where a slice ends, for the next slice to begin with."""
    from html import escape

    ancestors = []
    while end is not None and (end := end.parent) is not None and end.is_element_node:
        ancestors.append(end)
    if len(ancestors) > _ANCESTORS_CARRIED:
        inner, outer = limits.both_ends(ancestors, _ANCESTORS_CARRIED)
        ancestors = inner + outer
    kept = ("style", "class", "id", "hidden", "text", *_STYLE_ATTRIBUTES)
    tags = []
    for node in reversed(ancestors):
        attributes = (f' {name}="{escape((node.attrs[name] or "")[:500])}"' for name in kept if name in node.attrs)
        tags.append(f"<{(node.tag or 'span')[:40]}{''.join(attributes)}>")
    return "".join(tags)
