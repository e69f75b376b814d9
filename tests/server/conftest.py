import os
import shutil
import tempfile
from pathlib import Path

import pytest
from letters import train
from server.harness import Daemon
from support import unavailable


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    return train(tmp_path_factory.mktemp("trained") / "model.db")


@pytest.fixture
def db(trained, tmp_path):
    return shutil.copy(trained, tmp_path / "model.db")


@pytest.fixture
def start(db, tmp_path):
    """Starts daemons on a model that knows the letters."""
    daemons = []

    def start(*flags, settings="", db=db, **options):
        daemons.append(Daemon(tmp_path, db, *flags, settings=settings, **options))
        return daemons[-1]

    yield start
    for daemon in daemons:
        daemon.stop()


@pytest.fixture
def folder():
    if os.geteuid():
        unavailable("mail servers start only as root")
    # pytest's own folders are closed to the users that the servers switch to.
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o755)
        yield Path(name)
