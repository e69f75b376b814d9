"""A verdict's clues, as a person would say them."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

from hamwise.results import FAKE, Clue, Explanation
from hamwise.senders import History
from hamwise.util.text import counted

_KEPT = 3
_WORDS_QUOTED = 3
_NOT_WORDS = {"http", "https", "www", "html", "mailto"}  # pieces of a link that is spelled out
_TELLING = 0.8  # a clue is quoted only if its side had this share of it, were the classes of one size
_SIGNS = {
    "over a limit": "it is too long to be read whole",
    "damaged mime": "it is badly put together",
    "link text names another host": "a link shows one address and leads to another",
    "hidden text": "it has hidden text",
    "invisible characters inside a word": "it hides invisible characters inside words",
    "styled letters": "it spells words with decorative letters",
    "look-alike letters": "it spells words with look-alike letters",
    "text written backwards": "it has text that is written backwards and shown reversed",
    "letters spaced out": "it spaces out the letters of its words",
    "refused charset": "it is written in an encoding that browsers refuse",
    "wrong charset": "it names the wrong encoding for its text",
    "qr code": "it has a QR code",
    "svg with a script": "an attached picture holds a program",
    "office file with macros": "an attached Office file holds a program",
    "s/mime encrypted": "it is encrypted",
    "s/mime damaged": "its signed text is damaged",
    "s/mime oversized": "it is too long to be read whole",
}
_FILE_FAULTS = {  # how the sign of any other attachment ends
    "encrypted": "an attachment is locked with a password",
    "damaged": "an attachment is damaged",
    "oversized": "an attachment is too large to be read whole",
    "nested": "it has an archive inside another",
    "past the limit": "its attachments are too many or too slow to be read whole",
    "unreadable on this system": "an attachment could not be opened",
}
_TOPICS = {
    **dict.fromkeys(("", "subject", "letters", "alternative"), "words"),
    **dict.fromkeys(("from", "reply-to", "sender"), "sender"),
    "link": "links",
    "image": "images",
    **dict.fromkeys(("received", "x-received"), "route"),
    **dict.fromkeys(("attachment-type", "attachment-name", "attachment-size"), "attachment"),
    "sign": "signs",
    "conduct": "conduct",
    "rule": "rule",
}
_LIKENESS = {
    "words": "it reads like {}",
    "sender": "the sender's name or address has words in common with {}",
    "images": "the addresses of its pictures are like those in {}",
    "links": "its links are like those in {}",
    "route": "it came by a route like that of {}",
    "attachment": "its attachment is like those in {}",
    "form": "it is put together like {}",
}


class Reason(NamedTuple):
    text: str
    weight: float  # above 0 for spam, below for good mail


class _Sizes(NamedTuple):
    spam: int
    ham: int


def weighed_reasons(explanation: Explanation, history: History | None) -> list[Reason]:
    """One reason for each topic that has a say. Those that a person can check come first, then the strongest."""
    topics: dict[str, list[Clue]] = defaultdict(list)
    for clue in explanation.clues:
        name, _, text = clue.token.partition(":")
        topics[_topic(name) if text and text[0] != " " else "words"].append(clue)
    # The commonest clues are in nearly every lesson, so their counts tell how large the classes are.
    sizes = _Sizes(*(max([1, *map(attrgetter(side), explanation.clues)]) for side in ("spam", "ham")))
    signs = [clue for clue in topics.pop("signs", []) if _tells(clue, 1, sizes)]
    particular = [Reason(_sentence(_text(sign)), sign.contribution) for sign in signs]
    conduct = topics.pop("conduct", [])
    if (weight := sum(clue.contribution for clue in conduct)) and abs(weight) > 1:
        strongest = sorted(conduct, key=lambda clue: -clue.contribution * weight)[:2]
        particular.append(
            Reason(", and ".join(_text(clue) for clue in strongest if clue.contribution * weight > 0), weight)
        )
    general = []
    topics.pop("rule", None)  # the result gives its reason
    if explanation.result.rule in FAKE:  # what is known of the real sender says nothing of this one
        topics.pop("sender", None)
    elif history and topics and (known := _of_sender(history, sum(clue.contribution for clue in topics["sender"]))):
        particular.append(known)
        del topics["sender"]
    for topic, clues in topics.items():
        weight = sum(map(attrgetter("contribution"), clues))
        if text := _quoted(topic, (clue for clue in clues if _tells(clue, weight, sizes)), weight):
            particular.append(Reason(text, weight))
        elif abs(weight) > 0.1:
            general.append(Reason(_LIKENESS[topic].format("spam" if weight > 0 else "your good mail"), weight))
    return [reason for some in (particular, general) for reason in sorted(some, key=lambda reason: -abs(reason.weight))]


def reasons_for(explanation: Explanation, history: History | None) -> list[str]:
    """The few that account for the verdict; for an unsure one, the best on each side."""
    result, reasons = explanation.result, weighed_reasons(explanation, history)
    spam, ham = ([reason.text for reason in reasons if reason.weight * side > 0] for side in (1, -1))
    both = [f"{spam[0]}, but {ham[0]}"] if spam and ham else spam or ham
    chosen = {"spam": spam, "ham": ham, "unsure": both}[result.verdict]
    return [text for text in (result.reason, *chosen) if text][:_KEPT] or ["nothing in it tells either way"]


@lru_cache(maxsize=1024)
def _topic(name: str) -> str:
    return _TOPICS.get(name, "form") if _is_a_name(name) else "words"


def _is_a_name(name: str) -> bool:
    return name[:1].islower() and not name.strip("abcdefghijklmnopqrstuvwxyz0123456789-")


def _text(clue: Clue) -> str:
    """Its token, without the name of the field that it is from."""
    name, _, text = clue.token.partition(":")
    return text if text and text[0] != " " and _is_a_name(name) else clue.token


def _of_sender(history: History, weight: float) -> Reason | None:
    """What the record says of this address, or else of its site."""
    address, site = history.of_address, history.of_site
    is_shared = history.is_open or bool(site.kept and not site.own_name)
    by_address = is_shared or address.kept or address.junked
    counts, source = (address, f"this address at {history.site}") if by_address else (site, history.site)
    if not (counts.kept or counts.junked):
        is_new = history.is_complete and not counts.forged
        return Reason(f"no mail from {source} has been learned yet", max(weight, 0.2)) if is_new else None
    side = 1 if counts.junked >= counts.kept else -1
    if history.is_complete:
        both = counted(counts.kept, "good message") * bool(counts.kept), f"{counts.junked:,} spam" * bool(counts.junked)
        what = " and ".join(filter(None, both[::-side]))
    else:
        what = "spam" if side > 0 else "good mail"
    return Reason(f"{what} came from {source}", side * max(abs(weight), 1))


def _decoded(host: str) -> str:
    """An international name is shown in both spellings, since its letters may only look familiar."""
    if "%" in host:
        from urllib.parse import unquote  # slow to import

        host = unquote(host)
    host = "".join(filter(str.isprintable, host))
    try:
        return f"{host.encode().decode('idna')} ({host})" if "xn--" in host else host
    except UnicodeError:
        return host


def _sentence(sign: str) -> str:
    of_a_file = (sentence for fault, sentence in _FILE_FAULTS.items() if sign.endswith(fault))
    return _SIGNS.get(sign) or next(of_a_file, f"it has {sign}")


def _tells(clue: Clue, side: float, sizes: _Sizes) -> bool:
    spam, ham = clue.spam / sizes.spam, clue.ham / sizes.ham
    return clue.contribution * side > 0 and (spam if side > 0 else ham) > _TELLING * (spam + ham)


def _quoted(topic: str, telling: Iterable[Clue], weight: float) -> str:
    if topic == "words":
        words: list[str] = []
        for text in map(_text, telling):
            is_new = not any(word in " ".join(words) or word in _NOT_WORDS for word in text.split())
            if is_new and re.fullmatch(r"[^\W\d_]{4,20}( [^\W\d_]{2,20})?", text):
                words.append(text)
            if len(words) == _WORDS_QUOTED:
                break
        quoted = [f"“{word}”" for word in words]
        if len(quoted) > 1:
            where = "spam" if weight > 0 else "your good mail"
            return f"it says {', '.join(quoted[:-1])} and {quoted[-1]}, as {where} does"
    if topic == "links" and (site := next((clue for clue in telling if "." in clue.token), None)):
        return f"{_lessons(site, weight)} had a link to {_decoded(_text(site))}"
    return ""


def _lessons(clue: Clue, side: float) -> str:
    return f"{clue.spam:,} spam" if side > 0 else counted(clue.ham, "good message")
