"""Whatever happens, each message exists once, new mail is judged, and each lesson is the owner's last word."""

from socket import IPPROTO_TCP, TCP_NODELAY

import pytest
from imap.blocking_simulation import run_blocking
from imap.dovecot import PASSWORD, Owner
from imap.simulation import History, in_memory, kind_of, run_in_memory

from hamwise.imap.client.imapclient_fixes import Client


@pytest.mark.slow
@pytest.mark.parametrize("seeds", [range(80), range(80, 160)], ids=str)
def test_histories(seeds):
    with in_memory():
        for seed in seeds:
            run_in_memory(seed)


@pytest.mark.slow
def test_histories_of_blocking():
    with in_memory():
        for seed in range(24):
            run_blocking(seed)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_a_history_goes_the_same_way_on_dovecot(servers, seed):
    server = servers(kind_of(seed))
    owner = Owner(server)

    def dial():
        client = Client("127.0.0.1", server.port, ssl=False, timeout=30)
        client.socket().setsockopt(IPPROTO_TCP, TCP_NODELAY, 1)
        client.login(owner.login, PASSWORD)
        return client

    try:
        real = History(seed, owner, dial).run()
    finally:
        owner.client.shutdown()
    with in_memory():
        ending, log, _ = run_in_memory(seed)
    assert log == real[1]
    assert ending == real[0]
