"""Ending tidily, whichever signal asks for it."""

import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NoReturn

from hamwise.setup.save import ENDING_SIGNALS


@contextmanager
def tidy_interrupts() -> Iterator[None]:
    """A closed terminal or `kill` counts as Ctrl-C, and a second signal does not cut the tidying short."""

    def interrupt(*_: object) -> NoReturn:
        for number in heeded:
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    def unraisable(event: Any) -> None:
        """Python prints and drops an interrupt that lands in a finaliser, so it is raised again a moment later."""
        if event.exc_type is KeyboardInterrupt:
            signal.signal(signal.SIGALRM, interrupt)
            signal.setitimer(signal.ITIMER_REAL, 0.01)
        else:
            sys.__unraisablehook__(event)

    heeded = [number for number in ENDING_SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
    with ExitStack() as stack:
        stack.callback(setattr, sys, "unraisablehook", sys.unraisablehook)
        for number in heeded:
            stack.callback(signal.signal, number, signal.signal(number, interrupt))
        sys.unraisablehook = unraisable
        yield
