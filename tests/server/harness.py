"""Running the real daemon, and talking to it."""

import re
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

from support import HAMWISE, eventually, program


def request(verb, message=b"", *headers, version="1.5"):
    lines = (f"{verb} SPAMC/{version}", *headers, f"Content-length: {len(message)}", "", "")
    return "\r\n".join(lines).encode() + message


def read_all(client):
    with client, client.makefile("rb") as stream:
        return stream.read()


class Daemon:
    def __init__(self, folder, db, *flags, settings=""):
        folder = Path(tempfile.mkdtemp(dir=folder))
        self._log, config = folder / "log", folder / "config.toml"
        config.write_text(settings if "[serve]" in settings else f"[serve]\n{settings}")
        addresses = ("--spamd", "127.0.0.1:0", "--milter", "127.0.0.1:0")
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [HAMWISE, "serve", "--db", db, "--config", config, *addresses, *flags],
                stderr=log,
                start_new_session=True,
            )
        eventually(lambda: "listening protocol=milter" in self.log or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        ports = dict(re.findall(r"listening protocol=(\w+) address=127.0.0.1:(\d+)", self.log))
        self.port, self.milter_port = int(ports.get("spamd", 0)), int(ports["milter"])

    @property
    def log(self):
        return self._log.read_text()

    def connect(self, source="127.0.0.1"):
        return socket.create_connection(("127.0.0.1", self.port), 30, (source, 0))

    def send(self, data, source="127.0.0.1"):
        client = self.connect(source)
        client.sendall(data)
        client.shutdown(socket.SHUT_WR)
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
