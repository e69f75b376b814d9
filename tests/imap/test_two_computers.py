"""A second computer on the same account, and moving to a new one."""

import copy
import json
from dataclasses import replace

import pytest
from letters import ham, spam
from redis_servers import RedisServer
from support import hamwise

from hamwise import Filter
from hamwise.accounts.errors import TemporaryError
from hamwise.imap.sync.state import state_path


def another(home, name="other.db"):
    other = copy.copy(home)
    other.db = home.db.with_name(name)
    other.state_path = state_path(str(other.db), home.account, None)
    return other


def junked_by_the_first(home, other):
    """The other sees it in the inbox, and takes it for good mail."""
    home.deliver(raw := spam())
    other.run_pass(cutoffs={"spam_cutoff": 1, "ham_cutoff": 1}, sort_days=0)
    assert home.places(raw) == ["INBOX"]
    home.run_pass()
    assert home.places(raw) == ["Junk"]
    return raw


@pytest.mark.parametrize("home", ["modern", "bare"], indirect=True)
def test_the_first_ones_moves_teach_the_second_nothing_and_the_owners_teach_both(home):
    earlier, other = home.junked(), another(home)
    other.run_pass()
    raw = junked_by_the_first(home, other)
    for other.days_later in (0, 8):
        assert other.run_pass().corrections == []
    assert (other.label_of(earlier), other.label_of(raw)) == (None, None)
    for source, target, label in [("Junk", "INBOX", "ham"), ("INBOX", "Junk", "spam")]:
        home.drag(raw, source, target)
        assert [computer.run_pass().corrections for computer in (home, other)] == [[label]] * 2


def test_what_one_has_put_back_the_other_neither_learns_nor_junks(home):
    (other := another(home)).run_pass()
    seen = home.junked()
    other.run_pass()
    unseen = home.junked()
    home.command("--undo", "all")
    assert other.run_pass().corrections == []
    assert (home.places(seen), home.places(unseen)) == (["INBOX"], ["INBOX"])


@pytest.mark.parametrize("home", ["without MOVE"], indirect=True)
def test_two_that_judge_a_message_at_once_do_not_both_copy_it(home):
    (other := another(home)).run_pass()
    home.deliver(raw := spam())
    other.account = replace(home.account, port=home.server.port)

    def meanwhile():
        other.run_pass()

    home.relay.once_before("UID COPY", meanwhile)
    home.run_pass()
    assert (home.places(raw), other.heard.moves) == (["Junk"], [])


@pytest.mark.parametrize("answer", ["NO Keywords are not supported", "OK Done"], ids=["refused", "ignored"])
def test_without_keywords_the_second_stands_by_until_it_is_told_to_take_over(home, answer):
    home.relay.refuse(r"UID STORE .*hamwise", answer)
    (other := another(home)).run_pass()
    raw = junked_by_the_first(home, other)
    [claim] = [folder for folder in home.everything() if folder.startswith("hamwise-")]
    home.junked()
    with pytest.raises(TemporaryError, match=f"stands by.*{claim}"):
        other.run_pass()
    home.client.select_folder("INBOX")
    home.client.delete_folder(claim)
    other.junked()
    assert (other.heard.corrections, other.label_of(raw)) == ([], None)
    with pytest.raises(TemporaryError, match="stands by"):
        home.run_pass()


@pytest.mark.parametrize("by_way_of_redis", [False, pytest.param(True, marks=pytest.mark.outside)])
def test_a_copy_carries_the_state_and_the_log(home, tmp_path, by_way_of_redis):
    undone, left, new = home.junked(subject="Undone"), home.junked(), another(home, "new.db")
    if by_way_of_redis:
        with RedisServer(tmp_path / "redis") as server:
            hamwise("copy", home.db, server.url)
            said = hamwise("copy", server.url, new.db).stdout
    else:
        said = hamwise("copy", home.db, new.db).stdout
    assert b"1 IMAP account" in said
    later = home.junked()  # the old computer is not yet turned off
    assert json.loads(new.command("--log", "--json").splitlines()[0])["subject"] == "Undone"
    new.command("--undo", "1")
    new.deliver(ham())
    new.days_later = 8
    assert not any("First pass" in note for note in new.run_pass().notes)
    assert (home.places(undone), [new.label_of(raw) for raw in (undone, left, later)]) == (["INBOX"], [None] * 3)


def test_a_copy_that_is_refused_leaves_the_targets_state(home):
    home.junked()
    with Filter((other := another(home)).db) as model:
        model.learn(ham(), "ham")
    hamwise("copy", home.db, other.db, expect=1)
    assert not list(other.db.parent.glob("other.db.imap-*"))
