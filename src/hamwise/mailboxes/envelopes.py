"""Tell the "From " lines that separate messages from the ones that people write."""

import re
from functools import cache

# Every repeat below is bounded. That keeps a search linear, and no match looks further ahead than this.
LONGEST_MATCH = 8192

_SENDER = rb" {0,8}+(?:[^ \n]{1,256}+ {1,8}+){0,4}?"
_TIME = rb"\d\d?:\d\d(?::\d\d)?"
_ZONE = rb"(?: {1,2}(?:[A-Z]{1,5}|(?:GMT)?[-+]\d\d:?\d\d|\([A-Z]{1,5}\))){0,2}"
_DATES = (
    rb"[A-Za-z]{3},? {1,2}[A-Za-z]{3} {1,2}\d\d? {1,2}%b%b {1,2}\d{4}" % (_TIME, _ZONE),  # asctime; Takeout adds a zone
    rb"(?:[A-Za-z]{3}, {1,2})?\d\d? [A-Za-z]{3} \d{4} %b" % _TIME,
    rb"\d{4}-\d\d-\d\d[ T]%b(?:Z|[-+]\d\d:?\d\d)?" % _TIME,
)
_LINE_END = rb"[ \t\r]{0,80}+\n"
_DATED = rb"%b(?:%b)%b(?: remote from \S{1,64})?%b" % (_SENDER, b"|".join(_DATES), _ZONE, _LINE_END)
_HEADER = rb"(?:[A-Za-z0-9][!-9;-~]{0,76}+ ?:|>From )"
_UNDATED = rb"(?:-|MAILER-DAEMON|[^\s@]{1,64}+@\S{1,256}+)?%b(?=%b)" % (_LINE_END, _HEADER)
_ODDLY_DATED = rb"\S{1,256}+ [^\n]{0,60}\d:\d\d:\d\d[^\n]{0,30}+\n(?=%b)" % _HEADER
_AFTER_BLANK_LINE = rb"(?:(?<=\n\nFrom )|(?<=\n\r\nFrom ))"
_PLAUSIBLE = rb"(?=[^\n]{0,1200}+\n%b|MAILER-DAEMON |- )" % _HEADER  # spares prose the costlier tests

_SEPARATORS = (
    rb"%b(?=%b)" % (_DATED, _HEADER),
    rb"-?%b(?=X-Mozilla-|X-Account-Key:)" % _LINE_END,  # recent Thunderbird writes no date
    # Only mailbox writers use these senders, so the message after them may lack headers.
    rb"%b(?:MAILER-DAEMON|-) [A-Za-z]{3} [A-Za-z]{3} [ \d]\d \d\d:\d\d:\d\d \d{4}\r?\n" % _AFTER_BLANK_LINE,
)
# How a header may begin with damage: a few lines that are no fields, one long one, the rest of a folded field, or a
# blank line before two fields.
_DAMAGE = (
    rb"(?:[^\r\n][^\n]{0,999}+\n){1,6}?",
    rb"[^\r\n][^\n]{0,5999}+\n",
    rb"[^\r\n][^\n]{0,999}+\n(?:[ \t][^\n]{0,120}+\n){1,40}+",
    rb"\r?\n%b[^\n]{0,999}+\n(?:[ \t][^\n]{0,120}+\n){0,40}+" % _HEADER,
)
_DAMAGED = rb"%b(?=[^\n]{0,1200}?\d:\d\d)%b(?=(?:%b)%b)" % (_AFTER_BLANK_LINE, _DATED, b"|".join(_DAMAGE), _HEADER)

# How a file's first line may look, and what else then counts as a separator in that file.
_DIALECTS = (
    (_DATED, ()),
    (_UNDATED, (_AFTER_BLANK_LINE + _UNDATED,)),
    (_ODDLY_DATED, (_AFTER_BLANK_LINE + _ODDLY_DATED,)),
)


@cache
def _envelope(dialect: int) -> re.Pattern[bytes]:
    return re.compile(b"From " + _DIALECTS[dialect][0])


@cache
def _separator(dialect: int) -> re.Pattern[bytes]:
    return re.compile(
        rb"\nFrom (?:%b(?:%b)|%b)" % (_PLAUSIBLE, b"|".join(_SEPARATORS + _DIALECTS[dialect][1]), _DAMAGED)
    )


def _first_line(head: bytes) -> tuple[int, int]:
    if head.startswith(b"From "):
        for dialect in range(len(_DIALECTS)):
            if envelope := _envelope(dialect).match(head):
                return dialect, envelope.end()
    return 0, 0


def envelope_length(head: bytes) -> int:
    """The length of the envelope line that `head` starts with, or 0."""
    return _first_line(head)[1]


def separator_pattern(head: bytes) -> re.Pattern[bytes]:
    """What separates messages in the mbox that starts with `head`, from the newline before an envelope to its end.

    A separator has a date, unless the file's first line shows that its writer uses none, or an unknown form.
    """
    return _separator(_first_line(head)[0])


def starts_like_mail(head: bytes) -> bool:
    """Whether `head` starts with an envelope or a header."""
    return bool(envelope_length(head) or re.match(_HEADER, head))
