"""A user's machine: an empty home, no keyring, and service managers that only take notes."""

import io
import json
import os
import subprocess
import sys
import tomllib
from contextlib import contextmanager
from pathlib import Path

import pexpect
from support import HAMWISE, eventually

_CONFINED = [sys.executable, "-P", str(Path(__file__).with_name("confined.py"))]
# A file named `refuse-WORD` makes it refuse each command that has the word.
_MANAGER = """#!/bin/sh
here=$(dirname "$0")
echo "$(basename "$0") $*" >> "$here/calls"
for word; do
    if [ -e "$here/refuse-$word" ]; then echo "no, not $word" >&2; exit 1; fi
done
"""


class Machine:
    def __init__(self, folder, outside):
        self.home, self.bin = folder / "home", folder / "bin"
        self.home.mkdir()
        self.bin.mkdir()
        for name in ("systemctl", "loginctl", "launchctl"):
            (self.bin / name).write_text(_MANAGER)
            (self.bin / name).chmod(0o755)
        self.environment = {
            "HOME": str(self.home),
            "PATH": f"{self.bin}:{os.defpath}",
            "LANG": "C.UTF-8",
            "TERM": "dumb",
            "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
            "SSL_CERT_FILE": outside.ca_file,
            "TEST_PLACES": json.dumps(outside.places),
        }
        self.settings_path = self.home / ".config/hamwise/config.toml"
        self.unit = self.home / ".config/systemd/user/hamwise-imap.service"

    def run(self, *arguments, expect=0, **variables):
        """As a script would. Returns all the output."""
        command = _CONFINED if arguments[0] == "setup" else [HAMWISE]
        done = subprocess.run(
            [*command, *map(str, arguments)],
            env=self.environment | variables,
            cwd=self.home,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=120,
        )
        assert "Traceback" not in done.stdout, done.stdout
        assert done.returncode == expect, done.stdout
        return done.stdout

    @contextmanager
    def terminal(self, *arguments, expect=0, **variables):
        """As a person would, through a pseudo-terminal."""
        words = [*_CONFINED[1:], *map(str, arguments)]
        terminal = Terminal(_CONFINED[0], words, env=self.environment | variables, encoding="utf-8", timeout=120)
        terminal.logfile_read = io.StringIO()
        try:
            yield terminal
            terminal.expect(pexpect.EOF)
            assert "Traceback" not in terminal.shown, terminal.shown
            assert terminal.wait() == expect, terminal.shown
        finally:
            print(terminal.shown)
            terminal.close(force=True)

    def files(self):
        return {path: path.read_bytes() for path in self.home.rglob("*") if path.is_file()}

    def holding(self, secret):
        return [path for path, content in self.files().items() if secret.encode() in content]

    def settings(self):
        return tomllib.loads(self.settings_path.read_text())

    def write_settings(self, text):
        self.settings_path.parent.mkdir(parents=True, exist_ok=True)
        self.settings_path.write_text(text)

    def calls(self):
        return (self.bin / "calls").read_text().splitlines() if (self.bin / "calls").exists() else []

    def refuse(self, word):
        (self.bin / f"refuse-{word}").touch()


class Terminal(pexpect.spawn):
    @property
    def shown(self):
        return self.logfile_read.getvalue()

    def wait_for(self, question):
        self.expect(question + r"[^\n]*[:\]] $")

    def press_control(self, key):
        """Once it waits, as for a person. Python does not see a signal in the instant before it begins to read."""
        eventually(lambda: Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()[0] == "S")
        self.sendcontrol(key)

    def answer(self, question, answer=""):
        self.wait_for(question)
        self.sendline(str(answer))

    def take_offers(self, answer=""):
        self.answer("Have a daily digest", answer)
        self.answer("Have the folder Blocked", answer)
