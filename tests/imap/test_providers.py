"""What real providers answer, replayed by a relay in front of Dovecot."""

import ssl
from dataclasses import replace

import pytest
from imap.dovecot import PASSWORD
from letters import ham, spam

from hamwise.accounts.errors import TemporaryError
from hamwise.imap.client import login
from hamwise.imap.client.connection import Backoff
from hamwise.imap.client.errors import CertificateError, LaterError
from hamwise.imap.watch import with_retries

YAHOO = "NO [UNAVAILABLE] UID FETCH Server error - Please try again later"
MICROSOFT = "NO Request is throttled. Suggested Backoff Time: {} milliseconds"
GMAIL = "NO [ALERT] Account exceeded command or bandwidth limits. (Failure)"
BODY = r"BODY\.PEEK\[\]"


def test_a_refusal_of_any_one_command_costs_nothing(new_home):
    home = new_home().fill()
    home.run_pass()
    for step in range(3, 200):
        home.deliver(junk := spam())
        home.drag(dragged := home.old_ham[0], *(("INBOX", "Junk") if step % 2 else ("Junk", "INBOX")))
        home.relay.commands.clear()
        turns = iter(range(1000))
        home.relay.before = lambda _, step=step, turns=turns: next(turns) == step and MICROSOFT.format(1500)
        pauses = []
        for _ in range(2):  # only a refused move is left to the next try
            try:
                pauses += home.run_pass().pauses
                break
            except LaterError:
                pauses += home.heard.pauses
        assert (home.label_of(dragged), home.contents("Junk").count(junk)) == ("spam" if step % 2 else "ham", 1)
        if not pauses:
            break
        assert pauses == [1.5]
    assert step > 20


@pytest.mark.parametrize("answer", [YAHOO, MICROSOFT.format(299910), "NO Unknown trouble"])
@pytest.mark.parametrize("words", [BODY, "HEADER.FIELDS"])
def test_a_correction_outlasts_a_refused_fetch(home, answer, words):
    home.drag(raw := home.old_spam[0], "Junk", "INBOX")
    home.relay.refuse(words, answer)
    if "Unknown" in answer:
        assert "is passed over for now" in home.run_pass().warnings[0]
    else:
        with pytest.raises(LaterError):
            home.run_pass()
    home.relay.relent()
    assert (home.run_pass().corrections, home.places(raw)) == (["ham"], ["INBOX"])


@pytest.mark.parametrize("answer", [YAHOO, "NO Unknown trouble"])
@pytest.mark.parametrize("words", [BODY, "LIST-ID", "RECEIVED"])
def test_a_first_pass_that_is_refused_is_made_up_for(new_home, words, answer):
    home = new_home().fill()
    home.relay.refuse(words, answer)
    with pytest.raises(TemporaryError):
        home.run_pass()
    home.relay.relent()
    home.run_pass()
    assert home.lessons() == (22, 22)


def test_a_long_back_off_ends_one_pass_and_is_sat_out_by_a_watcher(new_home):
    home = new_home().fill()
    home.relay.refuse("LIST", MICROSOFT.format(299910))
    assert "299910 milliseconds" in home.command("--once", expect=75)
    home.relay.refuse("LIST", MICROSOFT.format(299910), times=2)
    backoff = Backoff(sleep=(pauses := []).append)
    assert with_retries(home.account, lambda: PASSWORD, lambda imap: imap.folders(), backoff, for_ever=True)
    assert pauses == [pytest.approx(299.91)] * 2


def test_a_refused_listing_of_the_inbox_does_not_make_a_delivery_look_dragged(home):
    home.deliver(new := spam())
    home.deliver(ham(), to="Junk")
    home.relay.refuse("HEADER.FIELDS", "NO Unknown trouble", times=2)
    home.run_pass()
    home.run_pass()
    assert (home.lessons(), home.places(new)) == ((22, 22), ["Junk"])


