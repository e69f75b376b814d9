"""Time the review page with a short journal and a long one, in turns, and what the journal costs `filter`.

docs/figures/review.md has the current figures.
"""

import argparse
import subprocess
import sysconfig
import time
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from resource import RUSAGE_CHILDREN, getrusage
from statistics import median
from tempfile import TemporaryDirectory
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

from corpus import Letter, read_corpus

from hamwise import Filter
from hamwise.filter import engine_of
from hamwise.journal import Journal, Judged, Place

SIZES = (1000, 100_000)
ROUNDS = 21
HAMWISE = Path(sysconfig.get_path("scripts"), "hamwise")


class Remembering:
    """Reads each message once, however often it is recorded."""

    def __init__(self, spam_filter: Filter) -> None:
        engine = engine_of(spam_filter)
        self.read, self.classify = cache(engine.read), cache(spam_filter.classify)
        self.reasons = cache(engine.reasons)
        self.labels = lambda _: {}


def fill(db: Path, mail: list[Letter], size: int) -> None:
    with Filter(db) as spam_filter:
        spam_filter.learn_many((letter.raw, letter.label) for letter in mail[:200])
        judge, new = Remembering(spam_filter), [letter.raw[:3000] for letter in mail[200:1200]]
        journal = Journal(judge, spam_filter.journal.path, megabytes=10_000)
        for start in range(0, size, 250):
            numbered = ((number, new[number % len(new)]) for number in range(start, start + 250))
            verdicts = (Judged(raw, judge.classify(raw), Place("mail", mark=b"%d" % n)) for n, raw in numbered)
            journal.record(verdicts, now=time.time() - 28 * 86400 * (1 - start / size))


def pages(db: Path, size: int) -> dict[str, str]:
    with Filter(db) as spam_filter:
        middle = spam_filter.journal.waiting("junked", size // 8).entries[-1].number
    return {
        "First page": "/",
        "Deep in Junked": f"/?show=junked&after={middle}",
        "Deep in All": f"/?show=all&after={size // 2}",
        "Search, common": "/?q=.com",
        "Search, absent": "/?q=zyzzyva",
        "Search, two letters, absent": "/?q=%C3%B1%C3%B8",
        "A message": "/messages/500",
        "Teach": "/teach",
        "Lessons": "/lessons",
        "Health": "/health",
    }


def time_filter(db: Path, raw: bytes) -> None:
    taken: dict[str, list[float]] = {"off": [], "on": []}
    for _ in range(ROUNDS):
        for name, flags in (("off", []), ("on", ["--journal"])):
            began = sum(getrusage(RUSAGE_CHILDREN)[:2])
            subprocess.run([HAMWISE, "filter", "--db", db, *flags], input=raw, capture_output=True, check=True)
            taken[name].append(1000 * (sum(getrusage(RUSAGE_CHILDREN)[:2]) - began))
    off, on = map(median, taken.values())
    print(f"\nCPU time of one `filter`: {off:.0f} ms, and {on:.0f} ms with --journal ({on / off:.1f} times)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder with an index")
    mail = read_corpus(parser.parse_args().corpus.resolve())
    browser = build_opener(ProxyHandler({}), HTTPCookieProcessor())
    with ExitStack() as stack:
        folder, sites = Path(stack.enter_context(TemporaryDirectory())), []
        (folder / "config.toml").write_text("journal_megabytes = 10000\n")
        for size in SIZES:
            fill(db := folder / f"{size}.db", mail, size)
            command = [HAMWISE, "review", "--no-browser", "--db", db, "--config", folder / "config.toml"]
            server = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
            stack.callback(server.terminate)
            home = browser.open(server.stdout.readline().strip()).url
            sites.append({name: home.rstrip("/") + path for name, path in pages(db, size).items()})
        print(f"| Page | {SIZES[0]:,} entries | {SIZES[1]:,} | Ratio |\n|---|---|---|---|")
        for name in sites[0]:
            times: list[list[float]] = [[], []]
            for _ in range(ROUNDS):
                for site, taken in zip(sites, times, strict=True):
                    began = time.perf_counter()
                    browser.open(site[name]).read()
                    taken.append(1000 * (time.perf_counter() - began))
            short, long = map(median, times)
            print(f"| {name} | {short:.1f} ms | {long:.1f} ms | {long / short:.2f} |")
        time_filter(folder / f"{SIZES[0]}.db", mail[-1].raw)


if __name__ == "__main__":
    main()
