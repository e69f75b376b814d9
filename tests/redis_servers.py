"""Real Redis and Valkey servers on loopback."""

import shutil
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry
from support import HAMWISE, eventually, free_port, program

KINDS = ("redis", "valkey")


def _server(kind):
    """.ci/run puts Valkey beside the hamwise command."""
    return shutil.which(f"{kind}-server", path=Path(HAMWISE).parent) or program(f"{kind}-server")


class RedisServer:
    def __init__(self, folder, *options, password=None, kind="redis"):
        folder.mkdir(exist_ok=True)
        self.port, self.password = free_port(), password
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self._command = [_server(kind), "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self._command += ["--dir", str(folder), "--logfile", "log", *map(str, options)]
        self._command += ["--requirepass", password] if password else []

    def client(self):
        return redis.Redis("127.0.0.1", self.port, password=self.password, retry=Retry(NoBackoff(), 0))

    def start(self):
        self.process = subprocess.Popen(self._command)
        eventually(self.is_up, ignoring=redis.ConnectionError)

    def is_up(self):
        return self.client().dbsize() >= 0

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()


class Sentinel(RedisServer):
    """Watches a primary under the name "mail"."""

    def __init__(self, folder, primary, **arguments):
        super().__init__(folder, **arguments)
        settings = [f"monitor mail 127.0.0.1 {primary.port} 1", "down-after-milliseconds mail 1000"]
        settings += [
            "failover-timeout mail 3000",
            *([f"auth-pass mail {primary.password}"] if primary.password else []),
        ]
        (folder / "sentinel.conf").write_text("".join(f"sentinel {line}\n" for line in settings))
        self._command[1:1] = [folder / "sentinel.conf", "--sentinel"]

    def is_up(self):
        return self.client().ping()


@contextmanager
def pair(folder, *options, password=None, kind="redis"):
    """A primary and its replica."""
    options = ["--repl-diskless-sync-delay", 0, *options, *(["--masterauth", password] if password else [])]
    with RedisServer(folder / "primary", *options, password=password, kind=kind) as primary:
        options += ["--replicaof", "127.0.0.1", primary.port]
        with RedisServer(folder / "replica", *options, password=password, kind=kind) as replica:
            eventually(lambda: replica.client().info()["master_link_status"] == "up", ignoring=redis.ConnectionError)
            yield primary, replica


@contextmanager
def cluster(folder, kind="redis"):
    """Three primaries, then their three replicas."""
    options = ["--cluster-enabled", "yes", "--cluster-node-timeout", 1500, "--repl-diskless-sync-delay", 0]
    with ExitStack() as stack:
        buses = [free_port() for _ in range(6)]
        nodes = [
            stack.enter_context(RedisServer(folder / str(bus), *options, "--cluster-port", bus, kind=kind))
            for bus in buses
        ]
        for number, node in enumerate(nodes):
            if number < 3:
                slots = number * 16384 // 3, (number + 1) * 16384 // 3 - 1
                node.client().execute_command("CLUSTER", "ADDSLOTSRANGE", *slots)
            node.client().execute_command("CLUSTER", "SET-CONFIG-EPOCH", number + 1)
        for node in nodes[1:]:
            node.client().execute_command("CLUSTER", "MEET", "127.0.0.1", nodes[0].port, buses[0])
        for primary, replica in zip(nodes[:3], nodes[3:], strict=True):
            follow = ("CLUSTER", "REPLICATE", primary.client().execute_command("CLUSTER", "MYID"))
            eventually(lambda r=replica, f=follow: r.client().execute_command(*f), ignoring=redis.ResponseError)
        eventually(lambda: all(node.client().info().get("master_link_status") == "up" for node in nodes[3:]))
        eventually(lambda: all(_sees_whole_cluster(node) for node in nodes))
        yield nodes


def _sees_whole_cluster(node):
    client = node.client()
    healthy = b"cluster_state:ok" in client.execute_command("CLUSTER", "INFO")
    return healthy and client.execute_command("CLUSTER", "NODES").count(b"slave") == 3
