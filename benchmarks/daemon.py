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
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from itertools import cycle, islice, product
from operator import add
from pathlib import Path
from typing import NamedTuple

from corpus import Letter, halves, of_class, program, read_corpus

from hamwise import Filter

PARTS = ("call", "throughput", "memory", "relabel", "users")
CONNECTIONS = 32
CALLS = 500
SPAM_SIGNS = (b"Spam: True", b'"verdict": "spam"', b"HAMWISE_SPAM", b"BAYES_SPAM")
AT_ONCE = {"relabellings": ("Set", 20), "forgettings": ("Remove", 5)}
LESSONS_A_USER = 20
WARMING_ROUNDS = 8
SETTINGS = '[serve]\nallow_tell = true\nshared_user = "everyone"\n'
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
    store: "Server | None" = None  # a server of its own that it needs


class Load(NamedTuple):
    seconds: float
    latencies: list[float]
    spam: int
    cpu_seconds: float  # of the server's processes, and its store's

    @property
    def rate(self) -> float:
        return len(self.latencies) / self.seconds

    def __str__(self) -> str:
        count, percentiles = len(self.latencies), statistics.quantiles(self.latencies, n=100)
        return (
            f"{self.rate:,.0f} messages a second; median {percentiles[49] * 1000:.1f} ms, "
            f"99th percentile {percentiles[98] * 1000:.1f} ms; "
            f"{self.cpu_seconds / count * 1000:.2f} ms of processor time each "
            f"({count:,} requests, {self.spam / count:.0%} spam)"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    store = parser.add_mutually_exclusive_group()
    store.add_argument("--db", help="an empty store to use, such as a redis:// URL; it is left filled")
    store.add_argument("--redis", action="store_true", help="start a Redis server, and count its processor time too")
    parser.add_argument("--workers", type=int, help="default: the daemon's own")
    parser.add_argument("--seconds", type=int, default=20, help="of throughput, for each rival")
    parser.add_argument("--beside", metavar="COMMAND", help="another installation's hamwise, to take turns with")
    parser.add_argument("--requests", type=int, default=100_000, help="for the memory run")
    parser.add_argument("--users", type=int, default=1000)
    parser.add_argument("--no-spamassassin", action="store_true")
    given = parser.parse_args()
    lessons, new = halves(read_corpus(given.corpus.resolve()))
    print(f"{len(lessons):,} lessons, {len(new):,} messages to judge, {os.cpu_count()} cores", flush=True)
    with tempfile.TemporaryDirectory() as name, ExitStack() as started:
        folder = Path(name)
        db, redis = given.db or str(folder / "model.db"), None
        if given.redis:
            redis = started.enter_context(redis_server())
            db = f"redis://127.0.0.1:{redis.port}"
        with Filter(db) as spam_filter:
            status = spam_filter.status()
            if status.spam or status.ham or status.users:
                sys.exit("the store has lessons in it; give an empty one")
            spam_filter.learn_many((letter.raw, letter.label) for letter in lessons)
        (folder / "config.toml").write_text(SETTINGS + (f"workers = {given.workers}\n" if given.workers else ""))
        serve = ["serve", "--config", f"{folder}/config.toml", "--db"]
        with serving([sys.executable, "-m", "hamwise", *serve, db, "--spamd"], folder / "hamwise.log") as daemon:
            server = daemon._replace(store=redis)
            checks = [check(letter.raw) for letter in new]
            load(server, checks[:500])
            if "call" in given.only:
                compare_calls(server, folder, lessons, new)
            if "throughput" in given.only:
                commands = {} if given.no_spamassassin else {"SpamAssassin": spamassassin(folder, lessons)}
                if given.beside:
                    commands["beside"] = [given.beside, *serve, trained_by(given.beside, folder, lessons), "--spamd"]
                with ExitStack() as stack:
                    peers = {
                        name: stack.enter_context(serving(commands[name], folder / f"{name}.log")) for name in commands
                    }
                    take_turns(
                        {name: (its, checks) for name, its in ({"hamwise": server} | peers).items()}, given.seconds
                    )
            if "memory" in given.only:
                watch_memory(server, checks, given.requests)
            if "relabel" in given.only:
                watch_relabelling(server, lessons, checks)
            if "users" in given.only:
                with serving([sys.executable, "-m", "hamwise", *serve, db, "--spamd"], folder / "twin.log") as twin:
                    watch_users(server, twin._replace(store=redis), db, new, given.users, given.seconds)


def check(raw: bytes, user: str = "nobody") -> bytes:
    return f"CHECK SPAMC/1.5\r\nUser: {user}\r\nContent-length: {len(raw)}\r\n\r\n".encode() + raw


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def serving(command: Sequence[str], log: Path) -> Iterator[Server]:
    """Run a command whose last argument wants an address, until it answers there."""
    port = free_port()
    with running([*command, f"127.0.0.1:{port}"], log, port, b"PING SPAMC/1.5\r\n\r\n") as server:
        yield server


@contextmanager
def redis_server(*options: str) -> Iterator[Server]:
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        command = [program("redis-server"), "--bind", "127.0.0.1", "--port", str(port), "--save", "", "--dir", folder]
        with running([*command, *options], Path(folder, "log"), port, b"PING\r\n") as server:
            yield server


@contextmanager
def running(command: Sequence[str], log: Path, port: int, ping: bytes) -> Iterator[Server]:
    with log.open("wb") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        try:
            for _ in range(3000):
                with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)) as client:
                    client.sendall(ping)
                    client.recv(100)
                    break
                if process.poll() is not None:
                    sys.exit(log.read_text())
                time.sleep(0.1)
            yield Server(port, process.pid)
        finally:
            process.terminate()


