"""Running the real daemon, and talking to it."""

import http.client
import json
import re
import signal
import socket
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from server.packets import GREETING, packet
from support import HAMWISE, eventually, program

TOKENS = """[serve.tokens]
site = "site-0123456789abcdef"
ann = { token = "ann-0123456789abcdef", user = "ann" }
"""


def request(verb, message=b"", *headers, version="1.5"):
    lines = (f"{verb} SPAMC/{version}", *headers, f"Content-length: {len(message)}", "", "")
    return "\r\n".join(lines).encode() + message


def read_all(client):
    with client, client.makefile("rb") as stream:
        return stream.read()


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        assert self.headers["content-type"] == "application/json"
        return json.loads(self.body)


def read_reply(client):
    response = http.client.HTTPResponse(client)
    response.begin()
    return Reply(response.status, response.headers, response.read())


class Daemon:
    def __init__(self, folder, db, *flags, settings="", spamd=True):
        folder = Path(tempfile.mkdtemp(dir=folder))
        self._log, self.config = folder / "log", folder / "config.toml"
        self.config.touch(0o600)
        self.config.write_text(settings if "[serve]" in settings else f"[serve]\n{settings}")
        addresses = (*("--spamd", "127.0.0.1:0") * spamd, "--milter", "127.0.0.1:0", "--http", "127.0.0.1:0")
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [HAMWISE, "serve", "--db", db, "--config", self.config, *addresses, *flags],
                stderr=log,
                start_new_session=True,
            )
        eventually(lambda: "listening protocol=http" in self.log or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        ports = dict(re.findall(r"listening protocol=(\w+) address=127.0.0.1:(\d+)", self.log))
        self.port, self.milter_port = int(ports.get("spamd", 0)), int(ports.get("milter", 0))
        self.http_port = int(ports.get("http", 0))

    @property
    def log(self):
        return self._log.read_text()

    def connect(self, source="127.0.0.1", port=None):
        return socket.create_connection(("127.0.0.1", port or self.port), 30, (source, 0))

    def http(self, path, body=None, **headers):
        """POST a message (bytes), a text (str) or a form (dict); with no body, GET."""
        if isinstance(body, dict):
            kind, body = "application/json", json.dumps(body).encode()
        else:
            kind, body = ("text/plain", body.encode()) if isinstance(body, str) else ("message/rfc822", body)
        headers = {name.replace("_", "-"): value for name, value in ({"content_type": kind} | headers).items()}
        with closing(http.client.HTTPConnection("127.0.0.1", self.http_port, timeout=30)) as link:
            link.request("GET" if body is None else "POST", path, body, headers)
            response = link.getresponse()
            return Reply(response.status, response.headers, response.read())

    def send(self, data, source="127.0.0.1"):
        client = self.connect(source)
        client.sendall(data)
        client.shutdown(socket.SHUT_WR)
        return read_all(client)

    def milter(self, packets):
        client = self.connect(port=self.milter_port)
        client.sendall(GREETING + packets + packet(b"Q"))
        return read_all(client)

    def spamc(self, message, *flags):
        command = [program("spamc"), "-F", "/dev/null", "-d", "127.0.0.1", "-p", str(self.port), *flags]
        return subprocess.run(command, input=message, capture_output=True, timeout=60)

    def calls_spam(self, message, user="nobody"):
        done = self.spamc(message, "-c", "-x", "-u", user)
        assert done.returncode in (0, 1) and done.stdout.endswith(b"/5.0\n"), self.log
        return done.returncode == 1

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        self.process.wait(60)
        assert "Traceback" not in self.log
