"""A throw-away mail site on loopback: Postfix and Dovecot, set up with the files in contrib."""

import imaplib
import os
import pwd
import shutil
import smtplib
import socket
import subprocess
from contextlib import contextmanager

from support import ROOT, eventually, free_port, program

CONTRIB = ROOT / "contrib"

_POSTFIX = """
compatibility_level = 3.6
queue_directory = {folder}/queue
data_directory = {folder}/data
maillog_file = {folder}/postfix.log
maillog_file_prefixes = {folder}
myhostname = mx.example.org
inet_interfaces = 127.0.0.1
inet_protocols = ipv4
mynetworks = 127.0.0.0/8
mydestination =
alias_maps =
alias_database =
virtual_mailbox_domains = example.org
virtual_transport = lmtp:inet:[127.0.0.1]:{lmtp_port}
default_transport = error:only local delivery
relay_transport = error:only local delivery
smtpd_peername_lookup = no
smtp_dns_support_level = disabled
lmtp_dns_support_level = disabled
smtpd_sasl_auth_enable = yes
smtpd_sasl_type = dovecot
smtpd_sasl_path = {folder}/sasl
"""
_SERVICES = """
127.0.0.1:{smtp_port} inet n - n - - smtpd
cleanup unix n - n - 0 cleanup
qmgr unix n - n 300 1 qmgr
rewrite unix - - n - - trivial-rewrite
bounce unix - - n - 0 bounce
defer unix - - n - 0 bounce
trace unix - - n - 0 bounce
error unix - - n - - error
lmtp unix - - n - - lmtp
anvil unix - - n - 1 anvil
scache unix - - n - 1 scache
proxymap unix - - n - - proxymap
postlog unix-dgram n - n - 1 postlogd
"""
_DOVECOT = """
base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/dovecot.log
hostname = mx.example.org
postmaster_address = postmaster@example.org
listen = 127.0.0.1
protocols = imap lmtp
ssl = no
auth_username_format = %Ln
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
    def __init__(self, folder, daemon):
        self.folder, self.daemon, self.owner = folder, daemon, pwd.getpwnam("nobody")
        self.smtp_port, self.lmtp_port, self.imap_port = free_port(), free_port(), free_port()

    @contextmanager
    def running(self):
        commands, servers = [self._dovecot(), self._postfix()], []
        try:
            servers += (subprocess.Popen(command, start_new_session=True) for command in commands)
            eventually(lambda: all(map(_is_open, (self.smtp_port, self.lmtp_port, self.imap_port))))
            yield self
        finally:
            for server in servers:
                server.terminate()
            for server in servers:
                server.wait(30)
            print(self.daemon.log, *(log.read_text() for log in self.folder.glob("*.log")), sep="\n")

    def smtp(self, source="127.0.0.1"):
        return smtplib.SMTP("127.0.0.1", self.smtp_port, "client.example.net", 30, (source, 0))

    def imap(self, user):
        client = imaplib.IMAP4("127.0.0.1", self.imap_port, timeout=30)
        client.login(user, "secret")
        return client

    def _postfix(self):
        config = self.folder / "postfix"
        for made in (config, self.folder / "queue"):
            made.mkdir()
        ours = (CONTRIB / "postfix/main.cf").read_text().replace(":7830", f":{self.daemon.milter_port}")
        (config / "main.cf").write_text(_POSTFIX.format(**vars(self)) + ours)
        (config / "master.cf").write_text(_SERVICES.format(**vars(self)))
        for path in config.iterdir():
            os.utime(path, (0, 0))  # Postfix waits for a newly written configuration to settle
        subprocess.run([program("postfix"), "-c", config, "check"], check=True, capture_output=True)
        programs = subprocess.check_output([program("postconf"), "-c", config, "-h", "daemon_directory"], text=True)
        return [f"{programs.strip()}/master", "-c", config, "-d"]

    def _dovecot(self):
        ours = shutil.copytree(CONTRIB / "dovecot", self.folder / "hamwise")
        for path in ours.iterdir():
            text = path.read_text().replace("/etc/dovecot/hamwise", str(ours))
            path.write_text(text.replace("localhost --port=783", f"127.0.0.1 --port={self.daemon.port}"))
        (self.folder / "homes").mkdir()
        os.chown(self.folder / "homes", self.owner.pw_uid, self.owner.pw_gid)
        config = self.folder / "dovecot.conf"
        config.write_text(_DOVECOT.format(**vars(self)))
        for script in ours.glob("*.sieve"):
            subprocess.run([program("sievec"), "-c", config, script], check=True)
        return [program("dovecot"), "-F", "-c", config]
