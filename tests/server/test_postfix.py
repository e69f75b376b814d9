"""A message's whole way through the real Postfix, the milter and Dovecot."""

import os
import smtplib
import tempfile
from pathlib import Path

import pytest
from server.letters import FORGED, HAM, SPAM, letter
from server.mail_site import CONTRIB, Site
from support import eventually, unavailable

from hamwise import Filter


@pytest.fixture
def folder():
    if os.geteuid():
        unavailable("Postfix starts only as root")
    # pytest's own folders are closed to the users that the servers switch to.
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o755)
        yield Path(name)


def send(smtp, message, *recipients):
    smtp.sendmail("sender@example.net", list(recipients), message.replace(b"\n", b"\r\n"))


def arrived(imap, mailbox, count=1):
    """Select a mailbox once it has `count` messages, and give the last."""
    eventually(lambda: imap.select(mailbox) == ("OK", [b"%d" % count]))
    return imap.fetch(str(count), "BODY.PEEK[]")[1][0][1].replace(b"\r\n", b"\n")


def move(imap, source, target):
    imap.select(source)
    assert imap.uid("MOVE", "1:*", target)[0] == "OK"


def test_spam_reaches_junk_and_moves_teach_only_their_user(start, folder, db):
    daemon = start(settings=(CONTRIB / "config.toml").read_text().replace('# "*@', '"*@'))
    with Site(folder, daemon).running() as site, site.smtp() as smtp, site.imap("ann") as ann, Filter(db) as shared:
        anns = shared.for_user("ann")
        send(smtp, FORGED + SPAM, "ann@example.org")
        junk = arrived(ann, "Junk")
        assert junk.endswith(SPAM) and b"forged" not in junk
        assert junk.lower().count(b"x-hamwise:") == junk.lower().count(b"x-spam-flag:") == 1

        move(ann, "Junk", "INBOX")
        assert eventually(lambda: anns.label_of(SPAM)) == "ham"
        send(smtp, SPAM, "ann@example.org")
        assert b"X-Hamwise: ham" in arrived(ann, "INBOX", 2)
        send(smtp, SPAM, "bob@example.org")
        with site.imap("bob") as bob:
            assert b"X-Hamwise: spam" in arrived(bob, "Junk")
            bob.create("Trash")
            move(bob, "Junk", "Trash")
            send(smtp, HAM, "bob@example.org")
            assert arrived(bob, "INBOX").endswith(HAM)
            move(bob, "INBOX", "Junk")
        bobs = shared.for_user("bob")
        assert eventually(lambda: bobs.label_of(HAM)) == "spam"
        assert (bobs.label_of(SPAM), shared.label_of(SPAM), shared.label_of(HAM)) == (None, None, None)


def test_rejection_is_for_spam_alone_and_mail_flows_without_the_milter(start, folder):
    daemon = start("--reject-above", "0.99")
    with Site(folder, daemon).running() as site, site.imap("ann") as ann:
        with site.smtp() as smtp:
            smtp.command_encoding = "utf-8"
            smtp.ehlo("почта.example")
            with pytest.raises(smtplib.SMTPDataError, match=r"550.*taken for spam"):
                smtp.sendmail("отправитель@example.net", ["ann@example.org"], SPAM, mail_options=["SMTPUTF8"])
            long = HAM + b"the minutes of the planning meeting are attached\n" * 10_000
            send(smtp, long, "ann@example.org", "bob@example.org")
            stamped = arrived(ann, "INBOX")
            assert b"X-Hamwise: ham" in stamped and stamped.endswith(long)
        daemon.stop()
        with site.smtp() as smtp:
            send(smtp, letter("spam", 7), "ann@example.org")
        assert b"X-Hamwise" not in arrived(ann, "INBOX", 2)
