import os
import signal

import letters
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")

# A run in the background inherits an ignored SIGINT, and would pass that on to the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


_MARKERS_BY_FIXTURE = {
    "new_home": "dovecot",
    "running_outside": "dovecot",
    "shared_redis": "redis",
    "chromium": "browser",
}
_PROGRAMS = ("dovecot", "redis", "browser", "postfix")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A test has the markers that its fixtures and parameters imply, beside its own."""
    for item in items:
        for fixture in _MARKERS_BY_FIXTURE.keys() & item.fixturenames:
            item.add_marker(_MARKERS_BY_FIXTURE[fixture])
        given = item.callspec.params.values() if hasattr(item, "callspec") else ()
        if any(isinstance(value, str) and value in ("redis", "valkey") for value in given):
            item.add_marker("redis")
        if any(map(item.get_closest_marker, _PROGRAMS)):
            item.add_marker("outside")


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    letters.number_for(item.nodeid)


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """Keep every test away from the developer's own model and settings."""
    home = tmp_path_factory.mktemp("home")
    for name in ("XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"):
        monkeypatch.setenv(name, str(home / name.lower()))
    for name in [name for name in os.environ if name.startswith("HAMWISE_")]:
        monkeypatch.delenv(name)
