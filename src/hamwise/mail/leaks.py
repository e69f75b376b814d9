"""What mail stores, clients and other filters add to a message. It gives the label away, so it is no evidence."""

import re
from functools import lru_cache

_NAMES = frozenset(
    b"status content-length lines replied forwarded x-status x-keywords x-label x-flags x-folder x-account-key x-tuid "
    b"x-bogosity x-scanned-by x-message-delivery x-message-info x-ui-filterresults x-ui-out-filterresults "
    b"x-text-classification x-ham-report x-scl".split()
)
_PREFIXES = tuple(
    # Stores and clients, then filters and providers.
    b"old- x-uid x-imap x-mailbox x-sieve x-getmail x-mozilla- x-gmail- x-gm- x-evolution x-kmail- x-claws- "
    b"x-sylpheed- x-apple-action x-hamwise x-filtered x-crm114- x-razor x-pyzor x-dcc- x-greylist x-amavis x-barracuda "
    b"x-proofpoint x-forefront- x-ms-exchange- x-ms-office365- x-yahoofiltered x-yahoo-filtered x-ymail x-icl- "
    b"x-mimecast- x-ironport x-pmx- x-sophos x-cmae- x-assp- x-popfile x-vade x-vr- x-tm-as- x-klms- x-kse- x-mdav- "
    b"x-cm- x-me-".split()
)
_WORDS = (b"spam", b"junk", b"virus", b"mailscanner", b"phish", b"bayes", b"quarantine")


def is_added(name: bytes) -> bool:
    return name in _NAMES or name.startswith(_PREFIXES) or any(word in name for word in _WORDS)


def untagged(subject: str, tags: tuple[str, ...] = ()) -> str:
    """A subject without tags such as `[SPAM]` or `***SPAM(7.1)***`, nor the literal ones in `tags`."""
    lower = subject.lower()
    if not tags and "spam" not in lower and "junk" not in lower and "bulk" not in lower:
        return subject
    return " ".join(_tag_pattern(tags).sub(" ", subject).split())


@lru_cache(maxsize=8)
def _tag_pattern(tags: tuple[str, ...]) -> re.Pattern[str]:
    word = r"(?:(?:suspected|possible|possibly|probable|probably|likely|potential|maybe)[ _-]?)?(?:spam|junk|bulk)"
    detail = (
        r"(?:[ _-]?(?:mail|suspected|detected|high|low|medium|score))?[ :=?!-]{0,3}(?:\(?[\d./ ]{1,12}\)?|\*{1,20})?"
    )
    enclosed = rf"(?:[\[{{(<]|[*+#]{{1,9}}){{1,2}} ?{word}{detail} ?(?:[\]}})>]|[*+#]{{1,9}}){{1,2}}:?"
    return re.compile("|".join([*map(re.escape, filter(None, tags)), enclosed, rf"^{word} ?:"]), re.IGNORECASE)
