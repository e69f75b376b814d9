"""The long-running command, for as long as a test needs it."""

import signal
import subprocess
from contextlib import contextmanager

from support import HAMWISE, eventually


@contextmanager
def watching(home, arguments, stop=signal.SIGTERM, until="Watching"):
    output = home.db.parent / "output"
    with output.open("wb") as file:
        process = subprocess.Popen([HAMWISE, *arguments], stdout=file, stderr=file)
    try:
        eventually(lambda: until in output.read_text())
        yield output
        process.send_signal(stop)
        assert process.wait(30) == 0
        assert "Traceback" not in output.read_text()
    finally:
        process.kill()
