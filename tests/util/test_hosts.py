import pytest

from hamwise.util.hosts import host_and_port


@pytest.mark.parametrize(
    ("address", "parts"), [("783", ("", 783)), ("mx.example:0", ("mx.example", 0)), ("[::1]:65535", ("::1", 65535))]
)
def test_an_address_is_a_host_and_a_port(address, parts):
    assert host_and_port(address) == parts


@pytest.mark.parametrize("address", ["", "mx.example", "mx.example:-1", "mx.example:65536", "[::1]", "mx.example:²"])
def test_one_without_a_port_is_refused(address):
    with pytest.raises(ValueError):
        host_and_port(address)
