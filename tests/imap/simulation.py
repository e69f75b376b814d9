"""Seeded histories of an owner, a provider, the review page, cut connections and kills.

The owner and the provider also act between any two of hamwise's commands. To run many, or to see why one fails:

    PYTHONPATH=tests python -m imap.simulation FIRST_SEED COUNT
"""

import random
import sys
import time
from collections import Counter
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from datetime import UTC, datetime
from functools import cache
from unittest.mock import patch

from imap.home import Heard
from imap.last_word import LABELS, LastWord, side_of
from imap.memory import MemoryClient, MemoryServer
from imapclient import DELETED, SEEN

from hamwise import Filter
from hamwise.accounts.account import Account
from hamwise.accounts.errors import TemporaryError
from hamwise.imap.client.commands import ImapSession
from hamwise.imap.client.connection import Backoff, Connection
from hamwise.imap.client.imapclient_fixes import Client
from hamwise.imap.remote import Accounts, Request
from hamwise.imap.run_pass import AccountSync
from hamwise.imap.sync.records import Move
from hamwise.imap.sync.state import State
from hamwise.journal import GoneError

SERVERS = {"modern": {"MOVE", "UIDPLUS", "NAMESPACE"}, "without MOVE": {"UIDPLUS"}, "bare": set()}
FOLDERS = ("INBOX", "Junk", "Archive", "Trash")
ACCOUNT = Account("localhost", "owner@example.org")
STEPS = 14

_WORDS = {"spam": "casino jackpot pills winner", "ham": "garden supper choir minutes"}


class Killed(BaseException):
    pass


def letter(label, number):
    header = f"Received: by mx id {number}\r\nFrom: {label}{number}@{label}.example\r\nSubject: {number}"
    return f"{header}\r\n\r\n{_WORDS[label]} n{number}\r\n".encode()


class Opinionated(Filter):
    """It vouches for its verdicts from a few lessons, which keeps a history cheap."""

    def outlook(self):
        return _outlook()


@cache
def _outlook():
    with Filter(":memory:") as empty:
        return empty.outlook()._replace(ready=True)


@cache
def _trained():
    model = Opinionated(":memory:", spam_cutoff=0.5, ham_cutoff=0.5)
    model.learn_many((letter(label, 1000 + number), label) for number in range(4) for label in _WORDS)
    return model


@contextmanager
def in_memory():
    """hamwise calls some of its client's methods by way of the class."""
    modules = [module for name, module in sys.modules.items() if name.startswith("hamwise.imap.client.")]
    with ExitStack() as stack:
        for module in (module for module in modules if getattr(module, "Client", None) is Client):
            stack.enter_context(patch.object(module, "Client", MemoryClient))
        yield


def kind_of(seed):
    return ("modern", "modern", "without MOVE", "bare")[seed % 4]


def run_in_memory(seed):
    server = MemoryServer(SERVERS[kind_of(seed)])
    server.client = MemoryClient(server)
    return History(seed, server, lambda: MemoryClient(server)).run()


