"""A throw-away Dovecot on loopback, and a mail client that plays the owner and the provider."""

import grp
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

from imapclient import DELETED, SEEN, IMAPClient
from support import eventually, free_port, program

PASSWORD = "correct-horse"
ODD_LOGIN, ODD_PASSWORD = "odd", 'pä ss"wö\\rd'

_CONFIGURATION = """
base_dir = {home}/run
state_dir = {home}/state
log_path = {home}/log
protocols = imap
listen = 127.0.0.1
default_internal_user = {internal}
default_internal_group = {group}
default_login_user = {login}
first_valid_uid = 1
ssl = {ssl}
ssl_cert = <{home}/certificate.pem
ssl_key = <{home}/key.pem
auth_mechanisms = plain xoauth2
auth_failure_delay = 0
auth_verbose = yes
mail_location = maildir:~/Maildir
mail_fsync = never
imap_fetch_failure = no-after
mail_max_userip_connections = 100
mail_plugins = quota
passdb {{
  driver = passwd-file
  args = {home}/passwords
  result_failure = continue
}}
passdb {{
  driver = static
  args = password={password}
}}
userdb {{
  driver = static
  args = uid={uid} gid={gid} home={home}/mail/%u
}}
namespace inbox {{
  inbox = yes
  {namespace}
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  service_count = 0
  inet_listener imap {{
    port = {port}
  }}
  inet_listener imaps {{
    port = {tls_port}
  }}
}}
{extra}
"""
SPECIAL_USES = "separator = /\n" + "".join(
    f'mailbox "{name}" {{\n special_use = \\{use}\n auto = {auto}\n}}\n'
    for name, use, auto in [
        ("Junk", "Junk", "create"),
        ("Trash", "Trash", "create"),
        ("Archive", "Archive", "create"),
        ("[Gmail]/Everything", "All", "no"),
    ]
)
_logins = count()


