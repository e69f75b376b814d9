"""With the model on a Redis server."""

import os
import socket
import subprocess
from pathlib import Path

import pytest
from letters import spam
from support import eventually, free_port, program

from hamwise import Filter


@pytest.fixture
def url(tmp_path):
    port = free_port()
    options = ["--bind", "127.0.0.1", "--port", str(port), "--save", "", "--dir", tmp_path]
    server = subprocess.Popen([program("redis-server"), *options], stdout=subprocess.DEVNULL)

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        eventually(listens)
        yield f"redis://127.0.0.1:{port}/0"
    finally:
        server.kill()
        server.wait()


def test_dry_runs_spare_the_model_and_a_real_run_keeps_its_state_in_the_state_folder(new_home, url):
    home = new_home().fill()
    home.deliver(raw := spam())
    states = Path(os.environ["XDG_STATE_HOME"])
    assert "1 would be moved" in home.command("--dry-run", "--db", url)
    assert not states.exists()
    assert "Learned 22 spam and 22 ham" in home.command("--once", "--db", url)
    assert "Junk" in home.command("--log", "--db", url)
    assert list(states.glob("hamwise/imap-*"))
    home.drag(raw, "Junk", "INBOX")
    assert "Would learn as ham" in home.command("--dry-run", "--db", url)
    with Filter(url) as model:
        assert model.label_of(raw) is None