def load(server: Server, requests: Iterable[bytes], seconds: float = 120) -> Load:
    """Keep CONNECTIONS requests under way, each on a new connection as from spamc or rspamc, for at most `seconds`."""
    waiting, latencies, spam = iter(requests), list[float](), 0
    began, cpu_before = time.perf_counter(), cpu_seconds(server)
    with selectors.DefaultSelector() as selector:
        while True:
            room = CONNECTIONS - len(selector.get_map()) if time.perf_counter() - began < seconds else 0
            for request in islice(waiting, room):
                client, sent = socket.socket(), time.perf_counter()
                client.connect(("127.0.0.1", server.port))
                client.sendall(request)
                if not request.startswith(b"POST"):
                    client.shutdown(socket.SHUT_WR)
                selector.register(client, selectors.EVENT_READ, (client, sent, bytearray()))
            if not selector.get_map():
                return Load(time.perf_counter() - began, latencies, spam, cpu_seconds(server) - cpu_before)
            for key, _ in selector.select(60) or sys.exit("the server has stopped answering"):
                client, sent, reply = key.data
                if data := client.recv(4096):
                    reply += data
                    continue
                if not reply.startswith((b"SPAMD/1.1 0 EX_OK", b"HTTP/1.1 200", b"HTTP/1.0 200")):
                    sys.exit(f"the server answered {bytes(reply)!r}")
                latencies.append(time.perf_counter() - sent)
                spam += any(sign in reply for sign in SPAM_SIGNS)
                selector.unregister(client)
                client.close()


