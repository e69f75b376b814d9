"""The outside world, on loopback: Dovecot, a name server, and a web server for autoconfiguration and OAuth."""

import logging
import socketserver
import ssl

import dns.message
import dns.rrset
from flask import Flask, request
from imap.dovecot import Dovecot
from support import serving
from werkzeug.serving import make_server

from setup.authority import Authority

_TOKENS = """
passdb {{
  driver = oauth2
  mechanisms = xoauth2
  args = {path}
}}
"""


def autoconfig(*servers):
    """Each server is (host, port, socket type, user name). One for POP comes before them."""
    listed = "".join(
        f'<incomingServer type="{protocol}"><hostname>{host}</hostname><port>{port}</port>'
        f"<socketType>{kind}</socketType><username>{login}</username></incomingServer>"
        for protocol, host, port, kind, login in [
            ("pop3", "pop.test", 995, "SSL", ""),
            *(("imap", *server) for server in servers),
        ]
    )
    return f'<?xml version="1.0"?><clientConfig><emailProvider>{listed}</emailProvider></clientConfig>'


class Outside:
    def __init__(self, stack, folder):
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self.pages, self.exchangers, self.asked = {}, {}, []
        app = Flask(__name__)
        self.authority = Authority(app)

        @app.get("/<place>/<domain>")
        def page(place, domain):
            self.asked.append(request.full_path.strip("/?"))
            return self.pages.get(f"{place}/{domain}", ("", 404))

        plain = stack.enter_context(serving(make_server("127.0.0.1", 0, app, threaded=True)))
        self.plain_web = f"http://127.0.0.1:{plain}"
        (folder / "oauth2.conf").write_text(f"tokeninfo_url = {self.plain_web}/token-info?token=\n")
        self.dovecot = stack.enter_context(Dovecot(extra=_TOKENS.format(path=folder / "oauth2.conf")))
        self.ca_file = str(self.dovecot.certificate)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.ca_file, self.dovecot.home / "key.pem")
        secure = stack.enter_context(serving(make_server("127.0.0.1", 0, app, threaded=True, ssl_context=context)))
        self.web = f"https://localhost:{secure}"
        names = stack.enter_context(serving(socketserver.UDPServer(("127.0.0.1", 0), self._answer)))
        self.places = {"web": self.web, "dns_port": names}

    def as_provider(self, name):
        """Variables under which Dovecot and the authorisation server stand in for one of the table."""
        return {"TEST_PROVIDER": f"{name}:{self.dovecot.tls_port}"}

    def _answer(self, packet, client, _):
        query = dns.message.from_wire(packet[0])
        name = query.question[0].name.to_text()
        self.asked.append(f"MX {name}")
        response = dns.message.make_response(query)
        if records := self.exchangers.get(name):
            response.answer.append(dns.rrset.from_text(name, 60, "IN", "MX", *records))
        packet[1].sendto(response.to_wire(), client)
