"""Every sentence of an explanation is checked against the messages that were taught, counted here afresh."""

import random
import re
from collections import Counter, defaultdict
from urllib.parse import unquote

import pytest
from letters import lessons
from modern_mail import honest, personal, spam

from hamwise import Filter
from hamwise.engine import reasons
from hamwise.filter import engine_of
from hamwise.message.addresses import header_of, mailbox_of, sender_of
from hamwise.message.text.domains import registered_domain
from hamwise.reports.explanation import MessageEvidence
from hamwise.senders.author import Origin

LABELS = {"spam": "spam", "your good mail": "ham", "good message": "ham", "good messages": "ham"}
TRAITS = "conduct", "sign"
FIELDS = {  # that a sentence of likeness is about
    "reads": ("", "subject", "letters", "alternative"),
    "sender": ("from", "reply-to", "sender"),
    "pictures": ("image",),
    "links": ("link",),
    "route": ("received", "x-received"),
    "attachment": ("attachment-type", "attachment-name", "attachment-size"),
}


class Message:
    def __init__(self, spam_filter, raw):
        reading, header = engine_of(spam_filter).read(raw).reading, header_of(raw)
        self.tokens, self.texts = set(reading.spelled()), defaultdict(str)
        for _, _, name, text in reading.fields:
            self.texts[name.decode(errors="replace")] += f" {text.decode(errors='replace').lower()}"
        self.address = mailbox_of(sender_of(header)).decode() if header and sender_of(header) else ""
        self.site = self.address and registered_domain(self.address.partition("@")[2])
        self.checks = self.address and Origin.of(raw).checks
        self.hosts = set(re.findall(r"(?:://(?:[^\s/@]*@)?|\b(?=www\.))([^\s/?#\"'<>\\]+)", self.texts["link"]))

    def links_to(self, site):
        return any(re.search(rf"(^|\.){re.escape(site)}(?![\w-])", unquote(host)) for host in self.hosts)


class Checker:
    """Each method named `says_…` has a sentence's pattern, and tells whether that is true of the message."""

    def __init__(self, taught):
        self.filter, self.taught, self.used = Filter(":memory:"), {"spam": [], "ham": []}, Counter()
        self.filter.learn_many(taught)
        for raw, label in {self.filter.digest(raw).key: (raw, label) for raw, label in taught}.values():
            if self.filter.label_of(raw):
                self.taught[label].append(Message(self.filter, raw))
        self.counts = {
            label: Counter(token for one in some for token in one.tokens) for label, some in self.taught.items()
        }

    def untrue(self, raw):
        message, evidence = Message(self.filter, raw), MessageEvidence.of(self.filter, raw)
        said = [(text, "spam" if weight > 0 else "ham") for text, weight in evidence.reasons]
        said += [(reason, "") for reason in [evidence.explanation.result.reason] if reason]
        return [text for text, side in said if not self.follows(text, side, message)]

    def follows(self, text, side, message):
        for name in (name for name in vars(Checker) if name.startswith("says_")):
            if found := re.fullmatch((check := getattr(self, name)).__doc__, text):
                self.used[name] += 1
                return check(message, side, *found.groups())
        return False

    def leans(self, token, side):
        spam, ham = (self.counts[label][token] / len(self.taught[label]) for label in ("spam", "ham"))
        return spam > ham if side == "spam" else ham > spam

    def sent_by(self, label, message, source):
        """Spam that failed its checks was not sent by whom it names."""
        by_address = source.startswith("this address") or "@" in source
        assert source.rpartition("@")[2].endswith(message.site), source
        name = "address" if by_address else "site"
        named = (one for one in self.taught[label] if getattr(one, name) == getattr(message, name))
        return [one for one in named if label == "ham" or not one.checks.failed]

    def says_words(self, message, side, words, whose):
        r"it says (“.*”), as (spam|your good mail) does"
        visible = " ".join(re.findall(r"[^\W_]+", message.texts[""]))
        return LABELS[whose] == side and all(
            f" {word} " in f" {visible} " and any(self.leans(field + word, side) for field in ("", "subject:"))
            for word in re.findall("“(.*?)”", words)
        )

    def says_link(self, message, side, count, whose, site):
        r"([\d,]+) (spam|good messages?) had a link to (?:\S+ \()?([^\s()]+)\)?"
        linking = sum(one.links_to(site) for one in self.taught[side])
        return LABELS[whose] == side and message.links_to(site) and 0 < int(count.replace(",", "")) <= linking

    def says_new(self, message, _, source):
        r"no mail from (.+) has been learned yet"
        return not any(self.sent_by(label, message, source) for label in ("spam", "ham"))

    def says_history(self, message, side, counts, source):
        r"(\d.*) came from (.+)"
        said = {LABELS[whose]: int(count) for count, whose in re.findall(r"(\d+) (spam|good message)", counts)}
        real = {label: len(sent) for label in ("spam", "ham") if (sent := self.sent_by(label, message, source))}
        return said == real and real[side] == max(real.values())

    def says_likeness(self, message, side, topic, whose):
        r".*?(reads|sender|pictures|links|route|attachment|put together).* (spam|your good mail)"
        others = {field for fields in FIELDS.values() for field in fields} | set(TRAITS)
        fields = ((re.match(r"(?:([a-z][a-z0-9-]*):(?! ))?", token)[1] or "", token) for token in message.tokens)
        about = [
            token for field, token in fields if (field in FIELDS[topic] if topic in FIELDS else field not in others)
        ]
        return LABELS[whose] == side and any(self.leans(token, side) for token in about)

    def says_known(self, message, _, source):
        r"it really is from (.+), whose mail you keep"
        return message.checks.passed and self.sent_by("ham", message, source)

    def says_forged(self, message, _, site):
        r"this says it is from .*, but your mail server found that (.+) did not send it"
        return message.checks.failed and site == message.site

    def says_borrowed(self, message, _, name, site):
        r"this says it is from (.*), whose mail always comes from (.+)\. This one does not"
        sites = {one.site for one in self.taught["ham"] if name.lower() in one.texts["from"]}
        return site != message.site and sites <= {site} and any(one.site == site for one in self.taught["ham"])

    def says_other_address(self, message, _):
        r"this says it is from .*, whose mail has never come from this address"
        return not self.sent_by("ham", message, message.address)

    def says_look_alike(self, message, _, host, site):
        r"this comes from (.+), which looks like (.+) but is not"
        kept = any(one.site == site for one in self.taught["ham"])
        return kept and message.address.endswith(f"@{host}") and site != message.site

    def says_unverified(self, message, _):
        r"mail from this address has always been authenticated\. This one is not"
        kept = self.sent_by("ham", message, message.address)
        return kept and all(one.checks.passed for one in kept) and not message.checks.passed

    def says_traits(self, message, side, text):
        r"(.*)"
        named = (token.partition(":") for token in message.tokens)
        has = {name if field == "conduct" else reasons._sentence(name) for field, _, name in named if field in TRAITS}
        return text in has or any(f"{first}, and {second}" == text for first in has for second in has)


