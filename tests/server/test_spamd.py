"""The daemon against the real spamc, and against Exim's request."""

import re
import subprocess

import pytest
from letters import FORGED, HAM, NEWSLETTER, SPAM
from server.harness import request
from support import hamwise, program

from hamwise import Filter, InputError
from hamwise.server.users import UserMap


@pytest.mark.outside
def test_each_verb_gives_what_spamc_prints(start):
    daemon = start()
    assert daemon.calls_spam(SPAM) and not daemon.calls_spam(HAM)
    assert daemon.spamc(SPAM, "-y").stdout == b"HAMWISE_SPAM"
    assert re.match(rb"-?[\d.]+/5.0\nhamwise: ham; probability=0\.\d+\n +-\d", daemon.spamc(HAM, "-R").stdout)
    assert b"hamwise: spam" in daemon.spamc(SPAM, "-r").stdout
    assert daemon.spamc(HAM, "-r", "-x").stdout == b""
    assert daemon.spamc(b"", "-K").stdout == b"SPAMD/1.5 0\n"
    assert daemon.spamc(SPAM, "-E").returncode == 1
    assert daemon.send(b"SKIP SPAMC/1.5\r\n\r\n") == b""
    assert len(re.findall("^spamd ", daemon.log, re.MULTILINE)) == 9
    assert not re.search("casino|lottery|jackpot|meeting|colleague", daemon.log)


@pytest.mark.outside
@pytest.mark.parametrize("flags", [(), ("--headers",)])
def test_stamping_replaces_forged_fields_and_changes_nothing_else(start, flags):
    daemon = start()
    for newline in (b"\n", b"\r\n"):
        stamped = daemon.spamc((FORGED + SPAM).replace(b"\n", newline), "-x", *flags).stdout
        verdict, flag, status, rest = stamped.split(newline, 3)
        assert verdict.startswith(b"X-Hamwise: spam; probability=") and flag == b"X-Spam-Flag: YES"
        assert re.fullmatch(rb"X-Spam-Status: Yes, score=[\d.]+ required=5.0 tests=HAMWISE_SPAM", status)
        assert rest == SPAM.replace(b"\n", newline)
    _, status, rest = daemon.spamc(b"X-Spam-Flag: YES\n" + HAM, *flags).stdout.split(b"\n", 2)
    assert status.startswith(b"X-Spam-Status: No, ") and b"yes" not in status.lower() and rest == HAM
    for odd in (b"\nno header\n\nbut two paragraphs\n", b"Subject: mixed\n\r\nfirst\n\nsecond\xff"):
        assert daemon.spamc(odd, "-x", *flags).stdout.split(b"\n", 2)[2] == odd


@pytest.mark.outside
def test_process_keeps_every_byte_value(start):
    # Not for --headers: there spamc copies the body itself, and stops at a NUL.
    message = HAM + bytes(range(256))
    assert start().spamc(message, "-x").stdout.split(b"\n", 2)[2] == message


def test_exim_gets_a_report_with_no_length_and_no_raw_mail_text(start, db):
    odd = SPAM.replace(b"Subject: ", "Subject: выигрыш \x1b[31m ".encode())
    with Filter(db) as spam_filter:
        spam_filter.learn(odd, "spam")
    envelope = b"From a@b.example Mon Mar  2 10:00:00 2026\nX-Envelope-From: <a@b.example>\nX-Envelope-To: ann\n"
    reply = start().send(request("REPORT", envelope + odd, "User: nobody", version="1.2"))
    assert re.fullmatch(rb"SPAMD/1.1 0 EX_OK\r\nSpam: True ; [\d.]+ / 5.0\r\n\r\n([ -~]+\n)+", reply)


@pytest.mark.outside
def test_tell_is_off_by_default(start, db):
    daemon = start()
    assert daemon.spamc(HAM, "-L", "spam", "-u", "ann").returncode == 74
    assert b"--allow-tell" in daemon.send(request("TELL", HAM, "Message-class: spam", "Set: local"))
    with Filter(db) as spam_filter:
        assert spam_filter.status().users == []


