"""bogofilter's command line, as far as hamwise-bogofilter supports it."""

import os
import re
from argparse import Namespace
from collections import Counter
from collections.abc import Sequence
from getopt import GetoptError, gnu_getopt
from typing import NamedTuple

from hamwise.cli import UsageError
from hamwise.results import Label

HELP = """\
usage: hamwise-bogofilter [OPTIONS] < MESSAGE

hamwise behind bogofilter's flags. Exit: 0 spam, 1 ham, 2 unsure, 3 error.

  -p            copy the message to standard output, with an X-Bogosity field
  -e            exit 0 for every verdict
  -u            also learn the verdict, unless it is unsure
  -v, -T, -TT   print the verdict: in full, in short, or the probability alone
  -s, -n        learn as spam, as ham
  -S, -N        forget as spam, as ham; -Sn and -Ns relabel
  -M            classify each message of an mbox
  -b, -B PATH   take paths from standard input, from the arguments
  -I FILE       read FILE, not standard input
  -d FOLDER     use FOLDER/hamwise.db (default: hamwise's own model)
  -o SPAM,HAM   the cut-offs
  -C            read no settings file
  -l            log each verdict and lesson to syslog
  -V, -h        the version, this help"""

_MODEL_FILE = "hamwise.db"  # never wordlist.db, which is bogofilter's own
_LONG = {
    "passthrough": "p",
    "ham-true": "e",
    "update-as-scored": "u",
    "verbosity": "v",
    "fixed-terse-format": "T",
    "register-spam": "s",
    "register-ham": "n",
    "unregister-spam": "S",
    "unregister-nonspam": "N",
    "classify-mbox": "M",
    "classify-stdin": "b",
    "classify-files": "B",
    "input-file=": "I",
    "bogofilter-dir=": "d",
    "no-config-file": "C",
    "use-syslog": "l",
    "version": "V",
    "help": "h",
    "unicode=": "unicode",
}
_SHORT = "peuvTsnSNMbBI:d:o:ClVh"
_CLASHES = {"s": "nSpuT", "n": "NpuT", "S": "NpuT", "N": "puT", "p": "TMbB", "b": "BI", "B": "I", "v": "T"}
_PASSTHROUGH = re.compile(r"--pa[a-z]*|-[^-Ido]*p.*")


class Flags(NamedTuple):
    given: Counter[str]  # how often each letter was given
    paths: list[str]
    input_file: str | None
    store: Namespace  # as `opening.open_filter` takes it

    @property
    def learn(self) -> Label | None:
        return "spam" if self.given["s"] else "ham" if self.given["n"] else None

    @property
    def unlearn(self) -> Label | None:
        return "spam" if self.given["S"] else "ham" if self.given["N"] else None


def parse(arguments: Sequence[str]) -> Flags:
    try:
        pairs, paths = gnu_getopt(list(arguments), _SHORT, list(_LONG))
    except GetoptError as error:
        raise _misuse(error.msg.replace("not recognized", "is not supported")) from None
    letters = {f"--{name.rstrip('=')}": letter for name, letter in _LONG.items()}
    named = [(letters.get(flag, flag[1]), value) for flag, value in pairs]
    given, values = Counter(letter for letter, _ in named), dict(named)
    for flag in given:
        if other := next((letter for letter in _CLASHES.get(flag, "") if given[letter]), None):
            raise _misuse(f"-{flag} cannot be used with -{other}")
    if given["v"] > 1 or given["T"] > 2:
        raise _misuse("-vv and -TTT are not supported; 'hamwise explain' shows the clues")
    if values.get("unicode", "yes").lower() != "yes":
        raise _misuse("only --unicode=yes is supported")
    if bool(paths) != bool(given["B"]):
        raise _misuse("paths go with -B, and -B needs a path")
    spam_cutoff, ham_cutoff = _cutoffs(values.get("o", ""))
    store = Namespace(
        db=os.path.join(values["d"], _MODEL_FILE) if given["d"] else None,
        config=os.devnull if given["C"] else None,
        spam_cutoff=spam_cutoff,
        ham_cutoff=ham_cutoff,
    )
    return Flags(given, paths, values.get("I"), store)


def asks_for_passthrough(arguments: Sequence[str]) -> bool:
    """Whether a command line that cannot be parsed still expects its message back."""
    return any(map(_PASSTHROUGH.fullmatch, arguments))


def _cutoffs(text: str) -> tuple[float | None, float | None]:
    spam, _, ham = text.partition(",")
    try:
        return float(spam) if spam else None, float(ham) if ham else None
    except ValueError:
        raise _misuse(f"-o takes cut-offs such as 0.99,0.2, not {text!r}") from None


def _misuse(problem: str) -> UsageError:
    return UsageError(f"{problem}; see 'hamwise-bogofilter -h'")
