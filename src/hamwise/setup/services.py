"""The service that runs `hamwise imap`: a systemd user unit, or a launchd agent."""

import os
import plistlib
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Literal
from xml.parsers.expat import ExpatError

from hamwise.errors import HamwiseError
from hamwise.util.files import replace_file
from hamwise.util.paths import is_url, xdg_path

Condition = Literal["not installed", "running", "stopped", "not enabled", "command missing", "unknown"]

# A service has none of the shell's environment. These say where the model, the secrets, the authorities and the
# programs of a password command are.
_CARRIED = """PATH XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME HAMWISE_DB SSL_CERT_FILE SSL_CERT_DIR
    PYTHON_KEYRING_BACKEND GNUPGHOME PASSWORD_STORE_DIR""".split()
_SIGNATURE = "Written by hamwise setup, which will write it again."
_UNIT = """\
# {signature}
[Unit]
Description=Sort spam out of IMAP inboxes

[Service]
Type=exec
ExecStart={command}
{environment}Restart=on-failure
RestartSec=60
UMask=0077

[Install]
WantedBy=default.target
"""


class ServiceError(HamwiseError):
    """The service manager refused."""


class Service(ABC):
    path: Path
    log_command: str

    def __init__(self, settings: Path) -> None:
        """Each settings file has its own service, so that setting up one does not displace another."""
        self._settings = settings
        mark = "" if is_usual(settings) else f"-{sha256(bytes(settings.resolve())).hexdigest()[:8]}"
        self.name = f"hamwise-imap{mark}"

    def install(self) -> Path | None:
        """Write its file. If one made by hand was there, that is kept at the returned path."""
        kept = None
        if self.path.is_file() and _SIGNATURE.encode() not in self.path.read_bytes():
            kept = self.path.replace(f"{self.path}.before-setup")
        environment = {name: value for name in _CARRIED if (value := os.environ.get(name))}
        if (model := environment.get("HAMWISE_DB")) and not is_url(model):
            environment["HAMWISE_DB"] = os.path.abspath(os.path.expanduser(model))
        # With --stay a network that is late or shows a hotel's certificate is waited for, and a wrong password is
        # not repeated, which could lock the account.
        command = [*own_command(), "imap", "--config", str(self._settings), "--stay"]
        replace_file(self.path, self.describe(command, environment))
        return kept

    def remove(self) -> None:
        if self.reachable():
            self._stop()
        self.path.unlink(missing_ok=True)

    def condition(self) -> Condition:
        if not self.path.exists():
            return "not installed"
        if (program := self._program()) and not os.path.exists(program):
            return "command missing"
        return self._condition() if self.reachable() else "unknown"

    def outlast_logout(self) -> str:
        """Have it start with the machine, where that can be done. Says when it will start."""
        return "After a reboot it starts when you log in."

    @abstractmethod
    def describe(self, command: Sequence[str], environment: Mapping[str, str]) -> bytes: ...

    @abstractmethod
    def reachable(self) -> bool:
        """Whether the manager answers this user. In a container, or under su, it does not."""

    @abstractmethod
    def start(self) -> None:
        """Now, afresh, and from now on."""

    @abstractmethod
    def _stop(self) -> None: ...

    @abstractmethod
    def _condition(self) -> Condition: ...

    @abstractmethod
    def _program(self) -> str | None: ...


class Systemd(Service):
    def __init__(self, settings: Path) -> None:
        super().__init__(settings)
        self.path = Path(xdg_path("config", "systemd/user", f"{self.name}.service"))
        self.log_command = f"journalctl --user -u {self.name}"

    def describe(self, command: Sequence[str], environment: Mapping[str, str]) -> bytes:
        # $ is expanded in arguments, but not in the program's own path.
        words = [command[0], *(word.replace("$", "$$") for word in command[1:])]
        lines = "".join(f"Environment={_quoted(f'{name}={value}')}\n" for name, value in environment.items())
        return os.fsencode(_UNIT.format(signature=_SIGNATURE, command=" ".join(map(_quoted, words)), environment=lines))

    def reachable(self) -> bool:
        return _ask("systemctl", "--user", "show-environment") is not None

    def start(self) -> None:
        _order("systemctl", "--user", "daemon-reload")
        _order("systemctl", "--user", "enable", str(self.path))  # the manager may not share our XDG_CONFIG_HOME
        _order("systemctl", "--user", "restart", self.path.name)

    def outlast_logout(self) -> str:
        if _ask("loginctl", "--no-ask-password", "enable-linger") is None:
            return "It runs only while you are logged in. To start it at boot, run: sudo loginctl enable-linger $USER"
        return "It starts at boot, and keeps running when you log out."

    def remove(self) -> None:
        super().remove()
        (self.path.parent / "default.target.wants" / self.path.name).unlink(missing_ok=True)
        _ask("systemctl", "--user", "daemon-reload")

    def _stop(self) -> None:
        _order("systemctl", "--user", "disable", "--now", self.path.name)

    def _condition(self) -> Condition:
        if _ask("systemctl", "--user", "is-active", self.path.name) is None:
            return "stopped"
        return "not enabled" if _ask("systemctl", "--user", "is-enabled", self.path.name) is None else "running"

    def _program(self) -> str | None:
        found = re.search(r'^ExecStart=(?:"(/[^"\\%]*)"|(/[^\s\\%]*))\s', os.fsdecode(self.path.read_bytes()), re.M)
        return found and (found[1] or found[2])


