"""A message's whole way through the real Postfix, the milter and Dovecot."""

import email
import email.policy
import json
import smtplib
import subprocess
import tomllib

import pytest
from letters import FORGED, HAM, SPAM, office_letter
from server.mail_site import Site, arrived, move, send
from support import eventually, hamwise, program

from hamwise import Filter
from hamwise.server.config import read_config

pytestmark = pytest.mark.postfix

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


def test_spam_reaches_junk_and_moves_teach_only_their_user(start, folder, db):
    with Site(folder, start).running() as site, site.smtp() as smtp, site.imap("ann") as ann, Filter(db) as shared:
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
    with Site(folder, start, "--reject-above", "0.99").running() as site, site.imap("ann") as ann:
        with site.smtp() as smtp:
            smtp.command_encoding = "utf-8"
            smtp.ehlo("почта.example")
            with pytest.raises(smtplib.SMTPDataError, match=r"550.*taken for spam"):
                smtp.sendmail("отправитель@example.net", ["ann@example.org"], SPAM, mail_options=["SMTPUTF8"])
            long = HAM + b"the minutes of the planning meeting are attached\n" * 10_000
            send(smtp, long, "ann@example.org", "bob@example.org")
            stamped = arrived(ann, "INBOX")
            assert b"X-Hamwise: ham" in stamped and stamped.endswith(long)
        site.daemon.stop()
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
        Site(folder, start).running() as site,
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
        Site(folder, start).running() as site,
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
    flags = "--reject-above", "0.5", "--own-network", "127.0.0.2"
    with Site(folder, start, *flags).running() as site, site.imap("bob") as bob:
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


@pytest.mark.parametrize("logins", ["%Ln", "%Lu"], ids=["short logins", "addresses as logins"])
def test_a_rescue_counts_at_the_next_delivery_under_any_address(start, folder, logins):
    with Site(folder, start, logins=logins).running() as site, site.smtp() as smtp, site.imap("ann@example.org") as ann:
        send(smtp, SPAM, "ann@example.org")
        arrived(ann, "Junk")
        move(ann, "Junk", "INBOX")
        ann.noop()
        for count, address in enumerate(["Ann@example.org", "office@example.org"], 2):
            send(smtp, SPAM, address)
            assert b"X-Spam-Flag" not in arrived(ann, "INBOX", count)


def test_lessons_and_trust_already_stored_count_under_the_login_and_the_address(start, folder, db):
    with Filter(db) as shared:
        shared.for_user("ann").learn(SPAM, "ham")
        shared.for_user("bob@example.org").senders.trust(["winner@jackpot.example"])
        shared.for_user("bob").learn(HAM, "spam")
    with Site(folder, start, "--reject-above", "0.9").running() as site, site.smtp() as smtp:
        send(smtp, SPAM, "ann@example.org")
        send(smtp, SPAM, "bob@example.org", "cy@example.org")
        send(smtp, HAM, "bob@example.org")
        with site.imap("ann") as ann, site.imap("bob") as bob, site.imap("cy") as cy:
            assert b"X-Hamwise: ham" in arrived(ann, "INBOX")
            assert b"X-Hamwise-Reason: trusted" in arrived(bob, "INBOX") and arrived(bob, "Junk").endswith(HAM)
            assert b"X-Hamwise: spam" in arrived(cy, "Junk")


def test_one_name_in_two_domains_is_two_users(start, folder, db):
    with Filter(db) as shared:
        for user in ("ann", "ann@example.org"):
            shared.for_user(user).learn(SPAM, "ham")
    with Site(folder, start, logins="%Lu").running() as site, site.smtp() as smtp:
        send(smtp, SPAM, "ann@example.org", "ann@example.com")
        with site.imap("ann@example.org") as ann, site.imap("ann@example.com") as namesake:
            assert b"X-Hamwise: ham" in arrived(ann, "INBOX") and b"X-Hamwise: spam" in arrived(namesake, "Junk")