def corpus():
    """Model-written. Firms write several times, and some of the spam forges them, or borrows their names."""
    dice = random.Random(28)

    def delivered(mail, label, dmarc="pass"):
        domain = mail.address.partition("@")[2]
        fields = (
            f"Authentication-Results: mx.example.org; dmarc={dmarc} header.from={domain}",
            f"Received: from relay{dice.randrange(3)}.{dice.choice((domain, 'bulk.example'))} by mx.example.org",
            f"Sender: bounce@{honest(dice.randrange(30)).address.partition('@')[2]}",
            f"Message-ID: <{dice.getrandbits(40)}@{domain}>",
        )
        return bytes(mail._replace(fields=(*fields, *mail.fields))), label

    for number in range(90):
        firm, junk = honest(dice.randrange(30)), spam(number)
        yield delivered(firm, "ham", dice.choice(("pass",) * 6 + ("none",)))
        yield delivered(personal(dice.randrange(40)), "ham", "none")
        yield dice.choice(
            [
                delivered(junk, "spam"),
                delivered(junk._replace(address=f"{junk.name.split()[0]}@gmail.com"), "spam"),
                delivered(junk._replace(name=firm.name, links=(*junk.links, *firm.links[:1])), "spam"),
                delivered(junk._replace(name=firm.name, address=firm.address), "spam", "fail"),
                delivered(junk._replace(text=f"{junk.text} fr\u200bee", links=("http://go.example/win.html",)), "spam"),
            ]
        )
    yield from lessons(10)


@pytest.mark.slow
def test_every_sentence_follows_from_the_lessons():
    mail, used = list(corpus()), Counter()
    for taught in (mail[:12], mail[::2]):
        checker = Checker(taught)
        assert [text for raw, _ in mail for text in checker.untrue(raw)] == []
        used += checker.used
    assert {"words", "link", "new", "history", "likeness", "known", "forged", "borrowed", "traits"} <= {
        name.removeprefix("says_") for name in used
    }


def test_the_checker_knows_an_untrue_sentence():
    checker = Checker(mail := list(corpus())[:30])
    message = Message(checker.filter, mail[0][0])
    for text in (
        f"no mail from {message.site} has been learned yet",
        f"99 good messages came from {message.site}",
        "1 good message had a link to nowhere.example",
        "it says “casino” and “jackpot”, as your good mail does",
        "its attachment is like those in your good mail",
        "it has hidden text",
    ):
        assert not checker.follows(text, "ham", message), text


@pytest.mark.parametrize(
    ("written", "shown"),
    [("xn--bcher-kva.example", "bücher.example (xn--bcher-kva.example)"), ("%70%69lls.example", "pills.example")],
)
def test_a_link_is_shown_decoded(written, shown):
    *linking, probe = (
        bytes(spam(number)._replace(links=(f"http://{written}/",), parts=("html",))) for number in range(6)
    )
    spam_filter = Checker([*((raw, "spam") for raw in linking), *lessons(20)]).filter
    assert f"5 spam had a link to {shown}" in [text for text, _ in MessageEvidence.of(spam_filter, probe).reasons]
