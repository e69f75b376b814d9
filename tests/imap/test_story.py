"""The owner's whole story, by the commands and the page, on each real server and behind each provider's profile."""

import re
import socket
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta

import pytest
from filed_mail import note
from imap import other_servers
from imap.dovecot import PASSWORD, Dovecot
from imap.home import WithModel
from imap.profiles import PROFILES, Gmail, Profile, Replay
from imap.watcher import watching
from imapclient import DELETED, FLAGGED, RECENT, SEEN, IMAPClient
from letters import ham, spam
from review.running import Review
from support import eventually

from hamwise.cli import main

pytestmark = [pytest.mark.outside, pytest.mark.slow]

# What `--check` should find that hamwise does without.
LACKS = {
    "courier": "UIDNEXT Moving",
    "Yahoo": "Header IDLE",
    "ICloud": "Moving",
    "QQ": "SEARCH",
    "MailRu": "SEARCH",
    "NetEase": "UIDNEXT IDLE Moving",
}


class Household(WithModel):
    """A mail client that needs nothing beyond IMAP4rev1 and UIDPLUS, and hamwise on the same account."""

    def __init__(self, port, front, login, profile, db, capsys):
        self.client = IMAPClient("127.0.0.1", port, ssl=False, timeout=60)
        self.client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.client.login(login, PASSWORD)
        self.db, self.login, self.profile, self._capsys = db, login, profile, capsys
        root = self.client.namespace().personal[0][0] if self.client.has_capability("NAMESPACE") else ""
        self.junk, self.archive, self.receipts = (
            root + name for name in (profile.junk, profile.archive, f"{profile.labels}Receipts")
        )
        self.folders = ["INBOX", self.junk, self.archive, self.receipts]
        self.blocked = f"{root}{profile.labels}Blocked"
        for folder in (*self.folders[1:], *profile.not_mail):
            self.client.create_folder(folder)
        account = ["--host", "127.0.0.1", "--port", str(front), "--no-tls", "--login", login]
        self.arguments = ["imap", *account, "--password-command", f"echo {PASSWORD}", "--db", str(db)]
        self.arguments += ["--sort-folders", f"{profile.labels}Receipts"]

    def close(self):
        self.client.shutdown()

    def hamwise(self, *arguments):
        """In this process, as starting another takes longer than a pass."""
        self.keep_all_mail()
        status, said = main([*self.arguments, *arguments]), self._capsys.readouterr()
        assert status == 0 and "passed over" not in said.err, said
        return said.out

    def deliver(self, *messages, to="INBOX", flags=(), days_ago=0):
        for raw in messages:
            self.client.append(to, raw, flags, datetime.now(UTC) - timedelta(days=days_ago))

    def drag(self, raws, source, target):
        uids = [uid for uid, raw in self.contents(source).items() if raw in raws]
        assert len(uids) == len(raws)
        if target and not (self.profile is Gmail and target == self.archive):
            self.client.copy(uids, target)
        self.client.add_flags(uids, [DELETED])
        self.client.uid_expunge(uids)

    def contents(self, folder):
        self.client.select_folder(folder)
        fetched = self.client.fetch(self.client.search(), ["FLAGS", "BODY.PEEK[]"])
        return {uid: one[b"BODY[]"] for uid, one in fetched.items() if DELETED not in one[b"FLAGS"]}

    def everything(self):
        found = []
        for folder in self.folders:
            self.client.select_folder(folder, readonly=True)
            fetched = self.client.fetch(self.client.search(), ["FLAGS"])
            found += [(folder, uid, set(one[b"FLAGS"]) - {RECENT}) for uid, one in fetched.items()]
        return found

    def place(self, raw):
        """The one folder that holds it, apart from All Mail."""
        found = [folder for folder in self.folders for held in self.contents(folder).values() if held == raw]
        [folder] = [folder for folder in found if self.profile is not Gmail or folder != self.archive] or found
        return folder

    def keep_all_mail(self):
        if self.profile is Gmail:
            shown = set(self.contents(self.archive).values())
            for folder in ("INBOX", self.receipts):
                if uids := [uid for uid, raw in self.contents(folder).items() if raw not in shown]:
                    self.client.copy(uids, self.archive)
            if junked := shown.intersection(self.contents(self.junk).values()):
                self.drag(junked, self.archive, None)


@pytest.fixture(scope="module")
def dovecot():
    with Dovecot(namespace="separator = /", tls=False) as server:
        yield server


