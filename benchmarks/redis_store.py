"""What a user costs in Redis, and how fast a server takes lessons. Starts its own server on loopback."""

import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import redis
from corpus import Letter, program

from hamwise import Filter

USERS = 10


@contextmanager
def redis_server(*options: str) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        command = [program("redis-server"), "--bind", "127.0.0.1", "--port", str(port), "--save", "", *options]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as server:
            try:
                time.sleep(0.5)
                yield f"redis://127.0.0.1:{port}/0"
            finally:
                server.kill()


def sizing(mail: Sequence[Letter]) -> None:
    with redis_server("--appendonly", "yes", "--appendfsync", "always") as url, Filter(url) as site:
        client: Any = redis.Redis.from_url(url)
        start = time.perf_counter()
        site.learn_many([(letter.raw, letter.label) for letter in mail[:-1000]], cores=2)
        print(f"one batch: {(len(mail) - 1000) / (time.perf_counter() - start):,.0f} lessons a second")
        for name, one in (("the shared model", lambda _: site), ("100 users", lambda n: site.for_user(f"u{n % 100}"))):
            start, busy = time.perf_counter(), _cpu(client)
            for number, letter in enumerate(mail[-1000:]):
                one(number).learn(letter.raw, letter.label)
            print(f"one at a time, to {name}: {1000 / (time.perf_counter() - start):,.0f} lessons a second", end=", ")
            print(f"{_cpu(client) - busy:.2f} ms of Redis's CPU each")
        for count in (10, 50, 200):
            for user in range(USERS):
                own = mail[user * count : (user + 1) * count]
                site.for_user(f"{count}-{user}").learn_many((letter.raw, letter.label) for letter in own)
            keys = client.scan_iter(f"hamwise:{{u{f'{count}-'.encode().hex()}*")
            print(f"{count} lessons: {sum(client.memory_usage(key, 0) for key in keys) / USERS / 1000:,.0f} KB a user")


def _cpu(client: Any) -> float:
    info = client.info("cpu")
    return float(info["used_cpu_sys"] + info["used_cpu_user"])
