"""Seeded histories of an owner who uses the Blocked folder, with cut connections and kills.

A calm pass ends each step, since hamwise cannot know the order of two drags that it finds at once.
"""

from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime

from imap.memory import MemoryClient, MemoryServer
from imap.simulation import ACCOUNT, SERVERS, STEPS, History, kind_of, letter
from imapclient import DELETED

FOLDERS = ("INBOX", "Blocked", "Archive", "Trash")
SHOPS = ("pots@shop.example", "seeds@shop.example")


def run_blocking(seed):
    server = MemoryServer(SERVERS[kind_of(seed)], ["Blocked"])
    server.client = MemoryClient(server)
    BlockingHistory(seed, server, lambda: MemoryClient(server)).run()


class BlockingHistory(History):
    account, mishap_kinds = replace(ACCOUNT, blocked_folder="Blocked"), ("cut", "outage", "kill")

    def run(self):
        self.blocked, self.mail = set(), {}  # each message's sender, folder, and whether it counts as in Blocked
        with closing(self.state), self.model:
            lessons = self.model.totals()
            self.run_pass(calm=True)
            for step in [
                self.deliver,
                *self.chance.choices([self.deliver, self.drag, self.renumber], [3, 6, 1], k=STEPS),
            ]:
                step()
                for calm in (False, False, True):
                    self.run_pass(calm=calm)
                places = {raw: [folder for folder, *_ in found] for raw, found in self.places().items()}
                assert places == {raw: [folder] for raw, (_, folder, _) in self.mail.items()}, "\n".join(self.log)
                assert set(self.model.senders.blocked()) == self.blocked, "\n".join(self.log)
                assert self.model.totals() == lessons, "\n".join(self.log)

    def deliver(self):
        shop, number = self.chance.choice(SHOPS), len(self.log)
        raw = letter("ham", number).replace(f"ham{number}@ham.example".encode(), shop.encode())
        self.tell("deliver", number, shop)
        self.owner.client.append("INBOX", raw, (), datetime.fromtimestamp(int(self.now), UTC))
        self.mail[raw] = shop, "Blocked" if shop in self.blocked else "INBOX", shop in self.blocked

    def drag(self):
        raw, client = self.chance.choice(list(self.mail)), self.owner.client
        (shop, source, was_in), [(_, uid, _)] = self.mail[raw], self.places()[raw]
        target = self.chance.choice([folder for folder in ("Blocked", *FOLDERS) if folder != source])
        self.tell("drag", raw.split()[4], source, target)
        client.select_folder(source)
        if self.chance.random() < 0.7:
            client.move([uid], target)
        else:
            client.copy([uid], target)
            client.add_flags([uid], [DELETED])
        is_in = was_in if target == "Trash" else target == "Blocked"
        if is_in != was_in:
            (self.blocked.add if is_in else self.blocked.discard)(shop)
        self.mail[raw] = shop, target, is_in

    def renumber(self):
        self.tell("renumber", folder := self.chance.choice(FOLDERS))
        self.owner.renumber(folder)

    def transferred(self, before):
        self.tell(" moved")
