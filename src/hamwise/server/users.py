"""Whose model a request means."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from hamwise.errors import InputError
from hamwise.filter import user_key
from hamwise.util.settings import check

_USER_SETTINGS: dict[str, type] = {"shared_user": str, "users": dict}
_LOCAL_PART = "*"


class UserMap:
    """Turns a name or an address, from any protocol or command, into a user, or into None for the shared model."""

    def __init__(self, users: Mapping[str, object] | None = None, shared_user: str | None = None) -> None:
        self._shared = None if shared_user is None else user_key(shared_user)
        self._users: dict[str, str] = {}
        for address, user in (users or {}).items():
            if not isinstance(user, str):
                raise InputError(f'[serve.users]: quote both sides of {address!r}, as in "a@example.org" = "a"')
            self._users[user_key(address)] = user_key(user)
        self._named = set(self._users.values()) - {_LOCAL_PART}

    def user_of(self, name: str | None) -> str | None:
        """Raises InputError for what can be nobody's name."""
        if name is None:
            return None
        name = user_key(name)
        user = self._users.get(name, name)
        if name not in self._users and "@" in name:
            local, _, domain = name.rpartition("@")
            local = local.partition("+")[0] or local
            address = f"{local}@{domain}"
            user = self._users.get(address) or self._users.get(f"{_LOCAL_PART}@{domain}", address)
            user = user_key(local) if user == _LOCAL_PART else user
        return None if user == self._shared else user

    def lists(self, user: str) -> bool:
        """Whether the settings name this user."""
        return user in self._named

    def reader_of(self, name: str | None) -> str | None:
        """Whose model judges mail for `name`. An impossible name has no lessons, so it gets the shared verdicts."""
        with suppress(InputError):
            return self.user_of(name)
        return None


def read_users(serve: Mapping[str, Any]) -> UserMap:
    """From the `[serve]` table, whose other settings are not looked at. `Config` would slow `filter --user` down."""
    check({name: serve[name] for name in _USER_SETTINGS if name in serve}, _USER_SETTINGS, "[serve]")
    return UserMap(serve.get("users"), serve.get("shared_user"))
