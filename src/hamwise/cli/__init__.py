"""The `hamwise` command. Each subcommand is a module with `configure(parser)` and `run(options) -> int`."""

import atexit
import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from hamwise.cli.output import warn
from hamwise.errors import HamwiseError, InputError

# Only the chosen command's module is imported: start-up is most of the cost of filtering one message.
AUDIENCES = {
    "To keep a mail account clean": {
        "setup": "add, change or remove an account; start here",
        "review": "see what was junked, and correct it, in a browser",
        "digest": "summarise what was junked, unsure and filed",
        "trust": "never call these senders' mail spam",
        "block": "always call these senders' mail spam",
        "status": "say how it is doing, and what would help",
        "imap": "watch the inbox, as the service does; list or undo its moves",
    },
    "For mail in files": {
        "train": "learn from spam, ham and your folders",
        "classify": "give a verdict for each message",
        "explain": "show the clues behind a verdict",
        "forget": "undo lessons",
        "copy": "back a model up, or copy it to another store",
    },
    "For mail servers and web apps": {
        "filter": "stamp a verdict on the message on standard input",
        "serve": "answer as spamd, as a milter or over HTTP",
    },
    "For students and the curious": {
        "evaluate": "measure accuracy on labelled mail",
        "tokens": "list the tokens of a message",
        "table": "classify the rows of a CSV or TSV file",
    },
}
COMMANDS = [command for commands in AUDIENCES.values() for command in commands]


class UsageError(InputError):
    """The command line itself is wrong."""


def console() -> NoReturn:
    status = main()
    if sys.argv[1:2] in (["filter"], ["train"], ["classify"]):
        # Their files are closed by now, and Python's own tidying up is a tenth of the time for one message.
        with suppress(OSError):
            sys.stdout.flush()
        atexit._run_exitfuncs()
        os._exit(status)
    sys.exit(status)


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace", write_through=False)
    gc.set_threshold(50_000)  # commands make almost no cycles, and looking for them is a tenth of start-up
    try:
        status = _dispatch(list(sys.argv[1:] if arguments is None else arguments))
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has all it wants, as `head` does. Python flushes once more on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except HamwiseError as error:
        warn(str(error))
        return 2 if isinstance(error, UsageError) else 1
    except OSError as error:
        warn(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        return 1
    except (KeyboardInterrupt, RuntimeError, ImportError) as error:
        # Python wraps an interrupt that comes while it makes a class or loads a compiled module.
        if not any(isinstance(cause, KeyboardInterrupt) for cause in (error, error.__cause__, error.__context__)):
            raise
        warn("interrupted; run the command again to finish")
        return 130
    return status


def _dispatch(arguments: list[str]) -> int:
    name = arguments[0] if arguments else "--help"
    if name in ("-h", "--help", "help"):
        print("usage: hamwise COMMAND [OPTIONS]\n\nA Naive Bayes spam filter that learns your mail.")
        for audience, commands in AUDIENCES.items():
            print(f"\n{audience}:", *(f"  {command:10}{summary}" for command, summary in commands.items()), sep="\n")
        print("\n'hamwise COMMAND --help' lists a command's options.")
        return 0
    if name == "--version":
        from importlib.metadata import version

        print("hamwise", version("hamwise"))
        return 0
    if name not in COMMANDS:
        raise UsageError(f"{name!r} is not a command; begin with one of {', '.join(COMMANDS)}")
    command = importlib.import_module(f"hamwise.cli.commands.{name}")
    if hasattr(command, "parse_quickly") and (given := command.parse_quickly(arguments[1:])):
        return int(command.run(given))
    from hamwise.cli.args import parse

    try:
        given = parse(name, command, arguments[1:])
    except UsageError as error:
        if not hasattr(command, "misused"):
            raise
        return int(command.misused(error, arguments))
    return int(command.run(given))
