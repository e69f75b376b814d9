from contextlib import ExitStack, closing

import pytest
from imap.dovecot import Dovecot
from imap.home import Home

SERVERS = {
    "modern": {},
    "without MOVE": {"capabilities": "IMAP4rev1 LITERAL+ UIDPLUS"},  # and without IDLE
    "bare": {"capabilities": "IMAP4rev1 LITERAL+", "tls": False},
    "no special use": {"namespace": "separator = .\n prefix = INBOX."},
    "hangs up": {"extra": "imap_fetch_failure = disconnect-immediately"},  # as Dovecot does by default
    "private authority": {"authority": True},
    "tight quota": {
        "capabilities": "IMAP4rev1 LITERAL+ UIDPLUS",
        "extra": "plugin {\n quota = count\n quota_vsizes = yes\n quota_rule = *:messages=45\n}",
    },
}


@pytest.fixture(scope="session")
def servers():
    """Each kind of server is started when a test first asks for it."""
    running = {}
    with ExitStack() as stack:

        def server(kind):
            if kind not in running:
                running[kind] = stack.enter_context(Dovecot(**SERVERS[kind]))
            return running[kind]

        yield server
        for one in running.values():
            one.stop()  # all at once, as each takes a second


@pytest.fixture
def new_home(servers, tmp_path_factory):
    with ExitStack() as stack:
        yield lambda kind="modern": stack.enter_context(closing(Home(servers(kind), tmp_path_factory.mktemp("model"))))


@pytest.fixture
def home(request, new_home):
    """An account whose first pass is done. Parametrise it indirectly to choose the server."""
    home = new_home(getattr(request, "param", "modern")).fill()
    home.run_pass()
    return home
