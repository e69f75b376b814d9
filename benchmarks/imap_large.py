"""Measure the memory and download of a first pass over a large account, and of one that is killed half way.

    .venv/bin/python benchmarks/imap_large.py CORPUS...

The corpora's mail is repeated under new Message-IDs: a tenth of the account is spam in Junk, and the rest is ham of the
last three years, in folders whose sizes fall off as 1/n. Corpus mail is small; `--attached` makes it as heavy as some
accounts are.
"""

import argparse
import base64
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from itertools import cycle
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from imap.dovecot import Dovecot
from imap.home import Home
from imap_pass import as_sent
from support import HAMWISE

from hamwise.evaluation.corpus import read_index

# A child's peak memory starts from its parent's, so a small parent does the measuring.
MEASURED = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_maxrss * (1 if sys.platform == "darwin" else 1024), used.ru_utime + used.ru_stime)"""


def with_attachment(raw: bytes, content: bytes) -> bytes:
    header = re.sub(rb"(?im)^content-", b"X-Old-Content-", raw.partition(b"\r\n\r\n")[0])
    part = b"Content-Type: image/jpeg\nContent-Transfer-Encoding: base64\n\n" + base64.encodebytes(content)
    parts = b"".join(b"\r\n--=-=\r\n" + body for body in (raw, part.replace(b"\n", b"\r\n")))
    return header + b'\r\nContent-Type: multipart/mixed; boundary="=-="\r\n' + parts + b"\r\n--=-=--\r\n"


def furnish(home: Home, corpora: list[Path], messages: int, folders: int, attached: int) -> int:
    """Write straight into the server's Maildir, and give the number of bytes."""
    index = [entry for corpus in corpora for entry in read_index(str(corpus / "index"))]
    dice = random.Random(0)
    dice.shuffle(index)
    paths = {label: cycle([path for known, path in index if known == label]) for label in ("spam", "ham")}
    names = ["INBOX", "Archive", *(f"Folder {number}" for number in range(folders - 3))]
    for name in names[2:]:
        home.client.create_folder(name)
    home.client.select_folder("Junk")
    home.client.select_folder("Archive")
    maildir, total = home.server.home / "mail" / home.login / "Maildir", 0
    places = dice.choices(names, [1 / rank for rank in range(1, len(names) + 1)], k=messages)
    for number, place in enumerate(places):
        label, place, days = ("ham", place, 1100) if number % 10 else ("spam", "Junk", 30)
        raw = re.sub(rb"(?im)^message-id:", b"X-Old-Id:", as_sent(next(paths[label])), count=1)
        if attached and label == "ham" and dice.random() < 0.2:
            raw = with_attachment(raw, dice.randbytes(int(dice.expovariate(1 / (5 * 750 * attached)))))
        file = maildir / ("" if place == "INBOX" else f".{place}") / "cur" / f"{number}.large:2,S"
        total += file.write_bytes(b"Message-ID: <%d@large.example>\r\n%s" % (number, raw))
        os.chown(file, maildir.stat().st_uid, maildir.stat().st_gid)
        os.utime(file, (arrived := time.time() - dice.random() * days * 86400, arrived))
    return total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", nargs="+", type=Path)
    parser.add_argument("--messages", type=int, default=50_000)
    parser.add_argument("--folders", type=int, default=200)
    parser.add_argument("--attached", type=int, default=0, metavar="KB", help="mean a ham; one in five carries it")
    given = parser.parse_args()
    with Dovecot() as server, tempfile.TemporaryDirectory() as folder, closing(Home(server, Path(folder))) as home:
        size = furnish(home, given.corpora, given.messages, given.folders, given.attached)
        print(f"account: {given.messages} messages in {given.folders} folders, {size / 1e6:.0f} MB")

        def command() -> list[str]:
            return [HAMWISE, *home.arguments(), "--config", "/dev/null", "--once"]

        start = time.perf_counter()
        memory, cpu = map(float, subprocess.check_output([sys.executable, "-c", MEASURED, *command()]).split())
        whole, seconds = home.relay.received, time.perf_counter() - start
        print(f"first pass: {seconds:.0f} s, {cpu:.0f} s of CPU, {memory / 1e6:.0f} MB of memory,", end=" ")
        print(f"{whole / 1e6:.0f} MB in {len(home.relay.commands)} commands; (spam, ham) lessons: {home.lessons()}")

        home.db, home.relay.received = Path(folder, "second.db"), 0
        process = subprocess.Popen(command(), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while home.relay.received < whole / 2 and process.poll() is None:
            time.sleep(0.01)
        process.kill()
        process.wait()
        subprocess.run(command(), check=True, capture_output=True)
        print(f"killed half way and run again: {home.relay.received / 1e6:.0f} MB in all; lessons: {home.lessons()}")


if __name__ == "__main__":
    main()