@pytest.mark.parametrize("answer", [GMAIL, YAHOO, MICROSOFT.format(500)])
def test_a_login_that_is_put_off_is_tried_again(new_home, answer):
    home = new_home()
    home.relay.refuse("LOGIN", answer, times=2)
    backoff = Backoff(warn=(warnings := []).append, sleep=lambda _: None)
    assert with_retries(home.account, lambda: PASSWORD, lambda imap: imap.folders(), backoff)
    assert len(warnings) == 2
    assert not any("password" in warning for warning in warnings)


def test_a_provider_that_takes_no_passwords_is_not_asked_for_an_app_password(new_home):
    home = new_home()
    home.relay.refuse("LOGIN", "NO Basic authentication is disabled.")
    said = home.command("--once", expect=1)
    assert "OAuth" in said
    assert "app password" not in said


def test_id_is_sent_before_any_folder_is_opened_and_may_be_refused(new_home):
    home = new_home().fill()
    home.relay.before = lambda command: "EXAMINE" in command and not home.relay.sent("ID (") and "NO Unsafe Login"
    home.run_pass()
    home.relay.refuse("^ID ", "BAD What?")
    home.run_pass()
    assert home.lessons() == (22, 22)


def test_a_folder_name_with_an_open_bracket_is_a_folder_like_any_other(new_home):
    home = new_home().fill()
    home.client.create_folder("Projects[old")
    home.deliver(ham(), to="Projects[old")
    home.run_pass()
    home.drag(home.old_spam[0], "Junk", "Projects[old")
    home.run_pass()
    assert home.lessons() == (21, 24)


@pytest.mark.parametrize("answer", ["NO [NOPERM] Permission denied", True], ids=["refusal", "hang-up"])
def test_a_folder_that_cannot_be_opened_stops_no_other_and_is_learned_when_it_can(new_home, answer):
    home = new_home().fill()
    home.deliver(ham(), to="Archive", days_ago=100)
    home.relay.refuse("Archive", answer)
    assert "Archive is passed over" in home.run_pass().warnings[0]
    assert home.lessons() == (22, 22)
    home.relay.relent()
    assert home.run_pass().lessons == {"Archive": 1}


@pytest.mark.parametrize("home", ["modern", "hangs up"], indirect=True)
def test_a_damaged_message_costs_no_other_and_is_sorted_once_it_is_mended(home):
    home.deliver(*(mail := [spam() for _ in range(5)]))
    (file := home.file_of(mail[1])).chmod(0)
    [warning] = home.run_pass().warnings
    assert "message 24 in INBOX is passed over" in warning
    assert home.contents("Junk")[22:] == [mail[0], *mail[2:]]
    next(file.parent.parent.glob(f"*/{file.name.partition(':')[0]}*")).chmod(0o600)
    assert len(home.run_pass().moves) == 1


@pytest.mark.parametrize("answer", [True, YAHOO], ids=["hang-up", "later"])
def test_one_message_that_fails_every_fetch_it_is_in_is_found_and_left_out(new_home, answer):
    home = new_home().fill()
    home.deliver(*(mail := [spam() for _ in range(9)]))
    home.relay.refuse(rf"FETCH (\d+,)*25(,\d+)* \({BODY}", answer)
    if answer is True:
        home.run_pass()
    else:
        with pytest.raises(LaterError):
            home.run_pass()
    assert home.contents(criteria="UNSEEN") == [mail[2]]


def test_a_plain_private_authority_is_trusted_even_where_python_is_strict(new_home, monkeypatch):
    usual = ssl.create_default_context

    def strict(**options):  # as from Python 3.13
        context = usual(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", strict)
    home = new_home("private authority")
    secure = replace(home.account, host="localhost", port=home.server.tls_port, no_tls=False)
    login.check_login(replace(secure, ca_file=str(home.server.authority)), PASSWORD)
    with pytest.raises(CertificateError, match="that --ca-file holds its authority"):
        login.check_login(replace(secure, ca_file=str(new_home().server.certificate)), PASSWORD)
