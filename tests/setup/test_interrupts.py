"""A setup that is cut short leaves the account and its secret, or neither."""

import errno
import os
import signal

import pytest
from imap.dovecot import PASSWORD

from hamwise.accounts.account import Account
from hamwise.accounts.secrets import FileStore
from hamwise.setup.save import ENDING_SIGNALS, save_account
from hamwise.setup.settings_file import SettingsFile
from hamwise.setup.sign_in import SignIn

ACCOUNT = Account("imap.example.org", "ann@example.org")


@pytest.mark.slow
@pytest.mark.parametrize("number", ENDING_SIGNALS)
def test_any_signal_ends_it_as_ctrl_c_does(machine, owner, waiting_spam, number):
    with machine.terminal(*owner.setup, expect=130, HAMWISE_IMAP_PASSWORD=PASSWORD) as terminal:
        terminal.expect("First pass")
        terminal.kill(number)
    assert not machine.files()


@pytest.mark.parametrize("number", ENDING_SIGNALS)
def test_a_signal_between_the_two_files_comes_too_late(tmp_path, monkeypatch, number):
    path, secret, replace, stray = tmp_path / "config.toml", FileStore(ACCOUNT.name), os.replace, []

    def replace_and_signal(*names):
        replace(*names)
        stray.append(secret.path.exists() and not path.exists())  # as a power cut would leave it
        assert signal.getsignal(number) == signal.SIG_IGN
        signal.raise_signal(number)

    monkeypatch.setattr(os, "replace", replace_and_signal)
    save_account(SettingsFile(str(path)), "ann", SignIn(ACCOUNT, PASSWORD), "file")
    assert (stray, secret.load(), list(SettingsFile(str(path)).accounts())) == ([False, False], PASSWORD, ["ann"])


@pytest.mark.parametrize("before", [None, "# mine\n"])
@pytest.mark.parametrize("failing", [0, 1], ids=["settings", "secret"])
def test_a_full_disk_names_the_file_and_leaves_things_as_they_were(tmp_path, monkeypatch, before, failing):
    path, secret, turns = tmp_path / "config.toml", FileStore(ACCOUNT.name), iter(range(9))
    if before:
        path.write_text(before)

    def fsync(_):
        if next(turns) == failing:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(OSError, match="No space") as caught:
        save_account(SettingsFile(str(path)), "ann", SignIn(ACCOUNT, PASSWORD), "file")
    assert caught.value.filename == str((path, secret.path)[failing].resolve())
    assert [file.read_text() for file in tmp_path.iterdir()] == [before] * bool(before)
    assert not list(secret.path.parent.glob("*"))