class Dovecot:
    def __init__(self, *, capabilities=None, namespace=SPECIAL_USES, tls=True, authority=False, extra=""):
        dovecot = program("dovecot")
        # Not under pytest's folder, which the unprivileged processes could not enter.
        self.home = Path(tempfile.mkdtemp(prefix="hamwise-dovecot-"))
        self.home.chmod(0o755)
        self.port, self.tls_port = free_port(), free_port()
        self.certificate = self.home / "certificate.pem"
        request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=localhost"
        files = ["-addext", "subjectAltName=DNS:localhost", "-keyout", self.home / "key.pem", "-out", self.certificate]
        if authority:  # made as people do, without a key usage
            self.authority, key = self.home / "authority.pem", self.home / "authority-key.pem"
            own = [*request.replace("localhost", "Home").split(), "-keyout", key, "-out", self.authority]
            subprocess.run([program("openssl"), *own], check=True, capture_output=True)
            files += ["-CA", self.authority, "-CAkey", key]
        subprocess.run([program("openssl"), *request.split(), *files], check=True, capture_output=True)
        root = os.getuid() == 0
        owner = pwd.getpwnam("nobody") if root else pwd.getpwuid(os.getuid())
        (self.home / "mail").mkdir()
        os.chown(self.home / "mail", owner.pw_uid, owner.pw_gid)
        (self.home / "passwords").write_text(f"{ODD_LOGIN}:{{PLAIN}}{ODD_PASSWORD}\n", encoding="utf-8")
        configuration = _CONFIGURATION.format(
            home=self.home,
            internal="dovecot" if root else owner.pw_name,
            group="dovecot" if root else grp.getgrgid(owner.pw_gid).gr_name,
            login="dovenull" if root else owner.pw_name,
            uid=owner.pw_uid,
            gid=owner.pw_gid,
            ssl="yes" if tls else "no",
            port=self.port,
            tls_port=self.tls_port if tls else 0,
            password=PASSWORD,
            namespace=namespace,
            extra=extra + (f"\nprotocol imap {{\n imap_capability = {capabilities}\n}}" if capabilities else ""),
        )
        (self.home / "dovecot.conf").write_text(configuration)
        self._process = subprocess.Popen([dovecot, "-F", "-c", self.home / "dovecot.conf"])
        eventually(self._listens)

    def __enter__(self):
        return self

    def stop(self):
        self._process.terminate()

    def __exit__(self, *_):
        self.stop()
        self._process.wait()
        shutil.rmtree(self.home, ignore_errors=True)

    def log(self):
        return (self.home / "log").read_text(errors="replace")

    def _listens(self):
        assert self._process.poll() is None, "Dovecot did not start"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Owner:
    """A new account on the server. Messages are found by their bytes."""

    def __init__(self, server):
        self.server = server
        self.login = f"owner{next(_logins)}@example.org"
        self._connect()

    def deliver(self, *messages, to="INBOX", read=False, days_ago=0, flags=()):
        arrived = datetime.now(UTC) - timedelta(days=days_ago)
        flags = [*flags, *[SEEN] * read]
        self.client.multiappend(to, [{"msg": raw, "flags": flags, "date": arrived} for raw in messages])

    def contents(self, folder="INBOX", criteria="UNDELETED"):
        return list(self._listing(folder, criteria).values())

    def flag(self, raw, flag, folder="INBOX", *, on=True):
        (self.client.add_flags if on else self.client.remove_flags)(self._find(raw, folder), [flag])

    def drag(self, raw, source, target):
        self.client.move(self._find(raw, source), target)

    def copy(self, raw, source, target):
        self.client.copy(self._find(raw, source), target)

    def purge(self, raw, folder):
        uids = self._find(raw, folder)
        self.client.add_flags(uids, [DELETED])
        self.client.uid_expunge(uids)

    def file_of(self, raw):
        """Where the server keeps a message."""
        files = (self.server.home / "mail" / self.login).glob("Maildir/**/[cn][ue][rw]/*")
        [file] = [path for path in files if path.read_bytes() == raw.replace(b"\r", b"")]
        return file

    def renumber(self, folder):
        """Give the folder another UIDVALIDITY and its messages other UIDs, as a rebuilt index does."""
        validity = self.client.select_folder(folder)[b"UIDVALIDITY"]
        self.client.unselect_folder()
        directory = self.server.home / "mail" / self.login / "Maildir" / ("" if folder == "INBOX" else f".{folder}")
        self.client.logout()
        for index in directory.glob("dovecot.index*"):
            index.unlink()
        files = sorted([*directory.glob("cur/*"), *directory.glob("new/*")], reverse=True)
        lines = [f"{uid} :{file.name.partition(':')[0]}\n" for uid, file in enumerate(files, 1)]
        (directory / "dovecot-uidlist").write_text(f"3 V{validity + 1000} N{len(files) + 1}\n" + "".join(lines))
        self._connect()
        assert self.client.select_folder(folder)[b"UIDVALIDITY"] != validity

    def everything(self):
        """Each folder's messages with their UIDs and lasting flags."""
        found = {}
        for folder in (name for flags, _, name in self.client.list_folders() if b"\\Noselect" not in flags):
            self.client.select_folder(folder, readonly=True)
            fetched = self.client.fetch(self.client.search(), ["FLAGS", "BODY.PEEK[]"])
            found[folder] = [(uid, set(one[b"FLAGS"]) - {b"\\Recent"}, one[b"BODY[]"]) for uid, one in fetched.items()]
        return found

    def _connect(self):
        self.client = IMAPClient("127.0.0.1", self.server.port, ssl=False, timeout=30)
        self.client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.client.login(self.login, PASSWORD)
        # Dovecot obeys MOVE and UID EXPUNGE even when it does not announce them.
        self.client.has_capability = lambda _: True

    def _listing(self, folder, criteria):
        self.client.select_folder(folder)
        fetched = self.client.fetch(self.client.search(criteria), ["BODY.PEEK[]"])
        return {uid: items[b"BODY[]"] for uid, items in fetched.items() if items.get(b"BODY[]")}

    def _find(self, raw, folder):
        uids = [uid for uid, found in self._listing(folder, "UNDELETED").items() if found == raw]
        assert uids, f"the message is not in {folder}"
        return uids[:1]
