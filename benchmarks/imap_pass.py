"""Time `hamwise imap` against a throw-away Dovecot on loopback, over TLS.

    .venv/bin/python benchmarks/imap_pass.py CORPUS

CORPUS is a folder with an `index` as `hamwise evaluate` reads it, and somewhat more messages than --messages.
"""

import argparse
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from queue import Queue
from threading import Thread

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from imap.dovecot import PASSWORD, Dovecot, Owner
from support import HAMWISE

from hamwise import Filter
from hamwise.evaluation.corpus import read_index
from hamwise.mailboxes import read_mail

DELIVERIES = 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--messages", type=int, default=5000)
    given = parser.parse_args()
    mail = [(label, as_sent(path)) for label, path in read_index(str(given.corpus / "index"))]
    stored, later = mail[: given.messages], mail[given.messages :]
    with Dovecot() as server, tempfile.TemporaryDirectory() as folder:
        owner, model = Owner(server), Path(folder, "model.db")
        for start in range(0, len(stored), 250):
            some = stored[start : start + 250]
            for label, place in (("spam", "Junk"), ("ham", "INBOX")):
                if messages := [raw for known, raw in some if known == label]:
                    owner.deliver(*messages, to=place, read=label == "ham", days_ago=(len(stored) - start) / 100)
        command = [HAMWISE, "imap", "--host", "localhost", "--port", str(server.tls_port), "--login", owner.login]
        command += ["--ca-file", str(server.certificate), "--password-command", f"echo {PASSWORD}"]
        command += ["--db", str(model), "--config", "/dev/null", "--learn-limit", str(len(stored))]

        seconds = timed([*command, "--once"])
        with Filter(model) as learned:
            status = learned.status()
            spam = [raw for _, raw in later if learned.classify(raw).verdict == "spam"][:DELIVERIES]
        megabytes = sum(len(raw) for _, raw in stored) / 1e6
        print(f"first pass: {seconds:.1f} s for {len(stored)} messages, {megabytes:.0f} MB", end=" ")
        print(f"({status.spam} spam and {status.ham} ham lessons)")
        print(f"pass with nothing new: {timed([*command, '--once']):.2f} s")
        if not spam:
            sys.exit("no spam is left to deliver; lower --messages")
        delays = delivery_to_move(command, owner, spam)
        print(f"delivery to move under IDLE: median {statistics.median(delays):.2f} s,", end=" ")
        print(f"worst {max(delays):.2f} s of {len(delays)}")


def as_sent(path: str) -> bytes:
    raw = b"".join(getattr(item, "raw", b"") for item in read_mail(path))
    return re.sub(rb"\r?\n", b"\r\n", raw.replace(b"\0", b""))


def timed(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def delivery_to_move(command: list[str], owner: Owner, spam: list[bytes]) -> list[float]:
    """From the start of each delivery until the command says that it has moved the message."""
    watcher = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    lines: Queue[str] = Queue()
    Thread(target=lambda: [lines.put(line) for line in watcher.stdout or ()], daemon=True).start()

    def wait_for(words: str) -> None:
        while not lines.get(timeout=60).startswith(words):
            pass

    delays = []
    try:
        wait_for("Watching")
        for number, raw in enumerate(spam):
            time.sleep(0.3 + 0.1 * number)  # so that deliveries meet every phase of the wait
            start = time.perf_counter()
            owner.deliver(raw)
            wait_for("Moved to Junk")
            delays.append(time.perf_counter() - start)
    finally:
        watcher.terminate()
        watcher.wait()
    return delays


if __name__ == "__main__":
    main()
