"""The digest and the Blocked folder, as `setup` offers them."""

import pytest
from imap.dovecot import PASSWORD
from letters import ham

SECRET = {"HAMWISE_IMAP_PASSWORD": PASSWORD}


def chosen(machine, owner):
    table = machine.settings()["imap"][owner.login]
    return table.get("digest"), table.get("blocked_folder")


def test_yes_takes_both_and_the_first_pass_makes_the_folder(machine, owner, waiting_spam):
    assert "move one of their messages to Blocked" in machine.run(*owner.setup, "--yes", **SECRET)
    assert chosen(machine, owner) == ("daily", "Blocked") and "Blocked" not in owner.everything()
    machine.run("imap", "--once")
    assert "Blocked" in owner.everything() and b"Subject: hamwise digest: 1 junked" in owner.contents()[-1]


def test_running_it_again_offers_them_to_an_account_that_lacks_them(machine, owner):
    with machine.terminal(*owner.setup, **SECRET) as terminal:
        terminal.take_offers("n")
        terminal.answer("Save this account")
    assert chosen(machine, owner) == (None, None)
    with machine.terminal("setup", owner.login) as terminal:
        terminal.answer("Which")
        terminal.take_offers()
        terminal.answer("Save this account")
    assert chosen(machine, owner) == ("daily", "Blocked")


def test_what_a_flag_has_decided_stays_decided(machine, owner):
    machine.run(*owner.setup, "--yes", **SECRET)
    machine.run("setup", owner.login, "--yes", "--digest", "weekly", "--blocked-folder", "")
    machine.run("setup", owner.login, "--yes")
    assert chosen(machine, owner) == ("weekly", "")


def test_no_digest_is_offered_without_the_journal(machine, owner):
    machine.write_settings("journal = false\n")
    machine.run(*owner.setup, "--yes", **SECRET)
    assert chosen(machine, owner) == (None, "Blocked")


@pytest.mark.parametrize(
    ("flags", "name"), [(None, "Blocked"), ([], "Blocked senders"), (["hamwise-blocked-3fa9c1"], "Blocked")]
)
def test_a_folder_that_holds_the_owners_own_mail_is_not_taken(machine, owner, flags, name):
    owner.client.create_folder("Blocked")
    if flags is not None:
        owner.deliver(ham(), to="Blocked", flags=flags)
    machine.run(*owner.setup, "--yes", **SECRET)
    assert chosen(machine, owner) == ("daily", name)
