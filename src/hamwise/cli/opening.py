"""The Filter that a command's options describe."""

import os
from typing import TYPE_CHECKING, Any

from hamwise.util.settings import FILTER_SETTINGS, read_settings

if TYPE_CHECKING:
    from argparse import Namespace

    from hamwise.filter import Filter


def open_filter(options: "Namespace", **overrides: Any) -> "Filter":
    """The command line wins over the environment, and that over the settings file."""
    from hamwise.filter import Filter

    settings = read_settings(options.config)
    arguments = {name: value for name, value in settings.items() if name in FILTER_SETTINGS}
    if db := os.environ.get("HAMWISE_DB"):
        arguments["db"] = db
    given = {name: value for name in (*FILTER_SETTINGS, "user") if (value := getattr(options, name, None)) is not None}
    arguments |= given | overrides
    if arguments.get("user") is None or getattr(options, "unmapped", False):
        return Filter(**arguments)
    from hamwise.cli.users import mapped

    return mapped(
        Filter(**arguments), arguments["user"], settings.get("serve", {}), tending=hasattr(options, "tending")
    )
