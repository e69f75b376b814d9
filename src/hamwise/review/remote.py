"""What the page needs of the accounts that its mail is on."""

from typing import Protocol

from hamwise.journal import Place
from hamwise.results import Label


class Remote(Protocol):
    """Reaches journalled messages on their accounts. It teaches nothing, and no later pass learns from its moves.

    Each call raises GoneError if the message is not there, and another HamwiseError if the account cannot be reached.
    """

    def locate(self, place: Place) -> Place:
        """Where it is now. The owner may have moved it since the last pass."""

    def fetch(self, place: Place) -> bytes: ...

    def move_for_label(self, place: Place, label: Label) -> Place:
        """Put spam in Junk, and take ham from Junk or the unsure folder to the inbox. Other ham stays where it is."""

    def move(self, place: Place, folder: str) -> Place: ...
