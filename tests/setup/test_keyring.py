"""With GNOME's keyring, on a message bus of its own."""

import subprocess
from contextlib import contextmanager

import pytest
from imap.dovecot import PASSWORD
from support import eventually, program

from hamwise.accounts.errors import TemporaryError
from hamwise.accounts.secrets import KeyringStore

# It can start no service, and so no prompt.
_BUS = """<busconfig><type>session</type><listen>unix:dir=/tmp</listen>
<policy context="default"><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>
"""


@contextmanager
def running(command, environment):
    with subprocess.Popen(
        command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def logged_in(machine, *, unlocked=True):
    daemon = [program("gnome-keyring-daemon"), "--foreground", "--components=secrets", *["--unlock"] * unlocked]
    owned = "--dest=org.freedesktop.DBus / org.freedesktop.DBus.GetNameOwner string:org.freedesktop.secrets"
    with running(daemon, machine.environment) as process:
        process.stdin.write("the owner's login password")
        process.stdin.close()
        ask = [program("dbus-send"), "--print-reply", *owned.split()]
        eventually(lambda: subprocess.run(ask, env=machine.environment, capture_output=True).returncode == 0)
        yield


@pytest.fixture
def desktop(machine):
    (machine.bin / "bus.conf").write_text(_BUS)
    bus = [program("dbus-daemon"), f"--config-file={machine.bin}/bus.conf", "--print-address"]
    program("gnome-keyring-daemon")
    with running(bus, machine.environment) as process:
        machine.environment["DBUS_SESSION_BUS_ADDRESS"] = process.stdout.readline().strip()
        del machine.environment["PYTHON_KEYRING_BACKEND"]
        yield machine


def test_the_keyring_holds_the_password_across_a_reboot_and_a_locked_one_is_waited_for(desktop, owner):
    with logged_in(desktop):
        output = desktop.run(*owner.setup, "--yes", HAMWISE_IMAP_PASSWORD=PASSWORD)
    assert "password is in the system's keyring" in output and "when you log in" in output
    assert not desktop.holding(PASSWORD) and not any("linger" in call for call in desktop.calls())
    assert "keyring is locked or absent" in desktop.run("imap", "--once", expect=75)
    with logged_in(desktop, unlocked=False):
        assert "keyring is locked or absent" in desktop.run("imap", "--once", expect=75)
    with logged_in(desktop):
        desktop.run("imap", "--once")
        in_keyring = desktop.settings_path.read_text()
        desktop.run("setup", owner.login, "--secrets", "file", "--yes")
        assert len(desktop.holding(PASSWORD)) == 1
        desktop.run("imap", "--once")
        desktop.write_settings(in_keyring)
        assert "no secret" in desktop.run("imap", "--once", expect=1)


def test_a_keyring_that_starts_after_the_watcher_is_found(desktop, monkeypatch):
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", desktop.environment["DBUS_SESSION_BUS_ADDRESS"])
    monkeypatch.delenv("PYTHON_KEYRING_BACKEND", raising=False)
    store = KeyringStore("ada@club.test")
    with pytest.raises(TemporaryError):
        store.load()
    with logged_in(desktop):
        store.save("hush")
        assert store.load() == "hush"


def test_a_disabled_keyring_is_no_keyring(machine, owner):
    disabled = {"PYTHON_KEYRING_BACKEND": "keyring.backends.null.Keyring", "HAMWISE_IMAP_PASSWORD": PASSWORD}
    assert "no keyring" in machine.run(*owner.setup, "--yes", **disabled)
    machine.run("imap", "--once")
