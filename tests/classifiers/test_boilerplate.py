"""What a gateway has begun to add is on all of a young Junk folder, and on none of an older archive."""

import pytest
from modern_mail import honest, junked, later, personal, some, spam, taught

from hamwise import Filter
from hamwise.classifiers.spam import training

BANNER = (
    "CAUTION: This message originated from outside of the organisation. Never open attachments or follow links "
    "unless you recognise the sender and know that the content is safe. Report anything suspicious to the help desk."
)
GERMAN = (
    "ACHTUNG: Diese Nachricht stammt von einem externen Absender. Öffnen Sie keine Anhänge und klicken Sie nicht "
    "auf Verweise, wenn Sie den Absender nicht kennen und dem Inhalt nicht vertrauen."
)
JAPANESE = (
    "注意：このメールは社外から送信されました。送信者に心当たりがない場合は、リンクや添付ファイルを開かないでください。"
)
FOOTER = (
    "Scanned for viruses and dangerous content by Gatekeep Mail Defence, and believed to be clean. "
    "Learn how we keep threats out of inboxes at https://gatekeep.example/defence"
)
RELAY = (
    "Received: from edge3.gatekeep.example (edge3.gatekeep.example [192.0.2.9]) by inner.gatekeep.example with ESMTP",
    "X-Gatekeep-Route: inbound edge; policy default; tenant example",
)
GATEWAYS = {
    "banner": lambda mail: mail._replace(text=f"{BANNER}\n{mail.text}"),
    "German banner": lambda mail: mail._replace(text=f"{GERMAN}\n{mail.text}"),
    "Japanese banner": lambda mail: mail._replace(text=f"{JAPANESE}\n{mail.text}"),
    "subject tag": lambda mail: mail._replace(subject=f"[EXTERNAL SENDER] {mail.subject}"),
    "footer": lambda mail: mail._replace(text=f"{mail.text}\n{FOOTER}"),
    "relay": lambda mail: mail._replace(fields=RELAY + mail.fields),
    "all": lambda mail: mail._replace(
        subject=f"[EXT] {mail.subject}", text=f"{BANNER}\n{mail.text}\n{FOOTER}", fields=RELAY + mail.fields
    ),
}


def mailbox(gateway, parts=("plain", "html"), dated=True):
    """The archive, the Junk folder, later good mail and later spam."""

    def delivered(mail, first_day, change=GATEWAYS[gateway]):
        return [change(one._replace(parts=parts, day=first_day + n if dated else None)) for n, one in enumerate(mail)]

    notes = [one._replace(text=one.text.splitlines()[1]) for one in later(personal)]
    return (
        delivered(some(personal, 40) + some(honest, 20), 0, lambda mail: mail),
        delivered(some(spam, 30), 60),
        delivered(notes + later(personal, 10) + later(honest, 10), 90),
        delivered(later(spam), 90),
    )


@pytest.mark.parametrize("dated", [True, False], ids=["dated", "undated"])
@pytest.mark.parametrize("part", ["plain", "html"])
@pytest.mark.parametrize("gateway", GATEWAYS)
def test_it_does_not_junk_good_mail(gateway, part, dated):
    archive, junk, good, bad = mailbox(gateway, (part,), dated)
    spam_filter = taught(archive, junk)
    assert junked(spam_filter, good) == 0
    assert junked(spam_filter, bad) >= 0.7


def test_that_needs_boilerplate_to_be_found(monkeypatch):
    monkeypatch.setattr(training, "boilerplate", lambda *_: b"")
    archive, junk, good, _ = mailbox("all")
    assert junked(taught(archive, junk), good) > 0


@pytest.mark.parametrize("user", [None, "ann"])
def test_the_scores_are_the_same_after_reopening(user, tmp_path):
    archive, junk, good, bad = mailbox("all")
    with Filter(tmp_path / "model") as site:
        if user:
            taught(some(personal, 10, 500), some(spam, 10, 500), site)
        spam_filter = taught(archive, junk, site.for_user(user))
        results = [spam_filter.classify(bytes(one)) for one in good + bad]
        assert junked(spam_filter, good) == 0
    for one, result in list(zip(good + bad, results, strict=True))[
        ::10
    ]:  # a first message needs only part of the model
        with Filter(tmp_path / "model", user=user) as reopened:
            assert reopened.classify(bytes(one)) == result
    with Filter(tmp_path / "model", user=user) as reopened:
        reopened.load()
        assert [reopened.classify(bytes(one)) for one in good + bad] == results


@pytest.mark.parametrize(
    "has_it",
    [range(24, 30), range(15, 30), [n for n in range(30) if n % 3]],
    ids=["the last six", "the last half", "two in three"],
)
def test_it_need_not_be_on_nearly_all_the_spam(has_it):
    archive, junk, good, bad = mailbox("all")
    before = [one._replace(parts=("plain", "html"), day=60 + n) for n, one in enumerate(some(spam, 30))]
    spam_filter = taught(archive, [junk[n] if n in has_it else before[n] for n in range(30)])
    assert junked(spam_filter, good) == 0
    assert junked(spam_filter, bad) >= 0.7
    assert not {"recognise", "gatekeep"} & weighty(spam_filter, good[0])


def test_spam_that_names_no_sender_is_not_all_from_one():
    def bare(mail):
        return [f"Subject: {one.subject}\n\n{one.text}".encode() for one in mail]

    archive, junk, good, _ = map(bare, mailbox("banner"))
    assert "recognise" not in weighty(taught(archive, junk), good[0])


def test_a_link_and_a_header_that_the_newest_spam_share_are_no_boilerplate():
    def campaign(number):
        words = " ".join(one.name for one in some(personal, 20, 20 * number))
        return spam(number)._replace(subject="", text=words, links=("https://pills.example/",), fields=RELAY)

    spam_filter = taught(some(personal, 60), some(spam, 25) + some(campaign, 5, 100))
    assert "link:pills.example" in weighty(spam_filter, campaign(1000))


@pytest.mark.parametrize("count", [6, 30])
def test_short_spam_keeps_the_words_that_it_shares(count):
    junk = [f"Subject: Prize {n}\n\nwin a cash prize now, code c{n} or d{n}".encode() for n in range(count)]
    assert "cash" in weighty(taught(some(personal, 60), junk), junk[0])


def weighty(spam_filter, mail):
    return {clue.token for clue in spam_filter.explain(bytes(mail)).clues if clue.contribution}
