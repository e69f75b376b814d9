"""OAuth 2 access tokens, from the grant that a sign-in left."""

import json
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from oauthlib.oauth2 import Client, OAuth2Error
from oauthlib.oauth2.rfc6749.parameters import parse_token_response

from hamwise.accounts.errors import TemporaryError
from hamwise.accounts.https import fetch
from hamwise.errors import InputError

_TEMPORARY_ERRORS = {"server_error", "temporarily_unavailable", "missing_token"}


class DeniedError(InputError):
    """The authorisation server said no, and would again."""

    def __init__(self, code: str, description: str = "") -> None:
        self.code = code
        # Microsoft's descriptions go on with lines of trace numbers.
        super().__init__(": ".join([code, *description.splitlines()[:1]])[:300])


class Authority(NamedTuple):
    """An authorisation server. The device-code flow needs its `device_url`, and the browser flow the other."""

    name: str
    token_url: str
    scope: str
    device_url: str | None = None
    authorisation_url: str | None = None

    @property
    def is_microsoft(self) -> bool:
        """Under its own name, or as the issuer of one organisation."""
        return self.name == "microsoft" or self.token_url.startswith("https://login.microsoftonline.")


@dataclass(frozen=True)
class OwnClient:
    """The user's own registration: hamwise has none, and borrows nobody's."""

    id: str
    secret: str | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Grant:
    """All that a refresh or another sign-in needs. It is stored whole, so no setting can send the token elsewhere."""

    authority: Authority
    client: OwnClient
    refresh_token: str = field(repr=False)

    def pack(self) -> str:
        parts = {"authority": self.authority._asdict(), "client": vars(self.client)}
        return json.dumps(parts | {"refresh_token": self.refresh_token})

    @classmethod
    def unpack(cls, text: str) -> "Grant":
        try:
            parts = json.loads(text)
            return cls(Authority(**parts["authority"]), OwnClient(**parts["client"]), parts["refresh_token"])
        except (ValueError, TypeError, KeyError):
            raise DeniedError("what is stored is no sign-in") from None

    def refresh(self, ca_file: str | None) -> tuple[str, "Grant"]:
        """An access token, and the grant to use next time."""
        form = Client(self.client.id).prepare_refresh_body(
            refresh_token=self.refresh_token, client_id=self.client.id, client_secret=self.client.secret
        )
        tokens = request_tokens(self.authority.token_url, form, ca_file)
        return tokens["access_token"], replace(self, refresh_token=tokens.get("refresh_token") or self.refresh_token)


def request_tokens(token_url: str, form: str, ca_file: str | None) -> dict[str, Any]:
    status, body = fetch(token_url, form, ca_file=ca_file)
    try:
        return dict(parse_token_response(body.decode()))
    except OAuth2Error as error:
        if status < 500 and status != 429 and error.error not in _TEMPORARY_ERRORS:
            raise DeniedError(str(error.error), str(error.description or "")) from None
    except (ValueError, TypeError, AttributeError):  # a page, such as a hotel's, in place of JSON
        pass
    raise TemporaryError(f"{token_url} gives no token just now (status {status}); try again later")
