"""Points all that setting up would look up at servers on loopback. Run as a script, it is `hamwise` so confined."""

import json
import os
import sys

import dns.resolver

from hamwise.setup import discovery, providers


def confine(replace, *, web, dns_port):
    """`replace` is like setattr."""
    for name, place in (("OWN_HOST", "own"), ("WELL_KNOWN", "well-known"), ("DATABASE", "database")):
        replace(discovery, name, f"{web}/{place}/{{domain}}")
    resolver = dns.resolver.Resolver(configure=False)
    resolver.port, resolver.nameservers = dns_port, ["127.0.0.1"]
    replace(dns.resolver, "default_resolver", resolver)


def _confine_providers(web):
    """Only the provider named in TEST_PROVIDER is left. It serves example.org, and keeps all but its addresses."""
    name, _, port = os.environ.get("TEST_PROVIDER", ":0").partition(":")
    here = {"domains": "example.org", "server": providers.Server("localhost", int(port))}
    providers.PROVIDERS = [provider._replace(**here) for provider in providers.PROVIDERS if provider.name == name]
    paths = {"token_url": "token", "device_url": "device", "authorisation_url": "authorise"}
    for key, authority in providers.AUTHORITIES.items():
        urls = {field: f"{web}/{path}" for field, path in paths.items() if getattr(authority, field)}
        providers.AUTHORITIES[key] = authority._replace(**urls)


def _stay_on_loopback(event, arguments):
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if host not in ("localhost", "127.0.0.1", "::1"):
        os.write(2, f"a test was about to reach {host}\n".encode())
        os._exit(99)


if __name__ == "__main__":
    from hamwise.cli import console

    sys.addaudithook(_stay_on_loopback)
    places = json.loads(os.environ["TEST_PLACES"])
    confine(setattr, **places)
    _confine_providers(places["web"])
    console()
