"""Writing a file whole or not at all."""

import os
from pathlib import Path
from tempfile import NamedTemporaryFile

from hamwise.errors import InputError


def replace_file(path: Path, content: bytes, mode: int = 0o600) -> None:
    """A link is followed, so that a file kept among its owner's dotfiles stays there."""
    path = path.resolve()
    if path.exists() and not path.is_file():  # a masked unit is a link to /dev/null
        raise InputError(f"{path} is no ordinary file, so it was not written; remove the link to it, or name another")
    try:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        _write_and_rename(path, content, mode)
    except OSError as error:  # a full disk names no file, and other errors name the draft
        raise OSError(error.errno, error.strerror, str(path)) from error


def _write_and_rename(path: Path, content: bytes, mode: int) -> None:
    with NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.", delete=False) as draft:
        try:
            draft.write(content)
            draft.flush()
            os.fchmod(draft.fileno(), mode)
            os.fsync(draft.fileno())
            os.replace(draft.name, path)
        except BaseException:
            Path(draft.name).unlink(missing_ok=True)
            raise
