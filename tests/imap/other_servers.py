"""Throw-away Cyrus, Courier and pymap servers on loopback. Each has the one account LOGIN.

Debian's Cyrus and Courier cannot be installed beside Dovecot, so `make test-programs` only unpacks them.
"""

import os
import shutil
import socket
import socketserver
import subprocess
import sys
import sysconfig
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

from imap.dovecot import PASSWORD
from support import ROOT, eventually, free_port, program, serving, unavailable

LOGIN = "owner"

_UNPACKED = ROOT / ".venv/debian"
_CYRUS = """
configdirectory: {home}/state
partition-default: {home}/mail
sievedir: {home}/sieve
servername: localhost
allowplaintext: yes
autocreate_quota: 0
sasl_pwcheck_method: auxprop
sasl_auxprop_plugin: sasldb
sasl_sasldb_path: {home}/passwords
skiplist_unsafe: yes
"""
_CYRUS_SERVICES = """
START {{
  recover cmd="{programs}/ctl_cyrusdb -C {home}/imapd.conf -r"
}}
SERVICES {{
  imap cmd="{programs}/imapd -C {home}/imapd.conf" listen="127.0.0.1:{port}" proto="tcp4"
}}
"""
# Courier's file monitor would be a daemon that outlives the test. It does without, as on many a real machine.
_NO_MONITOR = "".join(
    f"int FAM{name}(void) {{ return -1; }}\n"
    for name in "Open Close MonitorDirectory MonitorFile CancelMonitor Pending NextEvent".split()
)
_COURIER_CAPABILITIES = "IMAP4rev1 UIDPLUS CHILDREN NAMESPACE THREAD=ORDEREDSUBJECT THREAD=REFERENCES SORT QUOTA IDLE"


@contextmanager
def cyrus():
    _need("usr/lib/cyrus/bin/imapd")
    # It will not run as root, and another user may enter neither pytest's folder nor the project's.
    with tempfile.TemporaryDirectory(prefix="hamwise-cyrus-", ignore_cleanup_errors=True) as folder:
        home, port = Path(folder), free_port()
        for name in ("lib", "usr/lib"):
            shutil.copytree(_UNPACKED / name, home / name, symlinks=True)
        for name in ("mail", "sieve", "state/db", "state/socket", "state/proc", "state/lock"):
            (home / name).mkdir(parents=True)
        programs = home / "usr/lib/cyrus/bin"
        (home / "imapd.conf").write_text(_CYRUS.format(home=home))
        (home / "cyrus.conf").write_text(_CYRUS_SERVICES.format(home=home, programs=programs, port=port))
        add_user = [_UNPACKED / "usr/sbin/saslpasswd2", "-p", "-c", "-f", home / "passwords", "-u", "localhost", LOGIN]
        subprocess.run(add_user, input=PASSWORD.encode(), check=True)
        user = {"user": "nobody", "group": "nogroup", "extra_groups": []} if os.getuid() == 0 else {}
        if user:
            subprocess.run(["chown", "-R", "nobody:", home], check=True)
        files = ["-C", home / "imapd.conf", "-M", home / "cyrus.conf", "-p", home / "pid"]
        environment = {"LD_LIBRARY_PATH": _libraries(home), "CYRUS_USER": home.owner()}
        with _running([programs / "master", *files], port, env=environment, cwd=home, **user):
            yield port


@contextmanager
def courier():
    """Its login program needs a daemon at a fixed path, so the login is answered here. `imapd` does the rest."""
    _need("usr/bin/imapd")
    with tempfile.TemporaryDirectory(prefix="hamwise-courier-", ignore_cleanup_errors=True) as home:
        for name in ("cur", "new", "tmp"):
            Path(home, "Maildir", name).mkdir(parents=True)
        compile_it = [program("gcc"), "-shared", "-xc", "-", "-o", f"{home}/libfam.so.0"]
        subprocess.run(compile_it, input=_NO_MONITOR.encode(), check=True)
        environment = {
            "LD_LIBRARY_PATH": f"{home}:{_libraries(_UNPACKED)}",
            "AUTHENTICATED": LOGIN,
            "MAILDIR": "Maildir",
            "TCPREMOTEIP": "127.0.0.1",
            "TCPREMOTEPORT": "0",
            "IMAP_CAPABILITY": _COURIER_CAPABILITIES,
            "IMAP_KEYWORDS": "1",
            "IMAP_USELOCKS": "1",
        }

        class Visit(socketserver.StreamRequestHandler):
            rbufsize, disable_nagle_algorithm = 0, True

            def handle(self):
                self.wfile.write(b"* OK Courier-IMAP ready.\r\n")
                for tag, verb, *_ in map(str.split, map(bytes.decode, self.rfile)):
                    if verb == "LOGIN":
                        ends = {"stdin": self.request, "stdout": self.request, "stderr": subprocess.DEVNULL}
                        imapd = [_UNPACKED / "usr/bin/imapd", "Maildir"]
                        subprocess.run(imapd, env=environment | {"IMAPLOGINTAG": tag}, cwd=home, check=False, **ends)
                        return
                    self.wfile.write(f"* CAPABILITY {_COURIER_CAPABILITIES}\r\n{tag} OK Done\r\n".encode())

        server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Visit)
        server.daemon_threads = True
        with serving(server) as port:
            yield port


@contextmanager
def pymap():
    port, script = free_port(), "from pymap.main import main; main()"
    listen = ["--host", "127.0.0.1", "--port", str(port), "--no-tls", "--no-service", "managesieve"]
    account = ["dict", "--demo-user", LOGIN, "--demo-password", PASSWORD]
    with _running([sys.executable, "-c", script, *listen, *account], port):
        yield port


def _need(name):
    if not (_UNPACKED / name).exists():
        unavailable(f"{name} has not been unpacked by 'make test-programs'")


def _libraries(root):
    machine = sysconfig.get_config_var("MULTIARCH")
    return ":".join(str(root / name) for name in (f"lib/{machine}", f"usr/lib/{machine}", "usr/lib"))


@contextmanager
def _running(command, port, **options):
    def listens():
        assert process.poll() is None, f"{command[0]} did not start"
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    with subprocess.Popen(command, **options) as process:
        try:
            eventually(listens)
            yield
        finally:
            process.terminate()
