"""What mail stores, clients and other filters add to a message. It gives the label away, so it is no evidence."""

import re
from functools import lru_cache

# Their fields may have a name like a sender's, such as X-Barracuda-Apparent-Source-IP.
_PREFIXES = tuple(
    # Stores and clients, then filters and providers.
    b"old- x-uid x-imap x-mailbox x-sieve x-getmail x-mozilla- x-gmail- x-gm- x-evolution x-kmail- x-claws- "
    b"x-sylpheed- x-apple-action x-hamwise x-filtered x-crm114- x-razor x-pyzor x-dcc- x-greylist x-amavis x-barracuda "
    b"x-proofpoint x-forefront- x-ms-exchange- x-ms-office365- x-yahoofiltered x-yahoo-filtered x-ymail x-icl- "
    b"x-mimecast- x-ironport x-pmx- x-sophos x-cmae- x-assp- x-popfile x-vade x-vr- x-tm-as- x-klms- x-kse- x-mdav- "
    b"x-cm- x-me- x-purgate x-toi-expurgate x-sa-exim- x-ctch- x-brightmail x-eset x-bitdefender- x-canit- "
    b"x-declude- x-mlf- x-sbrs x-zimbra-flags x-zimbra-tags x-label x-mail-scanner".split()
)
_TAG_WORDS = ("spam", "junk", "bulk", "phishing", "virus")
_WORDS = (b"spam", b"junk", b"virus", b"mailscanner", b"phish", b"bayes", b"quarantine")


def is_added(name: bytes) -> bool:
    return name == b"content-length" or name.startswith(_PREFIXES) or any(word in name for word in _WORDS)


def untagged(subject: str, tags: tuple[str, ...] = ()) -> str:
    """A subject without tags such as `[SPAM]` or `***SPAM(7.1)***`, nor the literal ones in `tags`."""
    if not tags and not any(map(subject.lower().__contains__, _TAG_WORDS)):
        return subject
    return " ".join(_tag_pattern(tags).sub(" ", subject).split())


@lru_cache(maxsize=8)
def _tag_pattern(tags: tuple[str, ...]) -> re.Pattern[str]:
    word = "(?:{})".format("|".join(_TAG_WORDS))
    bracketed = rf"[\[{{][^][{{}}]{{0,20}}?{word}[^][{{}}]{{0,20}}+[]}}]"
    # Other marks also enclose ordinary phrases, so less may stand between them.
    phrase = rf"(?:(?:suspected|possibl[ey]|probabl[ey]|likely|potential) )?{word}[?!]?(?:[ :=]?\(?[\d./]{{1,12}}\)?)?"
    marked = rf"(?:[*+#]{{1,9}}+ ?|(?<!\S)[(<-]){phrase}(?: ?[*+#]{{1,9}}+|[)>-](?!\S))"
    leading = rf"(?:^|(?<=: )){word}(?:-[a-z]{{1,8}})? ?:"
    return re.compile(
        "|".join([*map(re.escape, filter(None, tags)), f"(?:{bracketed}|{marked}):?", leading]), re.IGNORECASE
    )
