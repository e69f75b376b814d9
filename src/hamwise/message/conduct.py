"""How the sender of bulk mail behaves. Honest senders show who they are; spammers hide it, and move on.

People's own mail has no traits, since a friend's name need not be in their domain. Nothing is looked up.
"""

import re
import unicodedata

from hamwise.kernel.native import has_any
from hamwise.message import limits, traits
from hamwise.message.addresses import name_in, sender_of
from hamwise.message.content import Content
from hamwise.message.mime.entity import Entity
from hamwise.message.text.domains import registered_domain

_MANY_LINKS = 5  # a footer has that many: help, settings, privacy, unsubscribing
_LONG_LOCAL_PART = 24
_SHORTEST_WORD = 3
_LINKS_READ = 8
_LONGEST_NAME = 254  # of a sender or a host

_MAIL_CLIENTS = tuple(
    b"outlook,apple mail,iphone,ipad,thunderbird,mozilla,webmail,k-9,android,evolution,mutt,em_client,mailspring,"
    b"mailbird,mailmate,airmail,superhuman,the bat,zimbra,open-xchange,sogo,zoho mail,yamail,mail.ru,foxmail,"
    b"qqmail".split(b",")
)
_WEBMAIL_IDS = tuple(b"@mail.gmail.com @mail.yahoo.com @app.fastmail.com @proton @pm.me @spark> @hey.com>".split())
# Of the programs that people write HTML alone with, and that do not name themselves.
_HTML_ONLY_IDS = (b"<trinity-", b"@email.android.com>", b"@tuta")
_ROLES = tuple(
    b"""reply notif info support service news alert account billing order receipt team hello login signin verif security
    confirm booking reserv invoice""".split()
)
_FILLERS = frozenset("the and for you your com net org".split())
_OLD_ENDINGS = frozenset("com org net gov edu mil int info biz".split())
# The public suffix list has most services that lend their customers a name, but not these.
_LENT_NAMES = (".onmicrosoft.com", ".windows.net", ".googleapis.com")
_HOST = r"[^:]*:[/\\]*+(?:[^/\\?#]*@)?([^/\\?#:]*)"
# Letters that have no accent to drop, as a domain spells them.
_SPELLINGS = str.maketrans(dict(zip("ßæœøłđðþıə", "ss ae oe o l d d th i e".split(), strict=True)))
_DECORATION = "[\u2190-\u21ff\u2300-\u23ff\u25a0-\u25ff\u2794-\u27ff\u2900-\u2aff\U0001d400-\U0001d7ff^`#]"


def conduct_of(message: Entity, content: Content, text: list[bytes]) -> list[str]:
    """The message's traits. `text` is the content's, as it is scanned."""
    sender = message.field(b"from")
    role = has_any(sender.rpartition(b"@")[0].rpartition(b"<")[2][-64:].lower(), _ROLES)
    if not (content.links or content.images or role):
        return []
    # A person's mail program sends plain text beside its HTML.
    is_only_html = b"html" in content.outline and b"plain" not in content.outline
    if _is_from_a_person(message, is_only_html):
        return []
    pages, pictures = _remote(content.links), _remote(content.images)
    if not (pages or pictures or role):
        return []
    local_part, _, host = sender_of(message).decode(errors="replace").rpartition("@")
    name, domain = name_in(sender[: limits.FIELD_BYTES])[:_LONGEST_NAME].lower(), registered_domain(host)
    words = _latin_words(name)
    identity = _identity(words, domain, text)
    is_shown = identity in (traits.NAMED, traits.MENTIONED)
    # Without one of these signs a person may have written it after all, so nothing is held against it.
    is_automatic = message.has(b"list-unsubscribe") or "reply" in local_part or is_only_html
    is_signature = len(pages) <= 1 and len(pictures) <= 1 and not role  # a logo and a home page
    is_certain = (is_automatic and (pages or pictures)) or (pictures and not is_signature)
    if not (is_certain or is_shown or role):
        return []  # taken for bulk mail, a friend's links would end the caution that receipts need
    found = [traits.BULK]
    if is_shown and len(pages) < _MANY_LINKS and _is_disposable(host):
        return found  # a young firm or a thief: a name in such a domain costs next to nothing
    if identity and (is_shown or is_certain):
        found.append(identity)
    if not is_certain:
        return found
    if pages:
        found.append(traits.MANY_LINKS if len(pages) >= _MANY_LINKS else traits.FEW_LINKS)
    if is_shown or len(pages) >= _MANY_LINKS:
        return found  # a young firm has a new domain and a playful name, so those count only where little else speaks
    if identity and words:
        spellings = "".join(words).encode(), _squeezed([name.encode(errors="ignore")])
        found.append(traits.SIGNED if has_any(_squeezed(text), spellings) else traits.UNSIGNED)
    if pages:
        found.append(traits.ENCRYPTED if any(page[4] in "sS" for page in pages) else traits.UNENCRYPTED)
    hosts = [host, *(re.split(_HOST, page, maxsplit=1)[1][-_LONGEST_NAME:].lower() for page in pages[:_LINKS_READ])]
    found.append(traits.DISPOSABLE if any(map(_is_disposable, hosts)) else traits.ESTABLISHED)
    is_decorated = words and re.search(_DECORATION, name)  # in Japanese, such marks are ordinary
    is_odd = not host or len(local_part) >= _LONG_LOCAL_PART or is_decorated
    return [*found, traits.ODD_SENDER if is_odd else traits.PLAIN_SENDER]


