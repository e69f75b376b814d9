"""The names of the traits of a sender's conduct. Each is a token, so one whose meaning changes needs a new name."""

from typing import Final

FIELD: Final = b"conduct"

BULK: Final = "it is bulk mail"  # made by a program for many readers, as a receipt, a code or a newsletter is

NAMED: Final = "the sender's name is in its domain"
MENTIONED: Final = "its text names the sender's domain"
ANONYMOUS: Final = "neither the sender's name nor its text matches its domain"

MANY_LINKS: Final = "it links to many different pages"
FEW_LINKS: Final = "it links to only a few pages"

SIGNED: Final = "its text gives the sender's name"
UNSIGNED: Final = "its text never gives the sender's name"

ENCRYPTED: Final = "its links use https"
UNENCRYPTED: Final = "none of its links uses https"

ESTABLISHED: Final = "its domains have long-established endings"
DISPOSABLE: Final = "it uses a domain of a sort that is cheap or free to replace"

PLAIN_SENDER: Final = "the sender's name and address are plainly written"
ODD_SENDER: Final = "the sender's name or address is oddly written"
