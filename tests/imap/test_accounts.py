"""One process and several accounts."""

from pathlib import Path

import pytest
from imap.dovecot import PASSWORD
from imap.watcher import watching
from letters import spam
from support import eventually, free_port, hamwise

from hamwise.imap.locks import is_watched


@pytest.fixture
def family(new_home, tmp_path):
    """Two accounts that work, one whose password is wrong and one whose server is away, with one model."""
    wrong, first, second = homes = [new_home(), new_home().fill(), new_home().fill()]
    tables = [("away", "nobody", free_port(), PASSWORD), ("wrong", wrong.login, wrong.relay.port, "wrong-guess")]
    tables += [(name, home.login, home.relay.port, PASSWORD) for name, home in (("first", first), ("second", second))]
    (settings := tmp_path / "config.toml").write_text(
        "[imap]\nhost = '127.0.0.1'\nno_tls = true\n"
        + "".join(
            "[imap.{}]\nlogin = '{}'\nport = {}\npassword_command = 'echo {}'\n".format(*table) for table in tables
        )
    )
    return *homes, ["imap", "--config", str(settings), "--db", str(first.db)]


def test_all_are_watched_and_one_that_fails_stops_no_other(family):
    wrong, first, second, command = family
    with watching(first, command) as output:
        for home in (first, second):
            home.deliver(spam())
            eventually(lambda home=home: f"{home.account.name}: Moved to Junk" in output.read_text())
        eventually(lambda: "connecting again" in output.read_text())
        assert is_watched(first.state_path)
    assert f"{wrong.account.name}: 127.0.0.1 refused" in output.read_text()
    assert (len(wrong.relay.sent("LOGIN")), first.lessons()) == (1, (44, 44))


def test_one_pass_covers_all_unless_one_is_named(family):
    _, first, second, command = family
    assert b"Learned 22 spam" in hamwise(*command, "--once", "--account", "second").stdout
    assert not first.relay.commands
    first.deliver(spam("One"))
    second.deliver(spam("Two"))
    assert hamwise(*command, "--once", expect=1).stdout.count(b"1 moved") == 2
    assert [line.split()[-1] for line in hamwise(*command, "--log").stdout.splitlines()] == [b"One", b"Two"]
    assert b"--account" in hamwise(*command, "--undo", expect=1).stderr


def test_a_wrong_setting_is_named_and_stops_only_its_account(family):
    _, first, _, command = family
    settings = Path(command[2])
    settings.write_text(settings.read_text().replace("[imap.second]", "[imap.second]\nsort_days = -1"))
    assert b"[imap.second] in the settings file: sort_days is -1" in hamwise(*command, "--once", expect=1).stderr
    assert first.lessons() == (22, 22)


def test_a_service_outlasts_a_model_that_is_not_there_at_its_start(new_home):
    home = new_home().fill()
    with watching(
        home, [*home.arguments(), "--stay", "--db", f"redis://127.0.0.1:{free_port()}"], until="again in 2 s"
    ):
        assert len(home.relay.sent("LOGIN")) > 1


def test_a_service_stays_without_repeating_a_wrong_password(family):
    wrong, first, _, command = family
    with watching(first, [*command, "--account", "wrong", "--stay"], until="no account is being watched"):
        assert len(wrong.relay.sent("LOGIN")) == 1


def test_one_password_in_the_environment_does_not_go_to_two_servers(new_home, tmp_path):
    home = new_home()
    (settings := tmp_path / "config.toml").write_text(
        f"[imap]\nlogin = '{home.login}'\nport = {home.relay.port}\nno_tls = true\n"
        "[imap.one]\nhost = '127.0.0.1'\n[imap.two]\nhost = 'localhost'\n"
    )
    done = hamwise("imap", "--config", settings, "--once", expect=1, env={"HAMWISE_IMAP_PASSWORD": PASSWORD})
    assert b"several servers" in done.stderr
    assert not home.relay.commands
