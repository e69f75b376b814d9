"""What a mail server says of a message, and whether that makes it the site's own outgoing mail."""

from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import ip_address

from hamwise.errors import InputError
from hamwise.message.mime.header import shown
from hamwise.server.config import Config
from hamwise.server.users import UserMap

_MOST_RECIPIENTS = 1000  # as in Postfix
_PASSED_ON = (b"delivered-to", b"resent-from", b"x-sieve-redirected-from", b"list-id")


@dataclass
class Envelope:
    client: str = ""  # the IP address that the message came from
    login: str = ""  # of a sender who has authenticated
    sender: str = ""
    recipients: set[str] = field(default_factory=set)
    is_partial: bool = False  # whether there are more recipients than these

    def add_recipient(self, path: str) -> None:
        if len(self.recipients) < _MOST_RECIPIENTS:
            self.recipients.add(bare(path))
        elif bare(path) not in self.recipients:
            self.is_partial = True

    def readers(self, users: UserMap) -> set[str | None]:
        return {users.reader_of(recipient) for recipient in self.recipients} or {None}

    def possible_logins(self, users: UserMap) -> set[str | None]:
        """The users that the recipients would be if people logged in without their domain."""
        return {users.reader_of(user.rpartition("@")[0]) for user in self.readers(users) if user and "@" in user} - {
            None
        }

    @property
    def sole_recipient(self) -> str | None:
        return next(iter(self.recipients)) if len(self.recipients) == 1 else None

    def is_outgoing(self, config: Config) -> bool:
        if self.login or not config.own_networks:
            return bool(self.login)
        try:
            address = ip_address(self.client.removeprefix("IPv6:"))
        except ValueError:
            return False
        address = getattr(address, "ipv4_mapped", None) or address
        return any(address in network for network in config.own_peers)

    def authors(self, users: UserMap) -> set[str | None]:
        """Whose correspondents the recipients of outgoing mail become. A bounce is nobody's."""
        # Whoever has logged in can claim any sender, so the address counts only where it spells the login.
        names = [self.login]
        if not self.login or self.sender.rpartition("@")[0] == self.login.lower():
            names.append(self.sender)
        found = set()
        for name in names if self.sender else ():
            with suppress(InputError):
                found.add(users.user_of(name))
        return found


def is_personal(message: bytes) -> bool:
    """Whether the sender chose its recipients. Absence notes and read receipts answer spammers too."""
    return not (
        shown(message, b"auto-submitted").lower().startswith("auto-")
        or "multipart/report" in shown(message, b"content-type").lower()
        or any(shown(message, name) for name in _PASSED_ON)
    )


def bare(path: str) -> str:
    """An address out of SMTP's angle brackets."""
    return path.strip().strip("<>").lower()[:320]
