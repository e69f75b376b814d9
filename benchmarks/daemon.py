#!/usr/bin/env python3
"""Measure `hamwise serve` on a corpus: one call against bogofilter, throughput against spamd, and memory.

A corpus is a folder with an `index` of lines such as `spam data/NAME`. The first half is learned and the second
half is judged. Needs Linux, and Debian's spamc, bogofilter-bdb and spamd. All traffic stays on loopback.
"""

import argparse
import os
import selectors
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

from corpus import Letter, program, read_corpus

from hamwise import Filter

PARTS = ("call", "throughput", "memory", "users")
CONNECTIONS = 32
CALLS = 500
LESSONS_A_USER = 20
# The Bayes plug-in alone, in one database for all users, and one rule that consults it.
SPAMASSASSIN_PLUGINS = "loadplugin Mail::SpamAssassin::Plugin::Check\nloadplugin Mail::SpamAssassin::Plugin::Bayes\n"
SPAMASSASSIN_RULES = """
bayes_path {folder}/bayes
bayes_file_mode 0777
bayes_min_ham_num 1
bayes_min_spam_num 1
bayes_auto_learn 0
bayes_auto_expire 0
body BAYES_SPAM eval:check_bayes('0.99', '1.00')
score BAYES_SPAM 5 5 5 5
include /usr/share/spamassassin/20_aux_tlds.cf
include /usr/share/spamassassin/60_bayes_stopwords.cf
"""


class Server(NamedTuple):
    port: int
    pid: int


