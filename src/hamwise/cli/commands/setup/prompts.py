"""Asking at the terminal."""

import os
import sys
import threading
from collections.abc import Sequence
from getpass import getpass

from hamwise.errors import InputError
from hamwise.setup.prompts import numbered
from hamwise.util.text import printable


class TerminalPrompter:
    """With `yes`, only what has no default is asked, and only at a terminal."""

    def __init__(self, *, yes: bool) -> None:
        self.interactive = not yes
        self._terminal = bool(sys.stdin and sys.stdin.isatty())
        # Without a screen, the webbrowser module would start a text browser on top of the questions.
        screen = sys.platform == "darwin" and "SSH_CONNECTION" not in os.environ
        self.has_browser = screen or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))

    def say(self, *lines: str) -> None:
        for line in lines:
            print(printable(line), flush=True)

    def confirm(self, question: str, *, default: bool) -> bool:
        if not self.interactive:
            return True
        answers = {"y": True, "yes": True, "n": False, "no": False, "": default}
        prompt = f"{question} [{'Y/n' if default else 'y/N'}] "
        while (answer := self._read(prompt, "give --yes").lower()) not in answers:
            self.say("Answer y or n.")
        return answers[answer]

    def choose(self, question: str, choices: Sequence[str]) -> int:
        if not self.interactive:
            return 0
        self.say(question, *numbered(choices))
        answers = {str(index + 1): index for index in range(len(choices))} | {"": 0}
        while (answer := self._read("Which? [1] ", "give --yes")) not in answers:
            self.say(f"Answer with a number from 1 to {len(choices)}.")
        return answers[answer]

    def ask(self, question: str, *, default: str = "", instead: str = "give --yes", hidden: bool = False) -> str:
        if default and not self.interactive:
            return default
        if not self._terminal and (hidden or not self.interactive):
            raise InputError(f"there is no terminal at which to ask '{question}'; {instead}")
        prompt = f"{question} [{default}]: " if default else f"{question}: "
        if answer := self._read(prompt, instead, hidden=hidden) or default:
            return answer
        raise InputError(f"there was no answer to '{question}', so nothing was saved; run this again, or {instead}")

    def open(self, url: str) -> None:
        import webbrowser

        if self.has_browser:
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()

    def _read(self, prompt: str, instead: str, *, hidden: bool = False) -> str:
        try:
            if hidden:
                return getpass(printable(prompt))
            print(printable(prompt), end="", flush=True)  # input() misses a Ctrl-C that comes while it prompts
            return input().strip()
        except (EOFError, RuntimeError):  # the second, if standard input is closed
            print()
            raise InputError(f"the input ended, so nothing was changed; answer at a terminal, or {instead}") from None
        except UnicodeDecodeError:
            raise InputError("the answer is not in the terminal's encoding; check LANG") from None