@pytest.mark.outside
def test_tell_teaches_one_user_and_can_be_taken_back(start):
    daemon = start("--allow-tell", settings='users = {"ann@example.org" = "ann"}')
    assert b"successfully" in daemon.spamc(HAM, "-L", "spam", "-u", "Ann").stdout
    assert b"already" in daemon.spamc(HAM, "-L", "spam", "-u", "ann").stdout
    assert daemon.calls_spam(HAM, "ANN+lists@example.org") and not daemon.calls_spam(HAM, "bob")
    assert b"successfully" in daemon.spamc(HAM, "-L", "forget", "-u", "ann").stdout
    assert b"already" in daemon.spamc(HAM, "-L", "forget", "-u", "ann").stdout
    assert not daemon.calls_spam(HAM, "ann")


@pytest.mark.outside
def test_the_shared_user_teaches_everybody(start):
    daemon = start("--allow-tell", settings='shared_user = "Site"')
    assert not daemon.calls_spam(NEWSLETTER, "bob")
    daemon.spamc(NEWSLETTER, "-L", "spam", "-u", "site")
    assert daemon.calls_spam(NEWSLETTER, "bob")


def test_a_bad_tell_teaches_nobody(start):
    daemon = start("--allow-tell")
    assert b" 67 " in daemon.send(request("TELL", HAM, "User: \x1b[2J", "Message-class: spam", "Set: local"))
    assert b" 76 " in daemon.send(request("TELL", HAM, "Message-class: eggs", "Set: local"))
    assert b" 76 " in daemon.send(request("TELL", HAM, "Message-class: spam", "Set: local", "Remove: local"))
    assert b"DidSet" not in daemon.send(request("TELL", HAM, "Message-class: spam", "Set: remote"))
    assert b"Spam: False" in daemon.send(request("CHECK", HAM, "User: \x1b[2J"))
    assert "\x1b" not in daemon.log


@pytest.mark.outside
def test_another_processes_lesson_needs_no_restart(start, db):
    daemon = start()
    assert not daemon.calls_spam(NEWSLETTER)
    hamwise("train", "--db", db, "--spam", "-", stdin=NEWSLETTER)
    assert daemon.calls_spam(NEWSLETTER)


@pytest.mark.outside
def test_a_unix_socket_serves_and_is_removed(start, tmp_path_factory):
    path = tmp_path_factory.mktemp("run") / "s"
    daemon = start("--spamd", str(path))
    assert subprocess.run([program("spamc"), "-U", path, "-c"], input=SPAM, capture_output=True).returncode == 1
    daemon.stop()
    assert not path.exists()


@pytest.mark.parametrize(
    ("name", "user"),
    [
        (None, None),
        ("Site", None),
        ("list@example.org", None),
        ("Boss@Example.org", "ann"),
        ("boss+x@example.org", "ann"),
        ("bob+x@example.org", "bob"),
        ("anyone@shop.example", "shop"),
        ("Eve+x@other.example", "eve@other.example"),
        ("../../etc/passwd", "../../etc/passwd"),
    ],
)
def test_addresses_lead_to_users(name, user):
    rules = {"boss@example.org": "Ann", "list@example.org": "site", "*@example.org": "*", "*@shop.example": "shop"}
    assert UserMap(rules, "site").user_of(name) == user


def test_an_unquoted_address_is_explained():
    with pytest.raises(InputError, match="quote both sides"):
        UserMap({"ann": {"smith": "ann"}})


@pytest.mark.parametrize("message", [b"", b" \r\n\r\n"])
def test_an_empty_message_is_no_lesson(start, db, message):
    reply = start("--allow-tell").send(request("TELL", message, "User: ann", "Message-class: spam", "Set: local"))
    with Filter(db) as shared:
        assert b"EX_DATAERR" in reply and shared.users() == []
