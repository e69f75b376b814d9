#!/usr/bin/env python3
"""Measure `hamwise serve --http` on a corpus: throughput beside its own spamd and beside rspamd, and memory.

The first half of the corpus is learned and the second half is judged. Needs Linux, and Debian's rspamd and
redis-server. rspamd runs its Bayes module alone, which looks nothing up, so all traffic stays on loopback.
"""

import argparse
import http.client
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from corpus import Letter, halves, program, read_corpus
from daemon import Server, check, free_port, redis_server, running, serving, take_turns, watch_memory

from hamwise import Filter

PARTS = ("throughput", "memory")
RSPAMD = """
options {{
  filters = "";
  pidfile = "{folder}/pid";
  tempdir = "{folder}";
  hs_cache_dir = "{folder}";
  url_tld = "/usr/share/rspamd/effective_tld_names.dat";
  dns {{ nameserver = ["127.0.0.1:{unused}"]; }}
}}
logging {{ type = "console"; level = "error"; }}
actions {{ add_header = 6; reject = 15; }}
group "statistics" {{ symbols {{ BAYES_HAM {{ weight = -1; }} BAYES_SPAM {{ weight = 1; }} }} }}
classifier "bayes" {{
  backend = "redis";
  servers = "127.0.0.1:{redis}";
  new_schema = true;
  min_learns = 1;
  min_tokens = 11;
  tokenizer {{ name = "osb"; }}
  cache {{ }}
  statfile {{ symbol = "BAYES_SPAM"; spam = true; }}
  statfile {{ symbol = "BAYES_HAM"; spam = false; }}
}}
worker "controller" {{ bind_socket = "127.0.0.1:{port}"; secure_ip = "127.0.0.1"; count = {workers}; }}
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--workers", type=int, default=2, help="of hamwise, and of rspamd")
    parser.add_argument("--seconds", type=int, default=20, help="of throughput, for each rival")
    parser.add_argument("--requests", type=int, default=100_000, help="for the memory run")
    parser.add_argument("--no-rspamd", action="store_true")
    given = parser.parse_args()
    lessons, new = halves(read_corpus(given.corpus.resolve()))
    print(f"{len(lessons):,} lessons, {len(new):,} messages to judge, {given.workers} workers", flush=True)
    with ExitStack() as stack:
        folder, port = Path(stack.enter_context(tempfile.TemporaryDirectory())), free_port()
        with Filter(folder / "model.db") as spam_filter:
            spam_filter.learn_many((letter.raw, letter.label) for letter in lessons)
        (folder / "config.toml").write_text(f'db = "model.db"\n[serve]\nworkers = {given.workers}\n')
        command = [sys.executable, "-m", "hamwise", "serve", "--config", f"{folder}/config.toml"]
        spamd = stack.enter_context(serving([*command, "--http", f"127.0.0.1:{port}", "--spamd"], folder / "log"))
        web = spamd._replace(port=port)
        classify, checkv2 = ([post(route, letter.raw) for letter in new] for route in ("/v1/classify", "/checkv2"))
        if "throughput" in given.only:
            rivals = {"spamd": (spamd, [check(letter.raw) for letter in new])}
            rivals |= {"/v1/classify": (web, classify), "/checkv2": (web, checkv2)}
            if not given.no_rspamd:
                rivals["rspamd"] = stack.enter_context(rspamd(folder, lessons, given.workers)), checkv2
            compare(rivals, given.seconds)
        if "memory" in given.only:
            watch_memory(
                web, [request for pair in zip(classify, checkv2, strict=True) for request in pair], given.requests
            )


def post(route: str, raw: bytes) -> bytes:
    fields = f"Host: localhost\r\nConnection: close\r\nContent-Type: message/rfc822\r\nContent-Length: {len(raw)}"
    return f"POST {route} HTTP/1.1\r\n{fields}\r\n\r\n".encode() + raw


def compare(rivals: dict[str, tuple[Server, list[bytes]]], seconds: int) -> None:
    rates = {name: load.rate for name, load in take_turns(rivals, seconds).items()}
    for name in ("/v1/classify", "/checkv2"):
        beside_rspamd = f", {rates[name] / rates['rspamd']:.1f} times rspamd" if "rspamd" in rates else ""
        print(f"{name} is {rates[name] / rates['spamd']:.0%} of spamd{beside_rspamd}", flush=True)


@contextmanager
def rspamd(folder: Path, lessons: Sequence[Letter], workers: int) -> Iterator[Server]:
    port = free_port()
    command = [program("rspamd"), "--no-fork", "--insecure", "--config", f"{folder}/rspamd.conf"]
    with ExitStack() as stack:
        redis = stack.enter_context(redis_server())
        settings = RSPAMD.format(folder=folder, redis=redis.port, port=port, unused=free_port(), workers=workers)
        (folder / "rspamd.conf").write_text(settings)
        server = stack.enter_context(running(command, folder / "rspamd.log", port, b"GET /ping HTTP/1.0\r\n\r\n"))
        for letter in lessons:
            with closing(http.client.HTTPConnection("127.0.0.1", port)) as link:
                link.request("POST", f"/learn{letter.label}", letter.raw)
                link.getresponse().read()
        yield server._replace(store=redis)


if __name__ == "__main__":
    main()
