"""A reader of documents that misbehaves as the document tells it to."""

import ctypes
import faulthandler
import time
from pathlib import Path

from hamwise.message.documents import Finding


def read(data, charset):
    order, _, path = data.decode().partition(" ")
    yield Finding("text", "before")
    while order == "spin":
        pass
    until = time.process_time() + 0.3
    while order == "work" and time.process_time() < until:
        pass
    if order == "crash":
        faulthandler.disable()
        ctypes.string_at(0)
    if order == "swell":
        bytearray(1 << 30)
    if order == "wait":
        Path(path).touch()
        while Path(path).exists():
            time.sleep(0.01)
    yield Finding("text", "after")
