"""What a user costs in Redis, and how fast a server takes lessons. Starts its own server on loopback."""

import time
from collections.abc import Sequence
from itertools import product
from typing import Any

import redis
from corpus import Letter
from daemon import redis_server

from hamwise import Filter

USERS = 10


def sizing(mail: Sequence[Letter]) -> None:
    with (
        redis_server("--appendonly", "yes", "--appendfsync", "always") as server,
        Filter(f"redis://127.0.0.1:{server.port}/0") as site,
    ):
        client: Any = redis.Redis("127.0.0.1", server.port)
        start = time.perf_counter()
        site.learn_many([(letter.raw, letter.label) for letter in mail[:-1000]], cores=2)
        print(f"one batch: {(len(mail) - 1000) / (time.perf_counter() - start):,.0f} lessons a second")
        for name, one in (("the shared model", lambda _: site), ("100 users", lambda n: site.for_user(f"u{n % 100}"))):
            start, busy = time.perf_counter(), _cpu(client)
            for number, letter in enumerate(mail[-1000:]):
                one(number).learn(letter.raw, letter.label)
            print(f"one at a time, to {name}: {1000 / (time.perf_counter() - start):,.0f} lessons a second", end=", ")
            print(f"{_cpu(client) - busy:.2f} ms of Redis's CPU each")
        for count, way in product((10, 50, 200), ("in one batch", "one at a time")):
            for user in range(USERS):
                theirs = site.for_user(f"{way} {count}-{user}")
                own = [(letter.raw, letter.label) for letter in mail[user * count : (user + 1) * count]]
                if way == "in one batch":
                    theirs.learn_many(own)
                else:
                    for lesson in own:
                        theirs.learn(*lesson)
            keys = client.scan_iter(f"hamwise:{{u{f'{way} {count}-'.encode().hex()}*")
            size = sum(client.memory_usage(key, 0) for key in keys) / USERS
            print(f"{count} lessons, {way}: {size / 1000:,.0f} KB a user")


def _cpu(client: Any) -> float:
    info = client.info("cpu")
    return float(info["used_cpu_sys"] + info["used_cpu_user"])