@pytest.fixture(
    params=["Dovecot", other_servers.cyrus, other_servers.courier, other_servers.pymap, *PROFILES],
    ids=lambda kind: getattr(kind, "__name__", kind).lower(),
)
def home(request, tmp_path, capsys):
    kind = request.param
    with ExitStack() as stack:
        if kind == "Dovecot" or kind in PROFILES:
            port, login = request.getfixturevalue("dovecot").port, f"{tmp_path.name}@example.org".lower()
        else:
            port, login = stack.enter_context(kind()), other_servers.LOGIN
        front = stack.enter_context(closing(Replay(port, kind))).port if kind in PROFILES else port
        profile = kind if kind in PROFILES else Profile
        home = stack.enter_context(closing(Household(port, front, login, profile, tmp_path / "model.db", capsys)))
        home.lacks = set(LACKS.get(getattr(kind, "__name__", kind), "").split())
        yield home


def filed(kind, number, **details):
    return note(kind, number, **details).replace(b"\n", b"\r\n")


def test_the_owners_story(home):
    old = {"flags": [SEEN], "days_ago": 20}
    home.deliver(*(spam() for _ in range(30)), to=home.junk, days_ago=20)
    home.deliver(*(filed("INBOX", number) for number in range(60)), **old)
    home.deliver(*(ham() for _ in range(20)), to=home.archive, **old)
    home.deliver(*(filed("Receipts", number) for number in range(60)), to=home.receipts, **old)
    for folder, item in home.profile.not_mail.items():
        home.deliver(*map(item, range(5)), to=folder, **old)

    # The first pass learns all of the mail and nothing else, and sorts what is unread and not starred.
    home.deliver(junked := spam(), good := ham(), missed := filed("Newsletters", 1))
    home.deliver(chosen := filed("Newsletters", 2, sender="bonanza@example.org"))
    home.deliver(starred := spam(), flags=[FLAGGED])
    home.keep_all_mail()
    before, checked = home.everything(), home.hamwise("--check")
    assert set(re.findall(r"without +(\w+)", checked)) == home.lacks
    assert home.everything() == before and not re.search(f"@|Receipts|{PASSWORD}|{home.login}", checked)
    assert "Learned 30 spam and 140 ham" in home.hamwise("--once")
    assert [home.place(raw) for raw in (junked, good, starred)] == [home.junk, "INBOX", "INBOX"]

    # Undo puts a message back for good, and teaches nothing.
    home.deliver(undone := spam())
    home.deliver(rescued := ham(), to=home.junk)
    home.hamwise("--once")
    assert "Moved back" in home.hamwise("--undo")
    home.deliver(receipt := filed("Receipts", 100))
    home.hamwise("--once")
    assert (home.place(undone), home.label_of(undone), home.place(receipt)) == ("INBOX", None, home.receipts)

    # Both corrections.
    home.drag([missed], "INBOX", home.junk)
    home.drag([rescued], home.junk, "INBOX")
    home.hamwise("--once")
    assert (home.label_of(missed), home.label_of(rescued), home.place(rescued)) == ("spam", "ham", "INBOX")

    # A choice on the page moves the message too.
    with closing(Review("--no-browser", "--db", home.db)) as page:
        [number] = set(re.findall(r'href="./messages/(\d+)', page.ask("GET", "/?q=bonanza").text))
        page.post(f"/messages/{number}/spam")
    assert "since you moved it" not in home.hamwise("--once")
    assert (home.place(chosen), home.label_of(chosen)) == (home.junk, "spam")

    # A drag to Blocked blocks the sender, and a drag out lifts that. Neither teaches.
    home.arguments += ["--blocked-folder", f"{home.profile.labels}Blocked"]
    home.deliver(tiresome := ham(sender="offers@shop.example"))
    home.hamwise("--once")
    home.folders.append(home.blocked)
    home.drag([tiresome], "INBOX", home.blocked)
    home.deliver(followed := ham(sender="offers@shop.example"))
    assert "Blocked bulk mail from offers@shop.example" in home.hamwise("--once")
    assert home.place(followed) == home.blocked
    home.drag([followed], home.blocked, "INBOX")
    assert "No longer blocked" in home.hamwise("--once")
    assert (home.place(followed), home.label_of(followed), home.label_of(tiresome)) == ("INBOX", None, None)

    # The inbox is emptied by its owner, and then by hamwise.
    home.drag(list(home.contents("INBOX").values()), "INBOX", home.archive)
    home.hamwise("--once")
    home.deliver(last := spam())
    assert "1 moved" in home.hamwise("--once")
    assert (home.place(last), home.contents("INBOX")) == (home.junk, {})

    with watching(home, [*home.arguments, "--poll-seconds", "0.3"]) as output:
        home.deliver(watched := spam())
        eventually(lambda: "Moved to" in output.read_text() or "connecting again" in output.read_text())
    assert home.place(watched) == home.junk
    assert "connecting again" not in output.read_text()