def take_turns(rivals: dict[str, tuple[Server, list[bytes]]], seconds: int) -> dict[str, Load]:
    """Turns last a second, since a shared machine's speed changes from one second to the next."""
    totals = {name: Load(0, [], 0, 0) for name in rivals}
    endless = {name: cycle(requests) for name, (_, requests) in rivals.items()}
    for server, requests in rivals.values():
        load(server, requests[:200])
    for _, (name, (server, _requests)) in product(range(seconds), rivals.items()):
        totals[name] = Load(*map(add, totals[name], load(server, endless[name], 1)))
    print(*(f"{name}: {total}" for name, total in totals.items()), sep="\n", flush=True)
    return totals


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
        done += len(load(server, islice(endless, requests // 5), 600).latencies)
        print(f"memory after {done:,} requests: {megabytes(server.pid):.0f} MB", flush=True)


def watch_relabelling(server: Server, lessons: Sequence[Letter], checks: Sequence[bytes]) -> None:
    """Forgetting is watched too, as that always fits the model afresh."""

    def tell(letter: Letter, action: str) -> None:
        head = f"TELL SPAMC/1.5\r\nUser: everyone\r\nMessage-class: {'ham' if letter.label == 'spam' else 'spam'}\r\n"
        with socket.create_connection(("127.0.0.1", server.port)) as client:
            client.sendall(f"{head}{action}: local\r\nContent-length: {len(letter.raw)}\r\n\r\n".encode() + letter.raw)
            if f"Did{action}".encode() not in (reply := client.recv(4096)):
                sys.exit(f"the server answered {reply!r}")

    idle = megabytes(server.pid)
    for what, (action, count) in AT_ONCE.items():
        began, peak = time.perf_counter(), idle
        with ThreadPoolExecutor(count) as clients:
            told = [clients.submit(tell, letter, action) for letter in lessons[:count]]
            while wait(told, 0.01).not_done:
                peak = max(peak, megabytes(server.pid))
        seconds = time.perf_counter() - began
        for future in told:
            future.result()
        load(server, checks[:500])
        after = megabytes(server.pid)
        print(
            f"{count} {what} at once, in {seconds:.1f} s: {idle:.0f} MB idle, {max(peak, after):.0f} at most, "
            f"{after:.0f} afterwards ({after / idle:.2f} times idle)",
            flush=True,
        )


def watch_users(server: Server, twin: Server, db: str, new: Sequence[Letter], users: int, seconds: int) -> None:
    """One user and many, each with lessons of their own, take turns with the same messages on two like daemons."""
    endless = cycle(new)
    with Filter(db) as spam_filter:
        digests = cycle([(spam_filter.digest(letter.raw), letter.label) for letter in new])
        for user in range(users):
            spam_filter.for_user(f"user{user}").learn_many(islice(digests, LESSONS_A_USER))
    messages = [letter.raw for letter in islice(endless, 3 * users)]
    one = [check(raw, "user0") for raw in messages]
    many = [check(raw, f"user{number % users}") for number, raw in enumerate(messages)]
    # Either worker may take a request, so it takes several rounds before both have met nearly every user.
    load(server, islice(cycle(many), WARMING_ROUNDS * users), 600)
    loads = take_turns({"one user": (twin, one), f"{users:,} users": (server, many)}, seconds)
    alone, together = loads.values()
    by_processor = (alone.cpu_seconds / len(alone.latencies)) / (together.cpu_seconds / len(together.latencies))
    print(
        f"{users:,} users of {LESSONS_A_USER} lessons keep {together.rate / alone.rate:.0%} of one user's throughput, "
        f"and {by_processor:.0%} by processor time, in {megabytes(server.pid):.0f} MB",
        flush=True,
    )


def family(parent: int) -> list[int]:
    return [parent, *map(int, Path(f"/proc/{parent}/task/{parent}/children").read_text().split())]


def cpu_seconds(server: Server) -> float:
    fields = (Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in family(server.pid))
    own = sum(int(ticks) for stat in fields for ticks in stat[11:15]) / os.sysconf("SC_CLK_TCK")
    return own + (cpu_seconds(server.store) if server.store else 0)


def megabytes(parent: int) -> float:
    """The proportional set size of a process and its children, which counts a shared page once."""
    lines = (line for pid in family(parent) for line in Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines())
    return sum(int(line.split()[1]) for line in lines if line.startswith("Pss:")) * 1024 / 1e6


def trained_by(command: str, folder: Path, lessons: Sequence[Letter]) -> str:
    db = str(folder / "beside.db")
    spam, ham = ([str(letter.path) for letter in of_class(lessons, label)] for label in ("spam", "ham"))
    subprocess.run([command, "train", "--db", db, "--spam", *spam, "--ham", *ham], check=True, capture_output=True)
    return db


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
