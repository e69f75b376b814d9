"""Helpers shared by the tests."""

import contextlib
import os
import shutil
import socket
import subprocess
import sysconfig
import threading
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
HAMWISE = str(Path(sysconfig.get_path("scripts"), "hamwise"))


def hamwise(*arguments, stdin=b"", expect=0, env=None):
    """Run the real command and check its exit code. Output is bytes."""
    done = subprocess.run(
        [HAMWISE, *map(str, arguments)], input=stdin, capture_output=True, timeout=120, env=os.environ | (env or {})
    )
    assert b"Traceback" not in done.stderr, done.stderr.decode()
    assert done.returncode == expect, done.stderr.decode()
    return done


def unavailable(reason):
    """Skip a test that this machine cannot run, except under CI, where that is a failure."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def program(name):
    """The path of a real program that a test needs."""
    path = f"{os.environ['PATH']}:/usr/sbin:{ROOT}/.venv/bin"
    return shutil.which(name, path=path) or unavailable(f"{name} is not installed")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextlib.contextmanager
def serving(server):
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    try:
        yield server.server_address[1]
    finally:
        server.shutdown()
        server.server_close()


def eventually(condition, *, ignoring=()):
    """Wait for something that another process will bring about. The limit only keeps a failure from hanging."""
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        with contextlib.suppress(ignoring):
            if outcome := condition():
                return outcome
        time.sleep(0.02)
    return condition() or pytest.fail("it never happened")
