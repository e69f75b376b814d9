"""The tags that other filters put in a subject. They give the label away, so they are no evidence."""

import re
from functools import lru_cache

_TAG_WORDS = ("spam", "junk", "bulk", "phishing", "virus")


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
