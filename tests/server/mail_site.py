"""A throw-away mail site on loopback: a mail server and Dovecot, set up with the files in contrib."""

import imaplib
import os
import pwd
import shutil
import smtplib
import socket
import subprocess
from contextlib import contextmanager

from server.mail_servers import postfix
from support import ROOT, eventually, free_port, program

CONTRIB = ROOT / "contrib"

_DOVECOT = """
base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/dovecot.log
hostname = mx.example.org
postmaster_address = postmaster@example.org
listen = 127.0.0.1
protocols = imap lmtp
ssl = no
auth_username_format = {logins}
mail_location = maildir:~/Maildir
passdb {{
  driver = static
  args = password=secret
}}
userdb {{
  driver = static
  args = uid={owner.pw_uid} gid={owner.pw_gid} home={folder}/homes/%u
}}
service imap-login {{
  inet_listener imap {{
    port = {imap_port}
  }}
}}
service lmtp {{
  inet_listener lmtp {{
    port = {lmtp_port}
  }}
}}
service auth {{
  unix_listener {folder}/sasl {{
    mode = 0666
  }}
}}
namespace inbox {{
  inbox = yes
  mailbox Pourriel {{
    special_use = \\Junk
  }}
  mailbox Corbeille {{
    special_use = \\Trash
  }}
}}
!include {folder}/hamwise/dovecot-2.3.conf
"""


def _is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Site:
    """The shipped files are used as they are, but for their paths, their ports and the name of their group."""

    def __init__(self, folder, start, *flags, server=postfix, logins="%Ln", spamd=False):
        self.folder, self.owner, self.logins, self._server = folder, pwd.getpwnam("nobody"), logins, server
        self.smtp_port, self.lmtp_port, self.imap_port = free_port(), free_port(), free_port()
        self.private, milter = folder / "private", folder / "queue/hamwise/milter"
        milter.parent.mkdir(0o750, parents=True)
        shutil.chown(milter.parent, group="postfix")
        self._local = {
            "/etc/dovecot/hamwise": folder / "hamwise",
            "/run/hamwise/private": self.private,
            "hamwise-teach": "mail",
        }
        self.daemon = start("--milter", milter, *flags, settings=self.shipped("config.toml"), spamd=spamd)
        self._local["localhost --port=783"] = f"127.0.0.1 --port={self.daemon.port or free_port()}"
        self._local["127.0.0.1:11333"] = f"127.0.0.1:{self.daemon.http_port}"

    def shipped(self, name):
        text = (CONTRIB / name).read_text()
        for usual, local in self._local.items():
            text = text.replace(usual, str(local))
        return text

    @contextmanager
    def running(self):
        commands, servers = [self._dovecot(), self._server(self)], []
        try:
            servers += (subprocess.Popen(command, start_new_session=True) for command in commands)
            eventually(lambda: all(map(_is_open, (self.smtp_port, self.lmtp_port, self.imap_port))))
            yield self
        finally:
            for server in servers:
                server.terminate()
            for server in servers:
                server.wait(30)
            logs = *self.folder.glob("*.log"), *self.folder.glob("spool/*.log")
            print(self.daemon.log, *(log.read_text() for log in logs), sep="\n")

    def smtp(self, source="127.0.0.1"):
        return smtplib.SMTP("127.0.0.1", self.smtp_port, "client.example.net", 30, (source, 0))

    def imap(self, user):
        client = imaplib.IMAP4("127.0.0.1", self.imap_port, timeout=30)
        client.login(user, "secret")
        return client

    def _dovecot(self):
        ours = shutil.copytree(CONTRIB / "dovecot", self.folder / "hamwise")
        for path in ours.iterdir():
            path.write_text(self.shipped(f"dovecot/{path.name}"))
        (self.folder / "homes").mkdir()
        os.chown(self.folder / "homes", self.owner.pw_uid, self.owner.pw_gid)
        config = self.folder / "dovecot.conf"
        config.write_text(_DOVECOT.format(**vars(self)))
        for script in ours.glob("*.sieve"):
            subprocess.run([program("sievec"), "-c", config, script], check=True)
        return [program("dovecot"), "-F", "-c", config]


def send(smtp, message, *recipients, sender="sender@example.net"):
    smtp.sendmail(sender, list(recipients), message.replace(b"\n", b"\r\n"))


def arrived(imap, mailbox, count=1):
    """Select a mailbox once it has `count` messages, and give the last."""
    eventually(lambda: imap.select(mailbox) == ("OK", [b"%d" % count]))
    return imap.fetch(str(count), "BODY.PEEK[]")[1][0][1].replace(b"\r\n", b"\n")


def move(imap, source, target):
    imap.select(source)
    assert imap.uid("MOVE", "1:*", target)[0] == "OK"
