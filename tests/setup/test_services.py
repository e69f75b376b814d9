"""The service. No manager runs it: systemd checks the unit, and the tests run what it says."""

import json
import os
import plistlib
import shlex
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from imap.dovecot import PASSWORD
from support import HAMWISE, ROOT, eventually, program

from hamwise.setup.services import Launchd, Systemd

KNOWING = {"HAMWISE_IMAP_PASSWORD": PASSWORD}


@contextmanager
def booted(machine):
    """What the unit says, with no more of an environment than systemd gives."""
    entries = [line.partition("=")[::2] for line in machine.unit.read_text().splitlines()]
    environment = dict(shlex.split(value)[0].split("=", 1) for key, value in entries if key == "Environment")
    command = shlex.split(dict(entries)["ExecStart"])
    with subprocess.Popen(command, env=environment | {"HOME": str(machine.home)}, stdin=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.terminate()


def services(machine):
    return json.loads(machine.run("status", "--json"))["services"]


def test_the_unit_runs_the_real_command_without_the_shells_environment(machine, owner, waiting_spam):
    machine.environment["XDG_DATA_HOME"] = str(machine.home / "my data")
    assert "starts at boot" in machine.run(*owner.setup, "--yes", **KNOWING)
    assert machine.calls()[1:] == [
        "systemctl --user daemon-reload",
        f"systemctl --user enable {machine.unit}",
        "systemctl --user restart hamwise-imap.service",
        "loginctl --no-ask-password enable-linger",
    ]
    verified = subprocess.run([program("systemd-analyze"), "verify", "--man=no", machine.unit], capture_output=True)
    assert (verified.returncode, verified.stderr) == (0, b"")
    assert f"ExecStart={HAMWISE} imap" in machine.unit.read_text() and PASSWORD not in machine.unit.read_text()
    with booted(machine):
        eventually(lambda: waiting_spam in owner.contents("Junk"))


def test_a_lone_account_outlasts_a_wrong_certificate_at_boot_and_status_tells(machine, owner, outside):
    trusted = shutil.copy(outside.ca_file, machine.home / "trusted.pem")
    machine.run(*owner.setup, "--yes", SSL_CERT_FILE=str(trusted), **KNOWING)
    machine.run("imap", "--once")
    trusted.write_text("")
    with booted(machine):
        eventually(lambda: "cannot be trusted" in services(machine)[0]["advice"])
        assert "NOT watched" in machine.run("status")
        shutil.copy(outside.ca_file, trusted)
        eventually(lambda: services(machine)[0]["watched"])


def test_systemd_enables_the_unit_though_it_looks_in_another_folder(machine, owner):
    machine.run(*owner.setup, "--yes", XDG_CONFIG_HOME=str(machine.home / "elsewhere"), **KNOWING)
    [enabling] = [call.split()[1:] for call in machine.calls() if "--user enable" in call]
    subprocess.run([program("systemctl"), *enabling], env={"HOME": machine.home, "SYSTEMD_OFFLINE": "1"}, check=True)
    assert (machine.unit.parent / "default.target.wants" / machine.unit.name).is_file()


def test_status_checks_each_account_and_one_that_fails_stops_no_other(machine, new_owner):
    good, bad = new_owner(), new_owner()
    for owner in (good, bad):
        machine.run(*owner.setup, "--yes", **KNOWING)
    next(path for path in machine.holding(PASSWORD) if bad.login in path.name).write_text("since changed")
    with booted(machine):
        eventually(lambda: [account["watched"] for account in services(machine)] == [True, False])
        watched, given_up = services(machine)
        assert (watched["service"], watched["advice"]) == ("running", "")
        assert f"hamwise setup {bad.login}" in given_up["advice"] and given_up["advice"] in machine.run("status")
    for word, condition in (("is-enabled", "not enabled"), ("is-active", "stopped"), ("--user", "unknown")):
        machine.refuse(word)
        assert [(account["watched"], account["service"]) for account in services(machine)] == [(False, condition)] * 2
    machine.unit.write_text(machine.unit.read_text().replace(HAMWISE, "/gone/hamwise"))
    assert services(machine)[0]["service"] == "command missing"
    machine.unit.unlink()
    assert services(machine)[0]["service"] == "not installed"


def test_it_says_when_the_service_did_not_start_or_will_not_at_boot(machine, owner):
    machine.refuse("enable-linger")
    assert "sudo loginctl enable-linger" in machine.run(*owner.setup, "--yes", **KNOWING)
    machine.refuse("restart")
    assert "no, not restart" in machine.run(*owner.setup, "--yes", expect=1)
    machine.refuse("--user")
    assert "NOT started" in machine.run(*owner.setup, "--yes")
    assert "neither systemd nor launchd" in machine.run(*owner.setup, "--yes", PATH=str(machine.home))


def test_a_unit_made_by_hand_is_kept_and_other_settings_get_another(machine, owner):
    machine.unit.parent.mkdir(parents=True)
    machine.unit.write_text("# my own")
    for flags in ((), (), ("--config", "other.toml")):
        machine.run(*owner.setup, "--yes", *flags, **KNOWING)
    assert machine.unit.with_suffix(".service.before-setup").read_text() == "# my own"
    assert len(list(machine.unit.parent.glob("*.service"))) == 2
    machine.run("setup", "--remove", "--yes", "--config", "other.toml")
    assert list(machine.unit.parent.glob("*.service")) == [machine.unit]


@pytest.mark.outside
def test_systemd_reads_awkward_paths_as_they_were_meant(tmp_path):
    (command := tmp_path / "é 100% $HOME/hamwise").parent.mkdir()
    command.symlink_to(HAMWISE)
    awkward = 'a "b" \\ %h\nc'
    unit = tmp_path / "awkward.service"
    unit.write_bytes(Systemd(tmp_path).describe([str(command), "imap"], {"ODD": awkward}))
    verify = [program("systemd-analyze"), "verify", "--man=no", unit]
    assert subprocess.run(verify, capture_output=True, check=True).stderr == b""
    dump = subprocess.run(verify, capture_output=True, text=True, env=os.environ | {"SYSTEMD_LOG_LEVEL": "debug"})
    assert f"Environment: ODD={awkward}\n" in dump.stdout


def test_the_unit_in_contrib_is_the_one_that_setup_writes(tmp_path):
    written = Systemd(tmp_path).describe(["COMMAND", "imap", "--stay"], {}).decode().partition("[Unit]")[2]
    example = (ROOT / "contrib/systemd/hamwise-imap.service").read_text()
    assert example.endswith(written.replace("COMMAND", "%h/.local/bin/hamwise"))


def test_a_launchd_agent_is_written_loaded_and_removed(machine, monkeypatch):
    for name in ("HOME", "PATH"):
        monkeypatch.setenv(name, machine.environment[name])
    agent, domain = Launchd(machine.settings_path), f"gui/{os.getuid()}"
    (machine.bin / "launchctl").write_text(f"""#!/bin/sh
        cd {machine.bin}; echo "$*" >> calls
        case "$1 $2" in bootstrap*) touch loaded;; bootout*) rm loaded;;
        "print {domain}/"*) test -e loaded && echo "state = running";; esac""")
    for _ in range(2):
        assert agent.install() is None
        agent.start()
    assert agent.path.parent == machine.home / "Library/LaunchAgents" and agent.condition() == "running"
    described = plistlib.loads(agent.path.read_bytes())
    assert described["ProgramArguments"] == [HAMWISE, "imap", "--config", str(machine.settings_path), "--stay"]
    assert described["RunAtLoad"] and described["Label"] == agent.path.stem
    agent.remove()
    orders = [call.split()[0] for call in machine.calls() if call.startswith("boot")]
    assert orders == ["bootstrap", "bootout"] * 2 and agent.condition() == "not installed"
