"""A verdict's clues, as a person would say them."""

import re
from collections import defaultdict
from typing import NamedTuple

from hamwise.message.text.domains import registered_domain
from hamwise.results import Clue, Explanation
from hamwise.util.text import counted

_KEPT = 3
_WORDS_QUOTED = 3
_NOT_WORDS = {"http", "https", "www", "html", "mailto"}  # pieces of a link that is spelled out
_TELLING = 0.8  # a clue is quoted only if its side had this share of it, were the classes of one size
_SIGNS = {
    "over a limit": "it is too long to be read whole",
    "damaged MIME": "it is badly put together",
    "link text names another host": "a link shows one address and leads to another",
    "hidden text": "it has hidden text",
    "invisible characters inside a word": "it hides invisible characters inside words",
    "styled letters": "it spells words with decorative letters",
    "look-alike letters": "it spells words with look-alike letters",
}
_TOPICS = {
    **dict.fromkeys(("", "subject", "letters", "alternative"), "words"),
    **dict.fromkeys(("from", "reply-to", "sender"), "sender"),
    **dict.fromkeys(("link", "image"), "links"),
    **dict.fromkeys(("received", "x-received"), "route"),
    **dict.fromkeys(("attachment-type", "attachment-name", "attachment-size"), "attachment"),
    "sign": "signs",
    "rule": "rule",
}
_LIKENESS = {
    "words": "it reads like {}",
    "sender": "the sender's address is like those of {}",
    "links": "its links are like those in {}",
    "route": "it came by the same route as {}",
    "attachment": "its attachment is like those in {}",
    "form": "it is put together like {}",
}


class Reason(NamedTuple):
    text: str
    weight: float  # above 0 for spam, below for good mail


class _Sizes(NamedTuple):
    spam: int
    ham: int


def weighed_reasons(explanation: Explanation, address: str) -> list[Reason]:
    """One reason for each topic that has a say. Those that a person can check come first, then the strongest."""
    topics: dict[str, list[Clue]] = defaultdict(list)
    for clue in explanation.clues:
        found = re.match(r"([a-z][a-z0-9-]*):(?=[^ ])", clue.token)
        name = found[1] if found else ""
        topics[_TOPICS.get(name, "form")].append(clue._replace(token=clue.token[found.end() if found else 0 :]))
    # The commonest clues are in nearly every lesson, so their counts tell how large the classes are.
    sizes = _Sizes(*(max([1, *(getattr(clue, side) for clue in explanation.clues)]) for side in ("spam", "ham")))
    signs = [clue for clue in topics.pop("signs", []) if _tells(clue, 1, sizes)]
    particular = [Reason(_SIGNS.get(sign.token, f"it has {sign.token}"), sign.contribution) for sign in signs]
    general = []
    topics.pop("rule", None)  # the result gives its reason
    if address and topics and (history := _history(address, topics["sender"])):
        particular.append(history)
        del topics["sender"]
    for topic, clues in topics.items():
        weight = sum(clue.contribution for clue in clues)
        if text := _quoted(topic, [clue for clue in clues if _tells(clue, weight, sizes)], weight):
            particular.append(Reason(text, weight))
        elif abs(weight) > 0.1:
            general.append(Reason(_LIKENESS[topic].format("spam" if weight > 0 else "your good mail"), weight))
    return [reason for some in (particular, general) for reason in sorted(some, key=lambda reason: -abs(reason.weight))]


def reasons_for(explanation: Explanation, address: str) -> list[str]:
    """The few that account for the verdict; for an unsure one, the best on each side."""
    result, reasons = explanation.result, weighed_reasons(explanation, address)
    spam, ham = ([reason.text for reason in reasons if reason.weight * side > 0] for side in (1, -1))
    both = [f"{spam[0]}, but {ham[0]}"] if spam and ham else spam or ham
    chosen = {"spam": spam, "ham": ham, "unsure": both}[result.verdict]
    return [text for text in (result.reason, *chosen) if text][:_KEPT] or ["nothing in it tells either way"]


def _history(address: str, clues: list[Clue]) -> Reason | None:
    """What the lessons say of this address, or else of its site. A token that no lesson had is no clue."""
    known = {clue.token: clue for clue in clues}
    weight = sum(clue.contribution for clue in clues)
    if (same := known.get(address)) and (same.spam or same.ham):
        side = 1 if same.spam > same.ham else -1
        return Reason(f"{_lessons(same, side)} came from this address", side * max(abs(weight), 1))
    name = registered_domain(address.rpartition("@")[2].strip(".")).partition(".")[0]
    pieces = [known.get(piece) for piece in re.findall(r"(?<!\w)[a-z]{3,20}(?!\w)", name)]
    if any(piece is None or not (piece.spam or piece.ham) for piece in pieces):
        return Reason("you have never had mail from this site", max(weight, 0.2))
    if any(piece and not piece.ham for piece in pieces):
        return Reason("you have never had good mail from this site", max(weight, 0.5))
    return None


def _tells(clue: Clue, side: float, sizes: _Sizes) -> bool:
    spam, ham = clue.spam / sizes.spam, clue.ham / sizes.ham
    return clue.contribution * side > 0 and (spam if side > 0 else ham) > _TELLING * (spam + ham)


def _quoted(topic: str, telling: list[Clue], weight: float) -> str:
    if topic == "words":
        words: list[str] = []
        for clue in telling:
            is_new = not any(word in " ".join(words) or word in _NOT_WORDS for word in clue.token.split())
            if is_new and re.fullmatch(r"[^\W\d_]{4,20}( [^\W\d_]{2,20})?", clue.token):
                words.append(clue.token)
        quoted = [f"“{word}”" for word in words[:_WORDS_QUOTED]]
        if len(quoted) > 1:
            where = "spam" if weight > 0 else "your good mail"
            return f"it says {', '.join(quoted[:-1])} and {quoted[-1]}, as {where} does"
    if topic == "links" and (site := next((clue for clue in telling if "." in clue.token), None)):
        return f"{_lessons(site, weight)} had a link to {site.token}"
    return ""


def _lessons(clue: Clue, side: float) -> str:
    return f"{clue.spam:,} spam" if side > 0 else counted(clue.ham, "good message")