class Load(NamedTuple):
    seconds: float
    latencies: list[float]
    spam: int

    def __str__(self) -> str:
        count, percentiles = len(self.latencies), statistics.quantiles(self.latencies, n=100)
        return (
            f"{count / self.seconds:,.0f} messages a second; median {percentiles[49] * 1000:.1f} ms, "
            f"99th percentile {percentiles[98] * 1000:.1f} ms ({count:,} requests, {self.spam / count:.0%} spam)"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--db", help="an empty store to use, such as a redis:// URL; it is left filled")
    parser.add_argument("--workers", type=int, help="default: the daemon's own")
    parser.add_argument("--seconds", type=float, default=10, help="the length of a throughput run")
    parser.add_argument("--requests", type=int, default=100_000, help="for the memory run")
    parser.add_argument("--users", type=int, default=1000)
    parser.add_argument("--no-spamassassin", action="store_true")
    given = parser.parse_args()
    mail = read_corpus(given.corpus.resolve())
    lessons, new = mail[: len(mail) // 2], mail[len(mail) // 2 :]
    print(f"{len(lessons):,} lessons, {len(new):,} messages to judge, {os.cpu_count()} cores", flush=True)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        db = given.db or str(folder / "model.db")
        with Filter(db) as spam_filter:
            status = spam_filter.status()
            if status.spam or status.ham or status.users:
                sys.exit("the store has lessons in it; give an empty one")
            spam_filter.learn_many((letter.raw, letter.label) for letter in lessons)
        (folder / "config.toml").write_text(f"[serve]\nworkers = {given.workers}\n" if given.workers else "")
        command = [sys.executable, "-m", "hamwise", "serve", "--db", db, "--config", f"{folder}/config.toml", "--spamd"]
        with serving(command, folder / "hamwise.log") as server:
            checks = [check(letter.raw) for letter in new]
            load(server, checks[:500])
            if "call" in given.only:
                compare_calls(server, folder, lessons, new)
            if "throughput" in given.only:
                print(f"hamwise: {load(server, cycle(checks), given.seconds)}", flush=True)
            if "memory" in given.only:
                watch_memory(server, checks, given.requests)
            if "users" in given.only:
                watch_users(server, db, new, given.users)
        if "throughput" in given.only and not given.no_spamassassin:
            with serving(spamassassin(folder, lessons), folder / "spamd.log") as server:
                print(f"SpamAssassin: {load(server, cycle(checks), given.seconds)}")


def check(raw: bytes, user: str = "nobody") -> bytes:
    return f"CHECK SPAMC/1.5\r\nUser: {user}\r\nContent-length: {len(raw)}\r\n\r\n".encode() + raw


@contextmanager
def serving(command: Sequence[str], log: Path) -> Iterator[Server]:
    """Run a command whose last argument wants an address, until it answers there."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with log.open("wb") as output, subprocess.Popen([*command, f"127.0.0.1:{port}"], stderr=output) as process:
        try:
            for _ in range(600):
                with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)) as client:
                    client.sendall(b"PING SPAMC/1.5\r\n\r\n")
                    client.recv(100)
                    break
                if process.poll() is not None:
                    sys.exit(log.read_text())
                time.sleep(0.1)
            yield Server(port, process.pid)
        finally:
            process.terminate()


def load(server: Server, requests: Iterable[bytes], seconds: float = 120) -> Load:
    """Keep CONNECTIONS requests under way, each on a connection of its own as spamc does, for at most `seconds`."""
    waiting, latencies, spam = iter(requests), list[float](), 0
    began = time.perf_counter()
    with selectors.DefaultSelector() as selector:
        while True:
            room = CONNECTIONS - len(selector.get_map()) if time.perf_counter() - began < seconds else 0
            for request in islice(waiting, room):
                client, sent = socket.socket(), time.perf_counter()
                client.connect(("127.0.0.1", server.port))
                client.sendall(request)
                client.shutdown(socket.SHUT_WR)
                selector.register(client, selectors.EVENT_READ, (client, sent, bytearray()))
            if not selector.get_map():
                return Load(time.perf_counter() - began, latencies, spam)
            for key, _ in selector.select(60) or sys.exit("the server has stopped answering"):
                client, sent, reply = key.data
                if data := client.recv(4096):
                    reply += data
                    continue
                if b" 0 EX_OK" not in reply:
                    sys.exit(f"the server answered {bytes(reply)!r}")
                latencies.append(time.perf_counter() - sent)
                spam += b"Spam: True" in reply
                selector.unregister(client)
                client.close()


def compare_calls(server: Server, folder: Path, lessons: Sequence[Letter], new: Sequence[Letter]) -> None:
    bogofilter = [program("bogofilter"), "-C", "-d", str(folder), "--db-transaction=no"]
    for label, flag in (("spam", "-s"), ("ham", "-n")):
        paths = "".join(f"{letter.path}\n" for letter in lessons if letter.label == label)
        subprocess.run([*bogofilter, flag, "-b"], input=paths, text=True, check=True)
    spamc = [program("spamc"), "-F", os.devnull, "-d", "127.0.0.1", "-p", str(server.port), "-x"]
    # The ping is what spamc costs whatever the server does.
    commands = {"spamc -c": [*spamc, "-c"], "bogofilter": bogofilter, "spamc -K (a ping)": [*spamc, "-K"]}
    times: dict[str, list[float]] = {name: [] for name in commands}
    for letter in new[:CALLS]:
        for name, command in commands.items():
            with letter.path.open("rb") as message:
                began = time.perf_counter()
                status = subprocess.run(command, stdin=message, stdout=subprocess.DEVNULL).returncode
                times[name].append((time.perf_counter() - began) * 1000)
            if status > 2:
                sys.exit(f"{name} failed with exit code {status}")
    for name, taken in times.items():
        print(f"{name}: median {statistics.median(taken):.2f} ms, mean {statistics.mean(taken):.2f} ms", flush=True)


def watch_memory(server: Server, checks: Sequence[bytes], requests: int) -> None:
    endless, done = cycle(checks), 0
    for _ in range(5):
        done += len(load(server, islice(endless, requests // 5), 60).latencies)
        print(f"memory after {done:,} requests: {megabytes(server.pid):.0f} MB", flush=True)


def watch_users(server: Server, db: str, new: Sequence[Letter], users: int) -> None:
    endless = cycle(new)
    with Filter(db) as spam_filter:
        for user in range(users):
            own = ((letter.raw, letter.label) for letter in islice(endless, LESSONS_A_USER))
            spam_filter.for_user(f"user{user}").learn_many(own)
    for _ in range(3):
        run = load(server, (check(next(endless).raw, f"user{number % users}") for number in range(3 * users)), 60)
        print(
            f"{users:,} users of {LESSONS_A_USER} lessons, in turn: {megabytes(server.pid):.0f} MB; {run}", flush=True
        )


def megabytes(parent: int) -> float:
    """The proportional set size of a process and its children, which counts a shared page once."""
    pids = [parent, *Path(f"/proc/{parent}/task/{parent}/children").read_text().split()]
    lines = (line for pid in pids for line in Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines())
    return sum(int(line.split()[1]) for line in lines if line.startswith("Pss:")) * 1024 / 1e6


def spamassassin(folder: Path, lessons: Sequence[Letter]) -> list[str]:
    """Teach SpamAssassin, and give the command that starts its daemon."""
    rules, data = folder / "rules", folder / "spamassassin"
    for made in (rules, data):
        made.mkdir()
    folder.chmod(0o755)
    data.chmod(0o777)  # spamd will not work as root
    (rules / "bayes.pre").write_text(SPAMASSASSIN_PLUGINS)
    (rules / "bayes.cf").write_text(SPAMASSASSIN_RULES.format(folder=data))
    settings = ["--local", f"--configpath={rules}", f"--siteconfigpath={rules}"]
    for label in ("spam", "ham"):
        (folder / label).write_text("".join(f"{letter.path}\n" for letter in lessons if letter.label == label))
        learn = [
            program("sa-learn"),
            *settings,
            f"--prefspath={os.devnull}",
            f"--{label}",
            f"--folders={folder / label}",
        ]
        subprocess.run(learn, check=True, stdout=subprocess.DEVNULL, env=os.environ | {"HOME": str(data)}, timeout=900)
    account = [] if os.geteuid() else ["--username=nobody"]
    return [program("spamd"), *settings, *account, "--nouser-config", "--syslog=stderr", "--listen"]


if __name__ == "__main__":
    main()
