"""Servers that leave something out, or get it wrong. The story has each big provider's ways; these are worse."""

import re
from dataclasses import replace

import pytest
from imap.dovecot import PASSWORD
from imap.profiles import Answer, NetEase, Profile, Replay, apple_note, stand_in, sync_log
from imapclient import ANSWERED, FLAGGED
from letters import ham, spam

from hamwise.accounts.errors import TemporaryError
from hamwise.imap.client.connection import Backoff
from hamwise.imap.client.errors import UnclearLoginError
from hamwise.imap.client.login import connect
from hamwise.imap.watch import with_retries

NOTHING = Answer("* SEARCH\r\nTAG OK Done")


def asking(ask=lambda command: command, tell=lambda line: line):
    return type("Odd", (Profile,), {"ask": staticmethod(ask), "tell": staticmethod(tell)})


def searching(words, answer):
    return asking(lambda command: answer if "SEARCH" in command and re.search(words, command) else command)


@pytest.fixture
def behind(new_home):
    def home_behind(profile):
        home = new_home().fill()
        home.relay.close()
        home.relay = Replay(home.server.port, profile)
        home.account = replace(home.account, port=home.relay.port)
        return home

    return home_behind


@pytest.mark.parametrize(
    "profile",
    [
        pytest.param(asking(lambda command: re.sub("SEARCH .*", "SEARCH ALL", command)), id="ignores every key"),
        pytest.param(searching("", Answer("TAG BAD Unknown command")), id="refuses every search"),
        pytest.param(searching("", NOTHING), id="finds nothing"),
        pytest.param(searching("FLAGGED|SINCE", NOTHING), id="finds nothing by some keys"),
        pytest.param(asking(tell=lambda line: re.sub(r"UIDNEXT \d+", "UIDNEXT 1", line)), id="wrong UIDNEXT"),
    ],
)
def test_fetch_decides(behind, profile):
    home = behind(profile)
    home.deliver(plain := spam())
    for flag in (FLAGGED, ANSWERED):
        home.deliver(spam(), flags=[flag])
    home.deliver(spam(), days_ago=30)
    assert (len(home.run_pass().moves), home.places(plain), home.lessons()) == (1, ["Junk"], (22, 22))
    home.drag(plain, "Junk", "INBOX")
    assert home.run_pass().corrections == ["ham"]


def test_without_uidnext_an_emptied_folder_is_followed_all_the_same(behind):
    home = behind(NetEase)
    home.run_pass()
    for raw in home.old_spam:
        home.purge(raw, "Junk")
    home.run_pass()
    home.deliver(spam(), to="Junk")
    home.junked()


@pytest.mark.parametrize("folder", ["INBOX", "Junk", "Bills"])
def test_a_folder_that_shows_none_of_its_mail_is_an_error_that_names_the_server(behind, folder):
    class Blind(Profile):
        blind = False

        def ask(self, command):
            if command.startswith(("EXAMINE", "SELECT")):
                self.blind = folder in command
            return NOTHING if self.blind and re.match("UID (SEARCH|FETCH)", command) else command

    home = behind(Blind)
    for name in ("Allotment", "Bills", "Work"):
        home.client.create_folder(name)
        home.deliver(*(ham() for _ in range(22)), to=name, days_ago=20)
    with pytest.raises(TemporaryError, match=f"127.0.0.1 says that {folder} holds 22 messages, but shows none"):
        home.run_pass()
    said = home.command("--check", expect=1)
    assert "fails    Listing" in said and "Bills" not in said


def test_what_is_not_mail_is_no_lesson_now_or_later_and_takes_no_lessons_place(new_home):
    home = new_home().fill()
    for name, item in (("Agenda", stand_in), ("Problèmes", sync_log), ("Notizen", apple_note)):
        home.client.create_folder(name)
        home.deliver(*map(item, range(30)), to=name, read=True, days_ago=20)
    home.deliver(to_self := ham(sender="owner@example.org"), to="Archive", days_ago=20)
    assert home.run_pass(learn_limit=23).lessons == {"INBOX": 22, "Junk": 22, "Archive": 1}
    home.deliver(stand_in(99), to="Agenda", read=True)
    home.run_pass()
    home.days_later = 30
    home.run_pass()
    assert (home.lessons(), home.label_of(to_self)) == ((22, 23), "ham")


def test_news_before_the_plus_of_idle_ends_the_wait(behind):
    home = behind(asking(tell=lambda line: "* 22 EXISTS\r\n" * line.startswith("+ idling") + line))
    with connect(home.account, lambda: PASSWORD) as imap:
        imap.open("INBOX")
        imap.wait(1500)
        assert imap.idles and len(imap.search(["ALL"])) == 22


def test_news_that_comes_in_two_packets_does_not_break_the_connection(behind):
    def tell(line):
        return "ISTS\r\n" * ("Idle completed" in line) + line + "* 22 EX" * line.startswith("+ idling")

    with connect(behind(asking(tell=tell)).account, lambda: PASSWORD) as imap:
        imap.open("INBOX")
        imap.wait(1500)
        assert imap.idles and len(imap.search(["ALL"])) == 22


@pytest.mark.parametrize(
    ("words", "answer"),
    [
        ("LOGIN", "NO no such user"),
        ("LOGIN", "NO too many login attempts"),
        ("LIST", "BAD User is authenticated but not connected."),
    ],
)
def test_a_service_outlasts_a_refusal_that_may_pass(new_home, words, answer):
    home, pauses = new_home(), []
    home.relay.refuse(words, answer, times=4)
    backoff = Backoff(sleep=pauses.append)
    assert with_retries(
        home.account, lambda: PASSWORD, lambda imap: imap.folders(), backoff, for_ever=True, proven=True
    )
    assert len(pauses) == 4 and pauses == sorted(set(pauses))


def test_a_single_pass_sends_protons_bridge_a_wrong_password_once(new_home):
    home = new_home()
    home.relay.refuse("LOGIN", "NO no such user", times=1)
    with pytest.raises(UnclearLoginError, match="password"):
        with_retries(home.account, lambda: PASSWORD, lambda imap: imap.folders(), Backoff(sleep=lambda _: None))