def _is_from_a_person(message: Entity, is_only_html: bool) -> bool:
    if message.has(b"list-post") or message.has(b"thread-index"):
        return True
    if has_any((message.field(b"x-mailer") + message.field(b"user-agent")).lower(), _MAIL_CLIENTS):
        return True
    message_id = message.field(b"message-id").lower()
    if has_any(message_id, _HTML_ONLY_IDS):
        return True
    is_answer = message.has(b"in-reply-to") or message.has(b"references")
    is_webmail = has_any(message_id, _WEBMAIL_IDS)
    return (is_answer or is_webmail) and not is_only_html  # spam forges both


def _remote(addresses: list[str]) -> list[str]:
    return [address for address in dict.fromkeys(addresses) if address[:6].lower() in ("http:/", "https:")]


def _latin_words(name: str) -> list[str]:
    """Without accents. There are none if the name is in another script, as it could then match no domain."""
    if not name.isascii():
        name = "".join(char for char in unicodedata.normalize("NFKD", name) if not unicodedata.combining(char))
        name = name.translate(_SPELLINGS)
        if any(char.isalpha() and char >= "\u0250" for char in name):
            return []
    return re.findall(r"[a-z0-9]+", name.lower())


def _squeezed(text: list[bytes]) -> bytes:
    return b"".join(text).translate(None, b" \n-.,'&").lower()


def _identity(words: list[str], domain: str, text: list[bytes]) -> str | None:
    """None where there is nothing to compare."""
    stem = domain.partition(".")[0].replace("-", "")
    initials = "".join(word[0] for word in words)
    stems = stem, stem.replace("ae", "a").replace("oe", "o").replace("ue", "u")  # Müller is at mueller.de
    if (
        any(word in one for one in stems for word in words if len(word) >= _SHORTEST_WORD and word not in _FILLERS)
        or (len(stem) >= _SHORTEST_WORD and stem in "".join(words))
        or (len(stem) > 1 and (stem in initials or stem in words))
        or words == [stem]
    ):
        return traits.NAMED
    if len(stem) >= _SHORTEST_WORD:
        squeezed = _squeezed(text)
        if squeezed.count(stem.encode()) > squeezed.count(_squeezed([domain.encode()])):  # not only in addresses
            return traits.MENTIONED
    return traits.ANONYMOUS if words and "xn--" not in domain else None


def _is_disposable(host: str) -> bool:
    """A country's ending never is, in any script."""
    labels = host.rstrip(".").split(".")
    if len(labels[-1]) <= 2 or labels[-1].startswith("xn--"):
        return labels[-1].isdigit()
    return labels[-1] not in _OLD_ENDINGS or host.endswith(_LENT_NAMES) or registered_domain(host).count(".") > 1
