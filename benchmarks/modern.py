"""Today's mail beside bogofilter: one household's earlier half is taught, and its later half judged.

    ample     all of those lessons
    thin      that ham, and only the newest 15 spam
    personal  that spam, but for ham only mail between people, as for someone who deletes receipts after reading them

As received, the household alone is judged. Other people's receipts and newsletters are judged too once the mail is
made alike: what the receiving servers wrote is the same in every message, or the source would give the label away.
"""

import re
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from accuracy import Corpora
from corpus import Letter, Scores, error_of, examine, halves, of_class
from learners import Bogofilter, Hamwise

from hamwise.classifiers.spam.calibration import is_right

_CORPORA = ("household", "notices", "campaigns", "hams")
_THIN_SPAM, _PERSONAL_HAM = 15, 600
_BOGOFILTER_CUTOFF = 0.99  # its default

_OF_DELIVERY = (
    *(b"received", b"x-received", b"authentication-results", b"arc-", b"return-path:", b"delivered-to:", b"to:"),
    *(b"cc:", b"x-original-to:", b"x-apparently-to:", b"x-originating-ip:", b"x-google-smtp-source:"),
)


def against_bogofilter(corpora: Corpora) -> None:
    if missing := [name for name in _CORPORA if name not in corpora]:
        sys.exit(f"this benchmark also needs corpora named {', '.join(missing)}")
    print(f"{'':35}{'hamwise':26}bogofilter")
    print(f"{'condition':22}{'spam':>5}{'ham':>5}", *[f"{'% caught':>10}{'lost':>6}{'error':>9}"] * 2)
    with tempfile.TemporaryDirectory() as folder:
        for condition, lessons, exam in _trials(corpora, Path(folder)):
            ours, theirs = Hamwise(), Bogofilter()
            ours.learn(lessons)
            theirs.learn(lessons)
            print(
                f"{condition:22}{len(of_class(exam, 'spam')):5}{len(of_class(exam, 'ham')):5}",
                _figures(scored := examine(ours, exam), [is_right(score, spam=True) for _, score in scored]),
                _figures(scored := examine(theirs, exam), [score >= _BOGOFILTER_CUTOFF for _, score in scored]),
                flush=True,
            )


def _trials(corpora: Corpora, folder: Path) -> Iterator[tuple[str, list[Letter], list[Letter]]]:
    ham, later_ham = halves(of_class(corpora["household"], "ham"))
    spam, later_spam = halves(of_class(corpora["household"], "spam"))
    others = of_class([*corpora["notices"], *corpora["campaigns"]], "ham")
    exam, wider_exam = later_ham + later_spam, _made_alike(later_ham + later_spam + others, folder)
    for name, lessons in ("ample", ham + spam), ("thin", ham + spam[-_THIN_SPAM:]):
        yield f"{name}, as received", lessons, exam
        yield f"{name}, made alike", _made_alike(lessons, folder), wider_exam
    # Its two classes come from different sources, so as received it would be too easy.
    personal = of_class(corpora["hams"], "ham")[-_PERSONAL_HAM:] + spam
    yield "personal, made alike", _made_alike(personal, folder), wider_exam


def _made_alike(letters: Iterable[Letter], folder: Path) -> list[Letter]:
    """They are written to files too, which is how bogofilter is given them."""
    own_folder = Path(tempfile.mkdtemp(dir=folder))
    made = [Letter(one.label, own_folder / str(place), _redelivered(one.raw)) for place, one in enumerate(letters)]
    for letter in made:
        letter.path.write_bytes(letter.raw)
    return made


def _redelivered(raw: bytes) -> bytes:
    """Each signature is taken to have passed."""
    header, _, body = raw.replace(b"\r\n", b"\n").partition(b"\n\n")
    fields = [field for field in re.split(rb"\n(?![ \t])", header) if not field.startswith(b"From ")]
    signatures = (re.search(rb"\bd=([\w.-]+)", one) for one in fields if one.lower().startswith(b"dkim-signature:"))
    results = b"; ".join(b"dkim=pass header.d=" + signer[1] for signer in signatures if signer)
    delivery = [
        b"Received: by mx.example.org with ESMTPS",
        b"Authentication-Results: mx.example.org; " + (results or b"dkim=none"),
        b"To: reader@example.org",
    ]
    return b"\n".join(
        [*delivery, *(field for field in fields if not field.lower().startswith(_OF_DELIVERY)), b"", body]
    )


def _figures(scored: Scores, junked: Sequence[bool]) -> str:
    labels = [label for label, _ in scored]
    in_junk = [label for label, is_junked in zip(labels, junked, strict=True) if is_junked]
    return f"{100 * in_junk.count('spam') / labels.count('spam'):10.0f}{in_junk.count('ham'):6}{error_of(scored):9.2f}"
