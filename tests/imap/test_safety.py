"""No mail is lost, doubled or altered, whatever happens in the middle of a pass."""

import re
import subprocess
from contextlib import suppress
from itertools import count

import pytest
from imapclient import DELETED, SEEN
from letters import ham, spam
from support import HAMWISE

from hamwise.accounts.errors import TemporaryError

every_server = pytest.mark.parametrize("home", ["modern", "without MOVE", "bare"], indirect=True)
copying_servers = pytest.mark.parametrize("home", ["without MOVE", "bare"], indirect=True)


def cut_before(home, words):
    home.relay.once_before(words, lambda: True)
    with pytest.raises(TemporaryError):
        home.run_pass()


@every_server
def test_only_harmless_commands_are_sent_and_deleted_mail_is_not_expunged(home):
    home.deliver(doomed := ham(), flags=[DELETED])
    home.deliver(doomed, to="Junk", flags=[DELETED])
    home.deliver(spam(), ham())
    home.run_pass()
    home.command("--undo")
    assert doomed in home.contents("INBOX", "DELETED")
    assert doomed in home.contents("Junk", "DELETED")
    harmless = re.compile(
        r"|CAPABILITY|(AUTHENTICATE|LOGIN|ID|LIST|STATUS|EXAMINE|SELECT|UID (SEARCH|FETCH|MOVE|COPY)) .*"
        r"|NAMESPACE|LOGOUT|UID STORE \d+ \+FLAGS.SILENT \((\\Deleted|hamwise-\w+-\w+)\)|UID EXPUNGE \d+"
    )
    assert [command for command in home.relay.commands if not harmless.fullmatch(command)] == []
    assert home.contents(criteria="SEEN") == home.old_ham


@pytest.mark.parametrize(
    ("home", "verbs"),
    [("modern", ["MOVE"]), ("without MOVE", ["COPY", "STORE", "EXPUNGE"]), ("bare", ["COPY", "STORE"])],
    indirect=["home"],
)
def test_one_command_of_each_announced_kind_moves_a_batch(home, verbs):
    home.deliver(*[spam() for _ in range(30)])
    home.relay.commands.clear()
    assert len(home.run_pass().moves) == 30
    used = [verb for verb in ("MOVE", "COPY", "STORE", "EXPUNGE") for _ in home.relay.sent(f"UID {verb}")]
    assert sorted(used) == sorted([*verbs, "STORE"])  # and one marks them
    assert len(home.relay.sent("BODY.PEEK[]")) == 1


@every_server
def test_a_pass_with_nothing_new_fetches_no_mail(home):
    home.deliver(spam(), ham())
    home.run_pass()
    home.relay.commands.clear()
    home.run_pass()
    assert home.relay.sent("EXAMINE")
    assert home.relay.sent("BODY") == []


@every_server
def test_a_pass_cut_before_any_command_is_finished_by_the_next(home):
    for step in count():
        home.deliver(junk := spam(), good := ham())
        home.relay.commands.clear()
        home.relay.before = lambda _, step=step: len(home.relay.commands) == step
        with suppress(TemporaryError):
            home.run_pass()
        finished = len(home.relay.commands) < step
        home.relay.before = lambda _: None
        home.run_pass()
        assert (home.contents("Junk").count(junk), home.contents().count(junk)) == (1, 0), step
        assert home.contents().count(good) == 1
        if finished:
            break
    assert step > 15
    assert home.lessons() == (22, 22)
    assert len(home.command("--log").splitlines()) == step + 1


@pytest.mark.parametrize("home", ["without MOVE"], indirect=True)
@pytest.mark.parametrize("words", ["hamwise-junked", "UID COPY", "(\\Deleted)", "UID EXPUNGE"])
def test_kill_9_in_the_middle_of_a_move(home, words):
    home.deliver(raw := spam())
    home.relay.once_before(words, lambda: (process.kill(), process.wait()))
    process = subprocess.Popen([HAMWISE, *home.arguments(), "--once"])
    assert process.wait(60) == -9
    home.run_pass()
    assert raw not in home.contents("INBOX", "ALL")
    assert (home.places(raw), home.lessons()) == (["Junk"], (22, 22))


@copying_servers
@pytest.mark.parametrize("folder", ["INBOX", "Junk"])
def test_a_half_move_is_finished_after_renumbering(home, folder):
    home.deliver(raw := spam(), ham())
    cut_before(home, "(\\Deleted)")
    home.renumber(folder)
    home.run_pass()
    assert (home.places(raw), len(home.contents()), home.lessons()) == (["Junk"], 23, (22, 22))


@copying_servers
def test_a_half_move_is_taken_back_if_the_owner_has_read_the_original(home):
    home.deliver(raw := spam())
    cut_before(home, "(\\Deleted)")
    home.flag(raw, SEEN)
    home.run_pass()
    home.run_pass()
    assert (home.places(raw), home.lessons()) == (["INBOX"], (22, 22))


