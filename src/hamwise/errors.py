"""Failures that a user can act on. Each message names the cause and the cure in one line."""


class HamwiseError(Exception):
    """Base of every error that hamwise raises on purpose."""


class InputError(HamwiseError, ValueError):
    """A file, argument or setting cannot be used as given."""


class StoreError(HamwiseError):
    """The store cannot be read or written. No half lesson is left in it."""


def lacks_extra(what: str, extra: str) -> str:
    """hamwise is in no package index, so the cure never names it alone."""
    return (
        f"{what} needs the {extra} extra; install hamwise again with it, from its wheel, URL or folder: "
        f"uv tool install --force '.[all]', the same with pipx, or pip install '.[{extra}]'"
    )
