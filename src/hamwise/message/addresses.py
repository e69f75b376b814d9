"""Addresses in one spelling: lower case, unquoted, with the domain in its ASCII form.

`email` is not used: importing it costs more than judging a message, and it guesses at a malformed field, where a
guess would let a display name pass for an address.
"""

import re
from functools import lru_cache
from typing import TypeAlias

from hamwise.errors import InputError
from hamwise.message import limits
from hamwise.message.mime.entity import Entity
from hamwise.message.mime.header import text_of, top_of
from hamwise.message.source import Mail, as_plain_value

Headed: TypeAlias = "Mail | Entity"  # a message, or its header if that has been split already

_LONGEST_ADDRESS = 254  # RFC 5321
_LETTERS = b"abcdefghijklmnopqrstuvwxyz0123456789"
_IN_DOMAIN = _LETTERS + b"-_."
_IN_LOCAL_PART = _LETTERS + b".!#$%&'*+/=?^_`{|}~-" + bytes(range(128, 256))
_ORDINARY = bytes(set(range(256)) - set(b'"()<>@,:;\\'))
_SIMPLE_SHAPES = (b"<@>", b'""<@>')

_QUOTED = rb'"(?:[^"\\]|\\.)*+"'
_ENCODED_WORD = rb"=\?[^?\s]*+\?[bBqQ]\?[^?\s]*+\?="
_LEXEME = rb'(?s)%s|%s|(?:[^"()<>,:;=]|=(?!\?))++|.' % (_QUOTED, _ENCODED_WORD)
_IN_COMMENT = rb"(?s)\\.|[^()\\]++|."


def header_of(message: Headed) -> Entity | None:
    """None for a plain text."""
    if isinstance(message, Entity):
        return message.outer or message  # anyone can put a friend's address inside a forged report
    plain = as_plain_value(message)
    return None if isinstance(plain, str) else top_of(plain)


def sender_of(header: Entity) -> bytes:
    """The address in From. Empty unless there is exactly one, since mail clients differ on which of several to show."""
    values = header.every(b"from")
    return _only_address(values[0]) if len(values) == 1 and len(values[0]) <= limits.FIELD_BYTES else b""


@lru_cache(maxsize=2048)  # most mail is from senders who have written before
def _only_address(value: bytes) -> bytes:
    found = addresses_in(value)
    return found[0] if len(found) == 1 else b""


def addresses_of(header: Entity, *names: bytes) -> set[bytes]:
    """The well-formed addresses in all fields of these names."""
    values = (value for name in names for value in header.every(name))
    return {address for value in values for address in addresses_in(value) if address}


def addresses_in(value: bytes) -> list[bytes]:
    """The addresses of a field, with an empty one for each that is malformed."""
    shape = value.translate(None, _ORDINARY)
    if shape in _SIMPLE_SHAPES and value.endswith(b">"):  # nearly all mail
        return [_canonical(value[value.index(b"<") + 1 : -1].strip())]
    found: list[bytes] = []
    words: list[bytes] = []
    in_brackets = False
    for lexeme in [*lexemes(value), b","]:
        if lexeme == b"<" and in_brackets:
            found.append(b"")
        if lexeme == b"<" or (lexeme == b":" and in_brackets):  # what came before is a name, or a source route
            words, in_brackets = [], True
        elif lexeme == b">" or (lexeme in (b",", b":", b";") and not in_brackets):
            if in_brackets or any(b"@" in word and not word.startswith((b'"', b"=?")) for word in words):
                found.append(_from_words(words))
            words, in_brackets = [], False
        else:
            words.append(lexeme)
    return [*found, b""] if in_brackets else found


def lexemes(value: bytes) -> list[bytes]:
    """A structured field without its comments (RFC 5322): quoted strings, encoded words, marks and runs of text."""
    outside, inside = re.compile(_LEXEME), re.compile(_IN_COMMENT)
    found, depth, position = [], 0, 0
    while match := (inside if depth else outside).match(value, position):
        lexeme, position = match[0], match.end()
        if lexeme == b'"':  # never closed, so the rest is quoted
            break
        if lexeme == b"(":
            depth += 1
        elif depth:
            depth -= lexeme == b")"
        else:
            found.append(lexeme)
    return found


