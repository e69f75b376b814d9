"""One owner's set-up: an account on a real server, a model, and hamwise between them."""

import time
from contextlib import closing
from dataclasses import replace

from imap.dovecot import PASSWORD, Owner
from imap.relay import Relay
from letters import ham, spam
from support import hamwise

from hamwise import Filter
from hamwise.accounts.account import Account
from hamwise.imap.client.connection import Backoff
from hamwise.imap.client.login import connect
from hamwise.imap.run_pass import AccountSync
from hamwise.imap.sync.state import State, state_path


class Heard:
    """A Reporter that remembers."""

    def __init__(self):
        self.notes, self.warnings, self.corrections, self.doubts, self.moves, self.pauses = [], [], [], [], [], []
        self.lessons = {}

    def note(self, text):
        self.notes.append(text)

    def warn(self, text):
        self.warnings.append(text)

    def learned(self, folders, *, first):
        self.lessons |= {folder: counts.spam + counts.ham for folder, counts in folders.items()}

    def corrected(self, label, folder, sender, subject):
        self.corrections.append(label)

    def perhaps_good(self, folder, why, sender, subject):
        self.doubts.append(subject)

    def moved(self, move):
        self.moves.append(move)

    def progress(self, items, description, total):
        return iter(items)


class WithModel:
    """For a set-up whose model is at `self.db`."""

    def label_of(self, raw):
        with Filter(self.db) as model:
            return model.label_of(raw)


class Home(Owner, WithModel):
    def __init__(self, server, folder):
        super().__init__(server)
        self.relay = Relay(server.port)
        self.db = folder / "model.db"
        self.account = Account("127.0.0.1", self.login, self.relay.port, no_tls=True)
        self.state_path = state_path(str(self.db), self.account, None)
        self.days_later, self.journalled = 0, True

    def close(self):
        self.relay.close()
        self.client.shutdown()

    def fill(self, junk="Junk"):
        """Just enough mail to learn from."""
        self.old_spam = [spam() for _ in range(22)]
        self.old_ham = [ham() for _ in range(22)]
        self.deliver(*self.old_spam, to=junk, days_ago=20)
        self.deliver(*self.old_ham, read=True, days_ago=20)
        return self

    def run_pass(self, *, thorough=True, cutoffs=None, **settings):
        """One pass through the library, which is much quicker than starting the command. Pauses take no time."""
        self.heard, account = (heard := Heard()), replace(self.account, **settings)
        with (
            Filter(self.db, **cutoffs or {}) as model,
            closing(State(self.state_path)) as state,
            connect(account, lambda: PASSWORD, Backoff(warn=heard.warn, sleep=heard.pauses.append)) as imap,
        ):
            journal = model.journal.for_account(account.name, writing=self.journalled)
            sync = AccountSync(
                account, model, state, heard, journal, clock=lambda: time.time() + self.days_later * 86400
            )
            sync.run_pass(imap, thorough=thorough)
        return heard

    def junked(self, **details):
        self.deliver(raw := spam(**details))
        self.run_pass()
        assert self.places(raw) == ["Junk"]
        return raw

    def kept(self, **details):
        self.deliver(raw := ham(**details))
        self.run_pass()
        assert self.places(raw) == ["INBOX"]
        return raw

    def entries(self):
        """The journal, by subject."""
        with Filter(self.db) as model:
            return {entry.subject: entry for entry in model.journal.since(0)}

    def arguments(self):
        account = ["--host", "127.0.0.1", "--port", self.relay.port, "--no-tls", "--login", self.login]
        return [str(word) for word in ("imap", *account, "--password-command", f"echo {PASSWORD}", "--db", self.db)]

    def command(self, *arguments, expect=0):
        done = hamwise(*self.arguments(), *arguments, expect=expect)
        return (done.stdout + done.stderr).decode()

    def forget(self, origin):
        return hamwise("forget", "--origin", origin, "--db", self.db).stdout.decode()

    def lessons(self):
        with Filter(self.db) as model:
            totals = model.totals()
        return totals.spam, totals.ham

    def places(self, raw):
        """The folders that hold the message, once for each copy that is not flagged as deleted."""
        return sorted(
            folder
            for folder, messages in self.everything().items()
            for _, flags, found in messages
            if found == raw and b"\\Deleted" not in flags
        )
