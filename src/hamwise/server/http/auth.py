"""The secrets that let an HTTP client teach."""

import hmac
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from hamwise.errors import InputError
from hamwise.filter import user_key

_SECRET = re.compile(r"[!-~]+")
_ADVISED_LENGTH = 16


@dataclass(frozen=True)
class Token:
    name: str  # for the log, and the origin of its lessons
    secret: str = field(repr=False)
    user: str | None  # the only one whom it may teach

    @property
    def is_weak(self) -> bool:
        return len(self.secret) < _ADVISED_LENGTH


def read_tokens(table: Mapping[str, object]) -> tuple[Token, ...]:
    """From `[serve.tokens]`. No error quotes an entry, which may have its secret on the wrong side."""
    tokens = []
    for name, entry in table.items():
        match entry:
            case str(secret) if _SECRET.fullmatch(secret):
                tokens.append(Token(name, secret, None))
            case {"token": str(secret), **rest} if _SECRET.fullmatch(secret) and not rest:
                tokens.append(Token(name, secret, None))
            case {"token": str(secret), "user": str(user), **rest} if _SECRET.fullmatch(secret) and not rest:
                tokens.append(Token(name, secret, user_key(user)))
            case _:
                raise InputError(
                    '[serve.tokens]: write NAME = "SECRET" or NAME = { token = "SECRET", user = "USER" }, '
                    "with a secret of ASCII letters, digits and signs"
                )
    if len({token.secret for token in tokens}) < len(tokens):
        raise InputError("[serve.tokens]: two tokens have the same secret; give each its own")
    return tuple(tokens)


def find_token(tokens: Iterable[Token], secret: str) -> Token | None:
    return next((token for token in tokens if secret.isascii() and hmac.compare_digest(token.secret, secret)), None)
