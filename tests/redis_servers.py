"""Real Redis servers on loopback."""

import subprocess
from contextlib import ExitStack, contextmanager

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry
from support import eventually, free_port, program


class RedisServer:
    def __init__(self, folder, *options, password=None):
        folder.mkdir(exist_ok=True)
        self.port, self.password = free_port(), password
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self._command = [program("redis-server"), "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self._command += ["--dir", str(folder), "--logfile", "log", *map(str, options)]
        self._command += ["--requirepass", password] if password else []

    def client(self):
        return redis.Redis("127.0.0.1", self.port, password=self.password, retry=Retry(NoBackoff(), 0))

    def start(self):
        self.process = subprocess.Popen(self._command)
        eventually(lambda: self.client().dbsize() >= 0, ignoring=redis.ConnectionError)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()


@contextmanager
def cluster(folder):
    """Three primaries, then their three replicas."""
    options = ["--cluster-enabled", "yes", "--cluster-node-timeout", 1500, "--repl-diskless-sync-delay", 0]
    with ExitStack() as stack:
        buses = [free_port() for _ in range(6)]
        nodes = [stack.enter_context(RedisServer(folder / str(bus), *options, "--cluster-port", bus)) for bus in buses]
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
