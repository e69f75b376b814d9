"""A message's whole way through the real Postfix, the milter and Dovecot."""

import os
import smtplib
import subprocess
import tempfile
from pathlib import Path

import pytest
from letters import FORGED, HAM, SPAM, office_letter
from server.mail_site import CONTRIB, Site
from support import eventually, program, unavailable

from hamwise import Filter

SETTINGS = (CONTRIB / "config.toml").read_text().replace('# "*@', '"*@')
MBSYNC = """
IMAPStore far
Host 127.0.0.1
Port {port}
User ann
Pass secret
SSLType None
AuthMechs LOGIN

MaildirStore near
Path {near}/
Inbox {near}/INBOX

Channel all
Far :far:
Near :near:
Patterns *
Create Both
SyncState *
"""


@pytest.fixture
def folder():
    if os.geteuid():
        unavailable("Postfix starts only as root")
    # pytest's own folders are closed to the users that the servers switch to.
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o755)
        yield Path(name)


def send(smtp, message, *recipients, sender="sender@example.net"):
    smtp.sendmail(sender, list(recipients), message.replace(b"\n", b"\r\n"))


def arrived(imap, mailbox, count=1):
    """Select a mailbox once it has `count` messages, and give the last."""
    eventually(lambda: imap.select(mailbox) == ("OK", [b"%d" % count]))
    return imap.fetch(str(count), "BODY.PEEK[]")[1][0][1].replace(b"\r\n", b"\n")


def move(imap, source, target):
    imap.select(source)
    assert imap.uid("MOVE", "1:*", target)[0] == "OK"


def test_spam_reaches_junk_and_moves_teach_only_their_user(start, folder, db):
    daemon = start(settings=SETTINGS)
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
            send(smtp, office_letter("spam", 7), "ann@example.org")
        assert b"X-Hamwise" not in arrived(ann, "INBOX", 2)


def test_what_each_move_teaches(start, folder, db):
    moves = [
        ("Junk", "Spam", "spam"),
        ("INBOX", "Junk E-mail", "spam"),
        ("INBOX", "Pourriel", "spam"),
        ("Junk", "Junk.Old", "spam"),
        ("Spam", "INBOX", "ham"),
        ("Pourriel", "Junkyard", "ham"),
        ("Spam", "Deleted Items", None),
        ("Junk", "Corbeille", None),
        ("Junk", "Trash.Junk", None),
        ("INBOX", "Archive", None),
    ]
    with (
        Site(folder, start(settings=SETTINGS)).running() as site,
        site.imap("ann") as ann,
        Filter(db, user="ann") as anns,
    ):
        for number, (source, target, label) in enumerate(moves, 3000):
            message = office_letter("spam", number)
            for name in (source, target):
                ann.create(f'"{name}"')
            ann.append(source, None, None, message)
            anns.forget(message)
            ann.select(source)
            assert ann.uid("MOVE", "*", f'"{target}"')[0] == "OK" and ann.noop()
            assert anns.label_of(message) == label, (source, target)


def test_moves_made_by_mbsync_teach_too(start, folder, db):
    with (
        Site(folder, start(settings=SETTINGS)).running() as site,
        site.imap("ann") as ann,
        Filter(db, user="ann") as anns,
    ):
        with site.smtp() as smtp:
            send(smtp, SPAM, "ann@example.org")
            send(smtp, HAM, "ann@example.org")
        arrived(ann, "Junk"), arrived(ann, "INBOX")
        ann.create("Archive")
        near = folder / "near"
        near.mkdir()
        (folder / "mbsyncrc").write_text(MBSYNC.format(port=site.imap_port, near=near))

        def sync():
            subprocess.run([program("mbsync"), "-q", "-c", folder / "mbsyncrc", "all"], check=True, timeout=60)

        def refile(message, source, target):
            (path,) = (
                file
                for file in (near / source).glob("[cn][ue][rw]/*")
                if message.partition(b"\n\n")[2] in file.read_bytes()
            )
            path.rename(near / target / "new" / path.name.partition(",")[0])
            sync()
            return anns.label_of(message)

        sync()
        assert refile(HAM, "INBOX", "Archive") is None
        assert refile(SPAM, "Junk", "INBOX") == "ham"
        assert refile(HAM, "Archive", "Junk") == "spam"
        assert refile(HAM, "Junk", "INBOX") == "ham"
        taught = anns.batches()
        assert refile(HAM, "INBOX", "Archive") == "ham" and anns.batches() == taught


def test_outgoing_mail_is_neither_stamped_nor_rejected(start, folder):
    daemon = start("--reject-above", "0.5", "--own-network", "127.0.0.2", settings=SETTINGS)
    with Site(folder, daemon).running() as site, site.imap("bob") as bob:
        with site.smtp() as smtp:
            smtp.login("ann", "secret")
            send(smtp, FORGED + SPAM, "bob@example.org", sender="ann@example.org")
        with site.smtp("127.0.0.2") as smtp:
            send(smtp, SPAM, "bob@example.org", sender="shop@example.org")
        for number in (1, 2):
            arrived(bob, "INBOX", 2)
            message = bob.fetch(str(number), "BODY.PEEK[]")[1][0][1].lower()
            assert b"x-hamwise" not in message and b"x-spam" not in message
        with site.smtp() as smtp, pytest.raises(smtplib.SMTPDataError, match="550"):
            send(smtp, SPAM, "bob@example.org", sender="ann@example.org")