@copying_servers
def test_the_original_is_not_removed_once_its_copy_has_gone(home):
    home.deliver(raw := spam())
    cut_before(home, "(\\Deleted)")
    home.purge(raw, "Junk")
    home.run_pass()
    assert len(home.places(raw)) == 1


@copying_servers
def test_a_copy_rescued_from_a_half_move_is_ham_and_single(home):
    home.deliver(raw := spam())
    cut_before(home, "(\\Deleted)")
    home.drag(raw, "Junk", "INBOX")
    home.run_pass()
    assert (home.places(raw), home.label_of(raw)) == (["INBOX"], "ham")


def test_a_rescue_is_seen_even_if_our_move_was_never_confirmed(home):
    home.deliver(raw := spam())
    home.relay.before = lambda _: home.relay.commands[-1].startswith("UID MOVE")
    with pytest.raises(TemporaryError):
        home.run_pass()
    home.relay.before = lambda _: None
    home.drag(raw, "Junk", "INBOX")
    home.run_pass()
    assert (home.places(raw), home.label_of(raw)) == (["INBOX"], "ham")


@pytest.mark.parametrize("home", ["bare"], indirect=True)
def test_our_leftover_is_no_lesson_and_the_owner_may_undelete_it(home):
    home.deliver(raw := spam())
    home.run_pass()
    for folder in ("INBOX", "Junk"):
        home.renumber(folder)
    home.run_pass()
    home.client.select_folder("INBOX")
    home.client.remove_flags(home.client.search("DELETED"), [DELETED])
    home.run_pass()
    assert (home.places(raw), home.lessons()) == (["INBOX", "Junk"], (22, 22))


def test_mail_that_is_read_while_it_is_judged_stays(home):
    home.deliver(read := spam(), unread := spam())
    home.relay.once_before("BODY.PEEK[]", lambda: home.flag(read, SEEN))
    home.run_pass()
    assert (home.places(read), home.places(unread)) == (["INBOX"], ["Junk"])


@pytest.mark.parametrize(
    ("home", "words"),
    [*(("modern", words) for words in ("HEADER.FIELDS", "BODY.PEEK[]", "SELECT", "UID MOVE")), ("bare", "UID COPY")],
    indirect=["home"],
)
def test_a_message_that_vanishes_costs_no_other(home, words):
    home.deliver(vanishing := spam(), other := spam())
    home.relay.once_before(words, lambda: home.purge(vanishing, "INBOX"))
    home.run_pass()
    assert (home.places(vanishing), home.places(other)) == ([], ["Junk"])


def test_a_lesson_waits_for_a_message_that_moves_on_before_it_is_fetched(home):
    raw = home.old_spam[0]
    home.drag(raw, "Junk", "INBOX")
    home.relay.once_before("BODY.PEEK[]", lambda: home.drag(raw, "INBOX", "Archive"))
    home.run_pass()
    home.run_pass()
    assert home.label_of(raw) == "ham"


def test_a_refused_move_is_reported_and_leaves_the_message(new_home):
    home = new_home("tight quota").fill()
    home.deliver(raw := spam())
    assert re.search("would not move mail from INBOX to Junk.*[Qq]uota", home.command("--once", expect=75))
    assert home.places(raw) == ["INBOX"]
    home.purge(home.old_ham[0], "INBOX")
    home.run_pass()
    assert home.places(raw) == ["Junk"]


def test_a_server_that_can_read_nothing_is_an_error_and_costs_no_lesson(new_home):
    home = new_home().fill()
    files = list((home.server.home / "mail" / home.login).glob("Maildir/.Junk/[cn][ue][rw]/*"))
    for file in files:
        file.chmod(0)
    with pytest.raises(TemporaryError, match="would not read mail in Junk"):
        home.run_pass()
    for file in files:
        file.chmod(0o600)
    home.run_pass()
    assert home.lessons() == (22, 22)


def test_broken_mail_stops_nothing(home):
    home.deliver(b"\r\n", b"\xff\xfe no header", b"Subject: \xe9\x1b[2J\r\n" + b"To: x\r\n" * 20_000, raw := spam())
    home.run_pass()
    assert home.places(raw) == ["Junk"]


@pytest.mark.parametrize("home", ["without MOVE"], indirect=True)
def test_runs_at_once_take_turns(home):
    home.deliver(*(mail := [spam() for _ in range(30)]))
    runs = [subprocess.Popen([HAMWISE, *home.arguments(), "--once"], stdout=subprocess.DEVNULL) for _ in range(3)]
    assert [run.wait(60) for run in runs] == [0, 0, 0]
    assert (home.contents("Junk"), home.contents()) == (home.old_spam + mail, home.old_ham)
    assert home.lessons() == (22, 22)
