from contextlib import ExitStack

import pytest
from imap.dovecot import Owner
from letters import ham, spam

from setup.machine import Machine
from setup.outside import Outside


@pytest.fixture(scope="session")
def running_outside(tmp_path_factory):
    with ExitStack() as stack:
        yield Outside(stack, tmp_path_factory.mktemp("outside"))


@pytest.fixture
def outside(running_outside):
    for kept in (
        running_outside.pages,
        running_outside.exchangers,
        running_outside.asked,
        running_outside.authority.denials,
    ):
        kept.clear()
    running_outside.authority.away = False
    return running_outside


@pytest.fixture
def machine(tmp_path, outside):
    return Machine(tmp_path, outside)


@pytest.fixture
def new_owner(outside):
    with ExitStack() as stack:

        def new_owner():
            owner = Owner(outside.dovecot)
            stack.callback(owner.client.shutdown)
            owner.setup = ["setup", owner.login, "--host", "localhost", "--port", outside.dovecot.tls_port]
            return owner

        yield new_owner


@pytest.fixture
def owner(new_owner):
    return new_owner()


@pytest.fixture
def waiting_spam(owner):
    """In the inbox of an account with enough to learn from."""
    owner.deliver(*(spam() for _ in range(60)), to="Junk", days_ago=20)
    owner.deliver(*(ham() for _ in range(60)), read=True, days_ago=20)
    owner.deliver(waiting := spam())
    return waiting