def test_no_forged_stamp_files_mail_or_survives_while_hamwise_is_away(start, folder):
    forged = b"X-Hamwise: spam; probability=1\nx-hamwise-folder: forged\nX-SPAM-FLAG: YES\n"
    with Site(folder, start).running() as site, site.imap("ann") as ann:
        ann.select("INBOX")
        (folder / "homes/ann/.dovecot.sieve").write_text(site.shipped("dovecot/file-folders.sieve"))
        (folder / "queue/hamwise/milter").unlink()
        with site.smtp() as smtp:
            send(smtp, forged + HAM, "ann@example.org")
            kept = arrived(ann, "INBOX")
            assert b"X-Hamwise: ham" in kept and b"forged" not in kept and b"YES" not in kept
            site.daemon.stop()
            send(smtp, forged + HAM, "ann@example.org")
            kept = arrived(ann, "INBOX", 2)
            assert kept.endswith(HAM) and b"x-hamwise" not in kept.lower() and b"YES" not in kept


def test_the_user_that_dovecot_works_as_cannot_teach_by_themselves(start, folder, db):
    site = Site(folder, start, spamd=True)
    tell = [program("spamc"), "-F", "/dev/null", "--connect-retries=1", "-u", "ann", "-L", "spam"]

    def teaches(*where, **who):
        return subprocess.run([*tell, *map(str, where)], input=HAM, capture_output=True, **who).returncode == 0

    stranger = {"user": site.owner.pw_uid, "group": site.owner.pw_gid, "extra_groups": []}
    assert not teaches("-U", site.private, **stranger) and not teaches("-d", "127.0.0.1", "-p", site.daemon.port)
    with Filter(db) as shared:
        assert shared.users() == [] and teaches("-U", site.private) and shared.users() == ["ann"]


def test_each_user_is_told_once_what_was_junked_and_corrects_it_by_dragging(start, folder, db):
    with Site(folder, start).running() as site, site.smtp() as smtp, site.imap("ann") as ann, site.imap("bob") as bob:

        def run(*words):
            return hamwise(*words, "--db", db, "--config", site.daemon.config, env={"MAIL_CONFIG": f"{folder}/postfix"})

        def waiting():
            users = map(json.loads, run("digest", "--all-users", "--json", "--since", "1d").stdout.splitlines())
            return {user["user"]: user["waiting"]["junked"] for user in users}

        send(smtp, SPAM, "ann@example.org")
        send(smtp, HAM, "bob@example.org")
        arrived(ann, "Junk"), arrived(bob, "INBOX")
        eventually(lambda: waiting() == {"ann": 1, "bob": 0})
        assert run("digest", "--all-users", "--mail").stdout == b"1 digest sent, among 2 users\n"
        digest = email.message_from_bytes(arrived(ann, "INBOX"), policy=email.policy.default)
        assert (digest["To"], digest["Subject"]) == ("ann@example.org", "hamwise digest: 1 junked")
        text = digest.get_body("plain").get_content()
        assert "winner@jackpot.example" in text and "to the inbox" in text and "hamwise review" not in text
        assert run("digest", "--all-users", "--mail").stdout.startswith(b"0 digests sent")
        move(ann, "Junk", "INBOX")
        eventually(lambda: waiting() == {"ann": 0, "bob": 0})
        move(ann, "INBOX", "Junk")
        eventually(lambda: site.daemon.log.count("learn=spam") == 2)
        with Filter(db, user="ann") as anns:
            assert anns.totals()[:2] == (1, 0)  # the digest taught nothing


def test_the_shipped_settings_let_no_other_account_ask_about_a_user(start, folder):
    site = Site(folder, start)
    assert list(read_config(tomllib.loads(site.shipped("config.toml"))["serve"]).addresses) == ["milter"]
    ask = [program("spamc"), "-F", "/dev/null", "--connect-retries=1", "-x", "-R", "-u", "ann", "-U", site.private]
    stranger = {"user": site.owner.pw_uid, "group": site.owner.pw_gid, "extra_groups": []}
    said = [subprocess.run(ask, input=HAM, capture_output=True, **who).stdout for who in ({}, stranger)]
    assert [b"hamwise: ham" in report for report in said] == [True, False]


def test_dovecots_lda_judges_for_its_user_too_once_the_port_is_open(start, folder, db):
    with Filter(db, user="ann") as anns:
        anns.learn(SPAM, "ham")
    with Site(folder, start, spamd=True).running() as site:
        for user, mailbox in (("ann", "INBOX"), ("bob", "Junk")):
            lda = ["/usr/lib/dovecot/dovecot-lda", "-c", folder / "dovecot.conf", "-d", user]
            subprocess.run(lda, input=b"X-Hamwise: unsure\n" + SPAM, check=True, timeout=60)
            with site.imap(user) as imap:
                assert arrived(imap, mailbox).endswith(SPAM)
