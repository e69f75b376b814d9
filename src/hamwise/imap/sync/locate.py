"""Finding a journalled message on its account. The owner may have moved it since the last scan."""

from typing import NamedTuple

from hamwise.imap.client.commands import ImapSession, around
from hamwise.imap.client.errors import RefusedError
from hamwise.imap.client.records import MessageInfo
from hamwise.imap.sync.folders import FILING, Layout
from hamwise.imap.sync.state import State
from hamwise.journal import Place
from hamwise.results import INBOX


class Found(NamedTuple):
    folder: str
    validity: int
    copies: list[MessageInfo]  # a message may have been delivered twice


def locate(imap: ImapSession, state: State, layout: Layout, place: Place) -> Found | None:
    """Where the message is now, with that folder open."""
    known = state.placements(mark=place.mark, placed=True)
    likely = [place.folder, *(placement.folder for placement in known)]
    last_scans, withheld = state.last_scans(), False
    folders = [*likely, INBOX, layout.junk, *layout.having("unsure", "blocked", *FILING, "ignored")]
    # All Mail shows a message wherever it is, so it goes last.
    for folder in sorted(filter(layout.roles.get, dict.fromkeys(folders)), key=layout.having("all").__contains__):
        listed = folder in last_scans and not state.uids(folder, "unlisted")
        if folder not in likely and listed and imap.peek(folder) == last_scans[folder].status:
            continue
        validity = imap.open(folder).validity
        for recorded in (True, False):
            if recorded:
                uids = imap.among([one.uid for one in known if one.uid and one.folder == folder])
            else:
                uids = set(imap.search(around(int(place.hint or 0))))
            infos = imap.describe(uids)
            withheld = withheld or len(infos) < len(uids)
            if copies := [info for info in infos if info.fingerprint == place.mark and not info.deleted]:
                return Found(folder, validity, copies)
    if withheld:
        raise RefusedError("the server would not show the message; try again later")
    return None