class History:
    """`owner` has a `client`, and can `renumber` a folder and list `everything`. `dial` connects hamwise."""

    account, mishap_kinds = ACCOUNT, ("cut", "outage", "kill", "owner", "owner", "mail")

    def __init__(self, seed, owner, dial):
        self.chance, self.owner, self.dial = random.Random(seed), owner, dial
        self.now, self.days_passed = time.time(), False
        self.words, self.journal, self.choices, self.log, self.counts = {}, {}, [], [], Counter()
        self.model, self.state = _trained().scratch_copy(), None
        self.mishaps, self.ticks, self.dead, self.held, self.touched = {}, 0, False, None, set()
        self.state = _MortalState(self)

    def run(self):
        """Gives how it ended, or fails with the story so far."""
        try:
            with closing(self.state), self.model:
                self.run_pass(calm=True)
                self.deliver()
                self.deliver()
                self.run_pass()
                steps = [self.deliver, self.meddle, self.run_pass, self.choose, self.undo, self.renumber, self.wait]
                for step in self.chance.choices(steps, [1.5, 7, 5, 4, 3, 0.7, 0.15], k=STEPS):
                    step()
                self.run_pass(calm=True)
                return self.check()
        except Exception as error:
            error.add_note("\n".join(self.log))
            raise

    def check(self):
        places, ending = self.places(), {}
        for raw, word in self.words.items():
            name, lesson = _name(raw), self.model.label_of(raw)
            assert len(places.get(raw, ())) == 1, f"not once: {name} is in {places.get(raw)}"
            [(folder, _, flags)] = places[raw]
            assert raw in self.journal or not word.owed_verdict, f"not judged: {name}"
            guessed = self.days_passed and None in word.lessons
            assert lesson in word.lessons or guessed, f"wrong lesson: {name} is {lesson}, not {word.lessons}"
            assert folder in (word.stays_in or FOLDERS), f"misplaced: {name} is in {folder}, not {word.stays_in}"
            self.counts["messages"] += 1
            self.counts["messages with one right lesson"] += len(word.lessons) == 1 and not guessed
            ending[name] = folder, lesson, SEEN in flags
        assert places.keys() == self.words.keys(), "a deleted message has come back"
        assert not (self.state.intents() or self.state.moves("begun")), "unfinished"
        return ending, self.log, self.counts

    def places(self):
        found = {}
        for folder, messages in self.owner.everything().items():
            for uid, flags, raw in messages:
                if DELETED not in flags:
                    found.setdefault(raw, []).append((folder, uid, flags))
        return found

    def tell(self, kind, *details):
        self.counts[kind] += 1
        self.log.append(" ".join(map(str, (kind, *details))))

    # The provider

    def deliver(self):
        raw = letter(self.chance.choice(["spam", "ham"]), len(self.log))
        folder = self.chance.choice(["INBOX", "INBOX", "Junk"])
        self.tell("deliver", _name(raw), folder)
        self.owner.client.append(folder, raw, (), datetime.fromtimestamp(int(self.now), UTC))
        self.words[raw] = LastWord(folder)
        self.touched.add(raw)

    def renumber(self):
        self.tell("renumber", folder := self.chance.choice(FOLDERS))
        self.owner.renumber(folder)
        for word in self.words.values() if self.state.moves("begun") or self.state.intents() else ():
            word.renumbered()

    def wait(self):
        if not self.days_passed:
            self.tell("wait")
            self.now, self.days_passed = self.now + 8 * 86400, True

    # The owner

    def meddle(self):
        """The owner leaves a message alone while it is shown twice, in the middle of a move without MOVE."""
        places, client = self.places(), self.owner.client
        if not (single := [raw for raw in self.words if len(places.get(raw, ())) == 1 and raw != self.held]):
            return
        raw = self.chance.choice(single)
        [(folder, uid, _)], word = places[raw], self.words[raw]
        [act] = self.chance.choices(["drag", "copy and flag", "read", "purge"], [10, 3, 2, 0.7])
        client.select_folder(folder)
        if act == "read":
            self.tell(act, _name(raw))
            client.add_flags([uid], [SEEN])
            word.owed_verdict = False
            return
        if act == "purge":
            self.tell(act, _name(raw))
            client.add_flags([uid], [DELETED])
            client.uid_expunge([uid])
            del self.words[raw]
            return
        target = self.chance.choice([other for other in ("INBOX", "Junk", *FOLDERS) if other != folder])
        self.tell(act, _name(raw), folder, target)
        if act == "drag":
            client.move([uid], target)
        else:
            word.perhaps_seen()  # the original stays, and shows where it was
            client.copy([uid], target)
            client.add_flags([uid], [DELETED])
        word.dragged(target)
        self.touched.add(raw)
        for choice in self.choices:
            choice["dragged"] |= choice["raw"] == raw

    def choose(self):
        if not (listed := [raw for raw in self.words if raw in self.journal]):
            return
        raw, label = self.chance.choice(listed), self.chance.choice(["spam", "ham"])
        self.tell("choose", _name(raw), label)
        word, request = self.words[raw], Request(self.journal[raw], self.model.digest(raw), label, "review")
        before, starts = (
            word.once_seen(),
            {folder for folder, *_ in self.places()[raw]} | (word.stays_in or set(FOLDERS)),
        )
        before |= word.unfinished[0] if word.unfinished else set()  # which is finished first
        outcome = self.on_page(raw, lambda page: page.choose([request]))
        if outcome is None or outcome.recorded or not outcome.error:
            self.choices = [choice for choice in self.choices if choice["raw"] != raw]
            ends = {"Junk" if label == "spam" else "INBOX" if start == "Junk" else start for start in starts}
            beliefs = {("junk" if label == "spam" else "kept", label)}
            word.said(beliefs, ends, surely=outcome is not None)
            word.unfinished = None if outcome and not outcome.error else (beliefs, ends)
        if outcome and not outcome.error:
            [(end, _, _)] = self.places()[raw]
            assert end in ends and self.model.label_of(raw) == label, "the page said what is not so"
            word.stays_in, word.sorted = {end}, True
            self.choices.append({"raw": raw, "outcome": outcome, "before": before, "end": end, "dragged": False})

    def undo(self):
        if not self.choices or (choice := self.choices.pop())["raw"] not in self.words:
            return
        raw, before, word = choice["raw"], choice["before"], self.words[choice["raw"]]
        self.tell("undo", _name(raw))
        beliefs, ends = before, {choice["outcome"].source}
        if choice["dragged"]:
            # Its lesson goes, unless a drag has taught a later one. What comes back must not contradict the drag.
            beliefs, label = word.once_seen(), choice["outcome"].request.label
            sides, back = {side for side, lesson in beliefs if lesson == label}, word.folder == choice["end"]
            earlier = {(side, lesson) for side in sides for _, lesson in before}
            beliefs |= {pair for pair in earlier if word.folder == "Trash" or pair[1] in (None, LABELS[pair[0]])}
            beliefs, ends = (beliefs | before, ends | {word.folder}) if back else (beliefs, {word.folder})
        outcome = self.on_page(raw, lambda page: page.undo([choice["outcome"]]))
        if outcome is None or outcome.recorded or not outcome.error:
            word.said(beliefs, ends, surely=outcome is not None)
            word.unfinished = None if outcome and not outcome.error else (beliefs, ends)

    # hamwise

    def run_pass(self, *, calm=False):
        thorough = calm or self.chance.random() < 0.7
        self.tell("pass" if thorough else "quick pass")
        journal = self.model.journal.for_account(ACCOUNT.name)
        journal.record = self.record
        sync = AccountSync(self.account, self.model, self.state, Heard(), journal, clock=lambda: self.now)
        with self.running(calm=calm), suppress(TemporaryError, Killed), self.connected() as imap:
            sync.run_pass(imap, thorough=thorough)
        assert sync.passes or not calm, "a calm pass failed"
        if sync.passes and thorough and "cut" not in self.mishaps.values():
            places = self.places()
            for raw in self.words.keys() - self.touched:
                self.words[raw].folder = places[raw][0][0]  # a move without MOVE may have been taken back
                self.words[raw].seen()
                self.words[raw].sorted = True

    def on_page(self, raw, act):
        """Gives the outcome, or None after a kill."""
        page, self.held = Accounts(self.model, None, {}, lambda: self.now), raw
        page._account, page._connect = lambda _: ACCOUNT, lambda _: self.connected()
        page._state = lambda _: nullcontext(self.state)
        outcome = None
        with self.running(calm=False), suppress(Killed), closing(page):
            try:
                [outcome] = act(page)
            except TemporaryError as error:
                outcome = _Failed(error)
        self.held = None
        assert not (outcome and isinstance(outcome.error, GoneError)), "the page lost sight of a message"
        self.tell(
            " no answer"
            if not outcome
            else " recorded"
            if outcome.recorded
            else " not done"
            if outcome.error
            else " done"
        )
        return outcome

    def record(self, verdicts, _):
        self.journal |= {getattr(one.message, "raw", one.message): one.place for one in verdicts}
        return [None] * len(verdicts)

    @contextmanager
    def running(self, *, calm):
        self.now += 60
        self.ticks, self.dead, self.touched, self.mishaps = 0, False, set(), {}
        for _ in range(0 if calm else self.chance.choice([0, 1, 2, 3, 8])):
            self.mishaps[self.chance.randrange(160)] = self.chance.choice(self.mishap_kinds)
        self.perhaps_seen()
        yield
        self.dead = False

    def perhaps_seen(self):
        for word in self.words.values():
            word.perhaps_seen()

    def tick(self, what, *, network=True):
        """Before and after each command, and before each write to the state."""
        if self.dead:
            raise Killed
        mishap, self.ticks = self.mishaps.get(self.ticks), self.ticks + 1
        if mishap == "kill":
            self.tell(" kill", what)
            self.dead = True
            raise Killed
        if mishap in ("owner", "mail"):
            self.tell(" meanwhile", what)
            self.meddle() if mishap == "owner" else self.deliver()
            self.perhaps_seen()
        elif mishap and network:
            self.tell(" cut", what)
            self.mishaps[self.ticks - 1] = "cut"
            if mishap == "outage":
                self.mishaps |= dict.fromkeys(range(self.ticks, self.ticks + 100), "cut")
            raise ConnectionResetError

    @contextmanager
    def connected(self):
        with closing(_FrailConnection(self)) as connection:
            yield ImapSession(connection)

    def planned(self, move):
        for raw, place in self.journal.items():
            if place.mark == move.mark and raw in self.words and not move.by_owner:
                self.words[raw].perhaps_moved(move.side)

    def transferred(self, before):
        for raw, places in self.places().items():
            for folder, *_ in (place for place in places if place not in before.get(raw, ())):
                self.tell(" moved", _name(raw), folder)
                begun = self.state.moves("begun", mark=self.journal[raw].mark)
                if len(places) == 1 and not any(move.by_owner for move in begun):
                    self.words[raw].moved(side_of(folder))
                self.words[raw].folder = folder


