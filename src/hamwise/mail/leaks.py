"""What mail stores, clients and other filters add to a message. It gives the label away, so it is no evidence."""

import re
from functools import lru_cache

_ADDED = re.compile(
    rb"(?:status|content-length|lines|replied|forwarded|old-.*|x-(?:"
    rb"status|keywords|label|uid.*|imap.*|flags|folder|mailbox.*|account-key|sieve.*|getmail.*|filtered.*"
    rb"|mozilla-.*|gmail-.*|gm-.*|evolution.*|kmail-.*|claws-.*|sylpheed-.*|apple-(?:junk|action).*|tuid"
    rb"|hamwise.*|bogosity|crm114-.*|razor.*|pyzor.*|dcc-.*|greylist.*|amavis.*|scanned-by|barracuda.*|proofpoint.*"
    rb"|forefront-.*|ms-exchange-.*|ms-office365-.*|message-(?:delivery|info)|yahoo(?:filtered.*|-filtered.*)"
    rb"|ymail.*|ui-(?:filterresults|out-filterresults)|icl-.*|mimecast-.*|ironport.*|pmx-.*|sophos.*|cmae-.*|assp-.*"
    rb"|text-classification|popfile.*|ham-report|scl|vade.*|vr-.*|tm-as-.*|klms-.*|kse-.*|mdav-.*|cm-.*|me-.*"
    rb")|.*(?:spam|junk|virus|mailscanner|phish|bayes|quarantine).*)"
)


def is_added(name: bytes) -> bool:
    return _ADDED.fullmatch(name) is not None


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