def untagged(address: bytes) -> bytes:
    """ann+shop@example.org is ann@example.org (RFC 5233)."""
    plus = address.find(b"+")
    return address[:plus] + address[address.index(b"@") :] if plus > 0 else address


def is_alias(address: bytes) -> bool:
    """Whether its tag holds someone's address, as in shop+ann=example.org@relay.example."""
    return b"+" in address and bool(re.search(rb"\+[^@]+(?:[=%]|[-_.]at[-_.])[\w-]+[._][^@]+@", address))


def mailbox_of(address: bytes) -> bytes:
    """One spelling for all the addresses that reach the same person."""
    if is_alias(address):
        return address
    address = untagged(address)
    if address.endswith((b"@gmail.com", b"@googlemail.com")):
        return address.partition(b"@")[0].replace(b".", b"") + b"@gmail.com"
    return address


def name_in(value: bytes) -> str:
    """The name that a client shows for a field with one address: what stands before it, or else a comment."""
    name, bracket, _ = value.rpartition(b"<")
    name = name if bracket else value.partition(b"(")[2].rpartition(b")")[0]
    return " ".join((name.decode() if name.isascii() and b"=?" not in name else text_of(name)).replace('"', "").split())


def message_ids(value: bytes) -> list[bytes]:
    return re.findall(rb"<([^<>\s]{3,250})>", value[-limits.FIELD_BYTES :]) if value else []


def domains_of(address: bytes) -> list[bytes]:
    """Its @domain, and then each that this lies under."""
    domain, found = address[address.index(b"@") + 1 :], []
    while b"." in domain:
        found.append(b"@" + domain)
        domain = domain.partition(b".")[2]
    return found


def parse_entry(text: str) -> bytes:
    """An address or @domain, as the user typed it."""
    named = re.fullmatch(r"[^<>]*<([^<>]*)>", text.strip())  # as it is copied from a mail client
    typed = (named[1] if named else text).strip().encode(errors="replace")
    entry = _canonical(b"x" + typed)[1:] if typed.startswith(b"@") else _canonical(typed)
    local, _, domain = entry.partition(b"@")
    # Stricter than for mail, as a slip of the hand would otherwise be an entry that never matches.
    if (
        not (entry and text.strip().isprintable())
        or b"*" in local
        or (local and b"" in local.split(b"."))
        or any(label.strip(b"-") != label for label in domain.split(b"."))
    ):
        raise InputError(f"{text[:80]!r} is neither an address nor a domain; write ann@example.org or @example.org")
    return entry


def _from_words(words: list[bytes]) -> bytes:
    text = b"".join(re.sub(rb"\\(.)", rb"\1", word[1:-1]) if word[:1] == b'"' else word for word in words)
    local, _, domain = text.rpartition(b"@")
    return _canonical(b"%s@%s" % (local.strip(), domain.strip()))


def _canonical(address: bytes) -> bytes:
    """Empty if it is malformed."""
    if len(address) > _LONGEST_ADDRESS:
        return b""
    address = address.lower() if address.isascii() else _international(address)
    local, _, domain = address.partition(b"@")
    if not local or local.strip(_IN_LOCAL_PART) or domain.strip(_IN_DOMAIN):
        return b""
    labels = domain.split(b".")
    return address if len(labels) > 1 and all(labels) else b""


def _international(address: bytes) -> bytes:
    # Not the "idna" codec, which follows IDNA 2003 and would take faß.de for fass.de.
    from unicodedata import normalize

    text = normalize("NFC", address.decode(errors="replace").lower())
    if "\ufffd" in text:
        return b""
    local, _, domain = text.partition("@")
    labels = (label.encode() if label.isascii() else b"xn--" + label.encode("punycode") for label in domain.split("."))
    return local.encode() + b"@" + b".".join(labels)
