"""Changing accounts in the settings file, and leaving its owner's lines and comments where they are."""

import codecs
import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import Comment, Table, Trivia

from hamwise.accounts.account import Account, accounts
from hamwise.errors import InputError
from hamwise.util.files import replace_file
from hamwise.util.settings import read_settings, settings_path

BARE = ""  # the name of an account that is the [imap] table itself

_OFFERED = ("digest", "blocked_folder")  # an empty string is kept for these, so that `setup` offers them no more
_DEFAULTS = {field.name: field.default for field in fields(Account)}


class SettingsFile:
    """Changes stay in memory until `save`."""

    def __init__(self, path: str | None = None) -> None:
        self.path = Path(settings_path(path)).absolute()
        self._found = self._read()
        if self._found:
            read_settings(str(self.path))  # for its complaints
        self._text = self._found.decode("utf-8-sig").replace("\r\n", "\n")
        self._private = False

    def accounts(self) -> dict[str, Account]:
        return _accounts(self._text)

    def common(self) -> dict[str, Any]:
        """What a new account would inherit."""
        return {} if BARE in self.accounts() else _common(self._text)

    def get(self, key: str) -> object:
        """One of the filter's own settings, or None."""
        return tomllib.loads(self._text).get(key)

    def put(self, name: str, account: Account) -> None:
        """Add an account, or change one. Only the lines that have to differ are written."""
        text, expected = self._text, self.accounts()
        if name != BARE and BARE in expected:
            # Left in [imap], the first account would vanish and lend its settings to the second.
            first = expected.pop(BARE)
            first_name = first.name if first.login == name else first.login
            text = _reheaded(text, BARE, f"[imap.{tomlkit.key(first_name).as_string()}]")
            expected[first_name] = first
        common = {} if name == BARE else _common(text)
        before = _values(expected[name]) if name in expected else _DEFAULTS | common | {"host": None, "login": None}
        changes = {key: value for key, value in _values(account).items() if value != before[key]}
        unset = [key for key, value in changes.items() if value == _DEFAULTS[key] and key not in common]
        lines = {key: "" if value is None else value for key, value in changes.items() if key not in unset}
        if declined := [key for key in _OFFERED if getattr(account, key) == ""]:
            lines, unset = lines | dict.fromkeys(declined, ""), [key for key in unset if key not in declined]
        if name in expected:
            text = _edited(text, name, lines, unset)
        else:
            text = f"{text.rstrip()}\n\n".lstrip("\n") + tomlkit.dumps({"imap": {name: lines}})
        self._accept(text, expected | {name: account})
        self._private |= any(map(lines.get, ("password_command", "token_command")))  # it may spell the secret out

    def drop(self, name: str) -> None:
        text = _edited(self._text, name, {}, list(_DEFAULTS))
        self._accept(_reheaded(text, name, ""), {key: one for key, one in self.accounts().items() if key != name})

    def set(self, key: str, value: str | float) -> None:
        """One of the filter's own settings, which come before any table."""
        document = tomlkit.parse(self._text)
        if key in document:
            document[key] = value
        self._text = document.as_string() if key in document else tomlkit.dumps({key: value}) + self._text
        self._private |= "://" in str(value)  # a store's URL may hold its password

    def save(self) -> None:
        if self._read() != self._found:
            raise InputError(f"{self.path} was changed meanwhile, so nothing was saved; run this again")
        content = self._text.replace("\n", "\r\n" if b"\r\n" in self._found else "\n").encode()
        content = codecs.BOM_UTF8 * self._found.startswith(codecs.BOM_UTF8) + content
        if content != self._found:
            mode = self.path.stat().st_mode & 0o777 if self.path.exists() and not self._private else 0o600
            replace_file(self.path, content, mode)
            self._found = content

    def restorer(self) -> Callable[[], None]:
        """What puts the file back as it is now."""
        found, existed = self._found, self.path.exists()

        def restore() -> None:
            if not existed:
                self.path.unlink(missing_ok=True)
            elif self._read() != found:
                replace_file(self.path, found, self.path.stat().st_mode & 0o777)

        return restore

    def _read(self) -> bytes:
        return self.path.read_bytes() if self.path.exists() else b""

    def _accept(self, text: str, expected: Mapping[str, Account]) -> None:
        """An edit counts only if the file then means what it should: TOML has many ways to write a table."""
        with suppress(ValueError):
            if _meaning(_accounts(text)) == _meaning(expected):
                self._text = text
                return
        raise InputError(f"{self.path} cannot be edited safely; give each account a whole [imap.NAME] table in it")


def _accounts(text: str) -> dict[str, Account]:
    return accounts(tomllib.loads(text).get("imap", {}))


def _common(text: str) -> dict[str, Any]:
    return {key: value for key, value in tomllib.loads(text).get("imap", {}).items() if not isinstance(value, dict)}


def _values(account: Account) -> dict[str, Any]:
    """An empty string is how a table cancels what it would inherit."""
    return {key: None if value == "" else value for key, value in vars(account).items()}


def _meaning(named: Mapping[str, Account]) -> dict[str, dict[str, Any]]:
    return {name: _values(account) for name, account in named.items()}


def _edited(text: str, name: str, lines: Mapping[str, Any], unset: Sequence[str]) -> str:
    document: Any = tomlkit.parse(text)
    table = document["imap"] if name == BARE else document["imap"][name]
    # Comments at the end of a table are about what follows it, so new lines go before them.
    body = table.value.body if isinstance(table, Table) else []
    trailing: list[Any] = []
    while body and body[-1][0] is None and body[-1][1].as_string():
        trailing.insert(0, body.pop())
    table.update(lines)
    leaving = {place: item.trivia for place, (key, item) in enumerate(body) if key is not None and key.key in unset}
    for key in unset:
        table.pop(key, None)
    for place, trivia in leaving.items():
        if trivia.comment:  # it outlasts its line
            body[place] = (None, Comment(Trivia(trivia.indent, "", trivia.comment)))
    body += trailing
    return str(document.as_string())


def _reheaded(text: str, name: str, header: str) -> str:
    """With another header for the account's table, or none. A comment on that line stays."""
    target: dict[str, Any] = {"imap": {} if name == BARE else {name: {}}}

    def change(line: re.Match[str]) -> str:
        try:
            if tomllib.loads(line[1]) != target:
                return line[0]
        except tomllib.TOMLDecodeError:
            return line[0]
        return header + line[2] if header else line[2].lstrip()

    return re.sub(r"^[ \t]*(\[.*?\])([ \t]*(?:#.*)?(?:\n|\Z))", change, text, flags=re.MULTILINE)
