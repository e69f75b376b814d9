"""The long-running command, and how it reconnects."""

import signal
from dataclasses import replace

import pytest
from imap.dovecot import PASSWORD
from imap.watcher import watching
from letters import spam
from support import eventually

from hamwise.accounts.errors import TemporaryError
from hamwise.imap.client.connection import Backoff
from hamwise.imap.client.errors import LoginError
from hamwise.imap.watch import with_retries


def test_idle_announces_deliveries_and_drags_and_undo_works_meanwhile(home):
    with watching(home, [*home.arguments(), "--poll-seconds", "1500"]) as output:
        eventually(lambda: home.relay.sent("IDLE"))
        home.deliver(raw := spam())
        eventually(lambda: "Moved to Junk" in output.read_text())
        home.command("--undo")
        home.drag(home.old_spam[0], "Junk", "INBOX")
        eventually(lambda: "Learned as ham" in output.read_text())
    assert (home.places(raw), home.lessons()) == (["INBOX"], (21, 23))


def test_mail_that_comes_as_idle_begins_is_not_overlooked(home):
    home.relay.once_before("IDLE", lambda: home.deliver(spam()))
    with watching(home, [*home.arguments(), "--poll-seconds", "1500"]) as output:
        eventually(lambda: "Moved to Junk" in output.read_text())
    assert len(home.contents("Junk")) == 23


@pytest.mark.parametrize("home", ["without MOVE"], indirect=True)
def test_a_server_without_idle_is_polled(home):
    with watching(home, [*home.arguments(), "--poll-seconds", "0.2"], stop=signal.SIGINT) as output:
        home.deliver(raw := spam())
        eventually(lambda: "Moved to Junk" in output.read_text())
        home.drag(raw, "Junk", "Archive")
        eventually(lambda: home.label_of(raw) == "ham")
    assert not home.relay.sent("IDLE")


def test_a_dropped_connection_is_made_again_with_a_fresh_token(home, tmp_path):
    runs = tmp_path / "runs"
    arguments = [word.replace("--password-command", "--token-command") for word in home.arguments()]
    with watching(home, [*arguments, "--token-command", f"echo run >> {runs}; echo {PASSWORD}"]) as output:
        eventually(lambda: home.relay.sent("IDLE"))
        home.relay.drop()
        home.deliver(raw := spam())
        eventually(lambda: "Moved to Junk" in output.read_text())
    assert home.places(raw) == ["Junk"]
    assert len(home.relay.sent("AUTHENTICATE XOAUTH2")) == len(runs.read_text().split()) == 2
    assert "the connection was lost" in output.read_text()
    assert PASSWORD not in output.read_text()


def test_pauses_double_up_to_a_bound_and_a_rejected_login_ends_them(new_home):
    home = new_home()
    home.relay.before = lambda command: command.startswith("LIST")
    pauses = []
    with pytest.raises(LoginError):
        with_retries(
            home.account,
            lambda: PASSWORD if len(pauses) < 12 else "changed",
            lambda imap: imap.folders(),
            Backoff(sleep=pauses.append),
            for_ever=True,
        )
    assert pauses == [1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 600, 600]


def test_a_token_that_is_rejected_later_is_fetched_again(new_home):
    home = new_home()
    home.relay.once_before("LIST", lambda: True)
    tokens, pauses = iter([PASSWORD, "expired", PASSWORD]), []
    account = replace(home.account, token_command="unused")
    assert with_retries(account, tokens.__next__, lambda imap: imap.folders(), Backoff(sleep=pauses.append))
    assert pauses == [1, 2]


def test_a_watcher_outlasts_a_model_that_fails_for_a_while(home):
    with watching(home, home.arguments()) as output:
        eventually(lambda: home.relay.sent("IDLE"))
        intact = home.db.read_bytes()
        home.db.write_bytes(b"x" * len(intact))
        home.deliver(raw := spam())
        eventually(lambda: "connecting again" in output.read_text())
        home.db.write_bytes(intact)
        eventually(lambda: "Moved to Junk" in output.read_text())
    assert home.places(raw) == ["Junk"]


def test_a_single_pass_gives_up(new_home):
    home = new_home()
    home.relay.before = lambda command: command.startswith("LIST")
    pauses = []
    with pytest.raises(TemporaryError, match="lost"):
        with_retries(home.account, lambda: PASSWORD, lambda imap: imap.folders(), Backoff(sleep=pauses.append))
    assert pauses == [1, 2, 4]


def test_a_connection_lost_at_login_is_not_a_wrong_password(new_home):
    home = new_home()
    home.relay.before = lambda command: command.startswith("LOGIN")
    assert "try again later" in home.command("--once", expect=75)