class _Failed:
    recorded = False

    def __init__(self, error):
        self.error = error


class _FrailConnection(Connection):
    def __init__(self, history):
        super().__init__(ACCOUNT.host, history.dial, Backoff(sleep=lambda _: None))
        self._history = history

    def ask(self, what, command, **options):
        def frail(client):
            history = self._history
            history.tick(f"before: {what}")
            before = history.places() if what.startswith("move mail") else None
            answer = command(client)
            if before is not None:
                history.transferred(before)
            history.tick(f"after: {what}")
            return (
                sorted(answer) if getattr(command, "__name__", "") == "listing" else answer
            )  # each server has its own order

        return super().ask(what, frail, **options)


class _MortalState(State):
    """It outlives each run, as a file would."""

    def __init__(self, history):
        self._history = history
        super().__init__(":memory:")

    def save(self, records):
        super().save(records := list(records))
        for record in records:
            if isinstance(record, Move) and record.stage == "begun":
                self._history.planned(record)

    def _run(self, statement, *values):
        if not (self._db.in_transaction or statement.startswith("SELECT")):
            self._history.tick("before a write", network=False)
        return super()._run(statement, *values)


def _name(raw):
    return raw.split(b"From: ")[1].split(b"@")[0].decode()


def main(first, count):
    totals, failures = Counter(), {}
    with in_memory():
        for seed in range(first, first + count):
            try:
                totals += run_in_memory(seed)[2]
            except Exception as error:
                if count == 1:
                    raise
                failures.setdefault(f"{type(error).__name__}: {str(error).partition(':')[0]}", []).append(seed)
    print(f"{count} histories in {time.process_time():.0f} s of processor time: {dict(totals)}")
    for fault, seeds in failures.items():
        print(f"{len(seeds)} failed with {fault}; seeds {seeds[:20]}")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