class Launchd(Service):
    def __init__(self, settings: Path) -> None:
        super().__init__(settings)
        self.path = Path.home() / "Library/LaunchAgents" / f"{self.name}.plist"
        self._log = Path.home() / "Library/Logs" / f"{self.name}.log"
        self._domain = f"gui/{os.getuid()}"
        self._target = f"{self._domain}/{self.name}"
        self.log_command = f"tail {shlex.quote(str(self._log))}"

    def describe(self, command: Sequence[str], environment: Mapping[str, str]) -> bytes:
        agent = {
            "Label": self.name,
            "ProgramArguments": list(command),
            "EnvironmentVariables": dict(environment),
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "ThrottleInterval": 60,
            "Umask": 0o077,
            "StandardOutPath": str(self._log),
            "StandardErrorPath": str(self._log),
        }
        return plistlib.dumps(agent) + f"<!-- {_SIGNATURE} -->\n".encode()

    def reachable(self) -> bool:
        return _ask("launchctl", "print", self._domain) is not None

    def start(self) -> None:
        self._log.parent.mkdir(parents=True, exist_ok=True)
        self._log.touch(0o600)  # it names senders and subjects
        self._stop()
        _order("launchctl", "enable", self._target)
        _order("launchctl", "bootstrap", self._domain, str(self.path))

    def _stop(self) -> None:
        if _ask("launchctl", "print", self._target) is not None:
            _order("launchctl", "bootout", self._target)
        # bootout can return before the job has gone, and bootstrap would then fail.
        deadline = time.monotonic() + 30
        while _ask("launchctl", "print", self._target) is not None and time.monotonic() < deadline:
            time.sleep(0.2)

    def _condition(self) -> Condition:
        return "running" if "state = running" in (_ask("launchctl", "print", self._target) or "") else "stopped"

    def _program(self) -> str | None:
        with suppress(ValueError, LookupError, ExpatError):
            return str(plistlib.loads(self.path.read_bytes())["ProgramArguments"][0])
        return None


def find_service(settings: Path) -> Service | None:
    """None on a machine with neither manager."""
    if sys.platform == "darwin":
        return Launchd(settings)
    return Systemd(settings) if shutil.which("systemctl") else None


def own_command() -> list[str]:
    """What runs this very installation, whatever the PATH."""
    script = Path(sysconfig.get_path("scripts"), "hamwise")
    return [str(script)] if os.access(script, os.X_OK) else [sys.executable, "-P", "-m", "hamwise"]


def is_usual(settings: Path) -> bool:
    """Whether commands read these settings without being told to."""
    return settings.resolve() == Path(xdg_path("config", "hamwise/config.toml")).resolve()


def _quoted(word: str) -> str:
    """As systemd.syntax(7) and systemd.unit(5) have it."""
    word = re.sub(r'[\\"\x00-\x1f]', lambda found: f"\\x{ord(found[0]):02x}", word).replace("%", "%%")
    return word if re.fullmatch(r"[\w@/.:=+-]+", word) else f'"{word}"'


def _order(*command: str) -> str:
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", timeout=120)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise ServiceError(f"{command[0]} cannot be run: {error}") from error
    if done.returncode:
        raise ServiceError(f"{shlex.join(command)} failed: {done.stderr.strip() or f'status {done.returncode}'}")
    return done.stdout


def _ask(*command: str) -> str | None:
    """The output, or None for a no."""
    try:
        return _order(*command)
    except ServiceError:
        return None
