"""A message's whole way through the real Exim or OpenSMTPD, and Dovecot."""

import smtplib
from functools import partial

import pytest
from letters import HAM, SPAM
from server.mail_servers import exim, opensmtpd
from server.mail_site import Site, arrived, send

from hamwise import Filter

pytestmark = pytest.mark.slow

FORGED = b"x-hamwise: spam; forged\nX-HAMWISE-FOLDER: forged\nx-spam-flag: YES\n"
SERVERS = {
    "Exim": exim,
    "Exim on the HTTP port": partial(exim, address="127.0.0.1 {http_port} variant=rspamd"),
    "OpenSMTPD": opensmtpd,
}


@pytest.fixture(autouse=True)
def ann_trusts_the_spammer(db):
    with Filter(db, user="ann@example.org") as anns:
        anns.senders.trust(["winner@jackpot.example"])


@pytest.mark.parametrize("server", SERVERS)
def test_each_recipient_gets_their_own_verdict_and_no_forged_one(start, folder, server):
    site = Site(folder, start, "--reject-above", "0.9", server=SERVERS[server])
    with site.running(), site.smtp() as smtp, site.imap("ann") as ann, site.imap("bob") as bob:
        send(smtp, SPAM, "bob@example.org", "ann@example.org")
        assert b"X-Hamwise: ham" in arrived(ann, "INBOX") and b"X-Hamwise: spam" in arrived(bob, "Junk")
        send(smtp, FORGED + HAM, "bob@example.org")
        kept = arrived(bob, "INBOX")
        assert kept.endswith(HAM) and b"X-Hamwise: ham" in kept and b"forged" not in kept and b"YES" not in kept
        with pytest.raises(smtplib.SMTPDataError, match=r"550.*taken for spam"):
            send(smtp, SPAM, "bob@example.org")


@pytest.mark.parametrize("server", ["Exim", "OpenSMTPD"])
def test_the_stamps_are_right_before_dovecot_renews_them(start, folder, server):
    site = Site(folder, start, server=SERVERS[server])
    with site.running(), site.smtp() as smtp, site.imap("bob") as bob:
        (folder / "hamwise/file-spam.sieve").write_text("keep;")
        (folder / "hamwise/file-spam.svbin").unlink()
        send(smtp, FORGED + HAM, "bob@example.org")
        kept = arrived(bob, "INBOX")
        assert b"X-Hamwise: ham" in kept and b"forged" not in kept and b"YES" not in kept
        send(smtp, SPAM, "bob@example.org")
        assert b"X-Spam-Flag: YES" in arrived(bob, "INBOX", 2)


def test_exim_passes_own_mail_unjudged_and_all_mail_while_hamwise_is_away(start, folder):
    with Site(folder, start, server=exim).running() as site, site.imap("bob") as bob:
        with site.smtp() as smtp:
            smtp.login("cy", "secret")
            send(smtp, FORGED + SPAM, "bob@example.org", sender="cy@example.org")
            assert b"x-hamwise" not in arrived(bob, "INBOX").lower()
        site.daemon.stop()
        with site.smtp() as smtp:
            send(smtp, FORGED + SPAM, "bob@example.org")
            assert b"x-hamwise" not in arrived(bob, "INBOX", 2).lower()


def test_exims_plain_spamd_request_respects_each_recipient_too(start, folder):
    acl = "deny spam = hamwise-shared\n message = $spam_report"
    site = Site(folder, start, server=partial(exim, address="127.0.0.1 {port}", acl=acl), spamd=True)
    with site.running(), site.smtp() as smtp:
        send(smtp, SPAM, "bob@example.org", "ann@example.org")
        with pytest.raises(smtplib.SMTPDataError, match="hamwise: spam"):
            send(smtp, SPAM, "bob@example.org")
