"""The settings file."""

import os
from collections.abc import Mapping
from typing import Any

from hamwise.errors import InputError
from hamwise.util.paths import is_url, xdg_path

# These are also the names of Filter's arguments.
FILTER_SETTINGS: dict[str, type] = {
    "db": str,
    "spam_cutoff": float,
    "ham_cutoff": float,
    "max_megabytes": float,
    "subject_tags": list,
    "journal_days": float,
    "journal_megabytes": float,
}
_FOR_COMMANDS: dict[str, type] = {"journal": bool, "imap": dict, "serve": dict}
_IN_WORDS = {str: "a quoted string", float: "a number", int: "a whole number", bool: "true or false", dict: "a table"}


def settings_path(path: str | None = None) -> str:
    """`path`, else HAMWISE_CONFIG, else the file in the user's configuration folder."""
    return path or os.environ.get("HAMWISE_CONFIG") or xdg_path("config", "hamwise", "config.toml")


def read_settings(path: str | None = None) -> dict[str, Any]:
    """The file is optional unless it was named."""
    named, path = path or os.environ.get("HAMWISE_CONFIG"), settings_path(path)
    if not named and not os.path.exists(path):
        return {}
    import tomllib

    try:
        with open(path, encoding="utf-8-sig") as file:
            settings = tomllib.loads(file.read())
    except OSError as error:
        raise InputError(f"the settings file {path} cannot be read: {error.strerror}") from error
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML in UTF-8: {error}") from error
    check(settings, FILTER_SETTINGS | _FOR_COMMANDS, path)
    if "db" in settings and not is_url(settings["db"]):
        settings["db"] = os.path.join(os.path.dirname(path), os.path.expanduser(settings["db"]))
    return settings


def check(table: Mapping[str, Any], types: Mapping[str, type], where: str) -> None:
    """Refuse a misspelt name or a value of the wrong type. A list is a list of strings."""
    for name, value in table.items():
        if name not in types:
            raise InputError(f"{where}: {name!r} is not a setting; there are {', '.join(types)}")
        fits = type(value) is types[name] or (types[name] is float and type(value) is int)
        if not fits or (isinstance(value, list) and not all(isinstance(item, str) for item in value)):
            raise InputError(f"{where}: {name} must be {_IN_WORDS.get(types[name], 'a list of quoted strings')}")
