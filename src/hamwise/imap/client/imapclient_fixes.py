"""IMAPClient, mended where it stumbles on legal answers."""

import re
import selectors
from contextlib import suppress
from typing import Any

from imapclient import IMAPClient, exceptions, imap_utf7
from imapclient.response_parser import parse_fetch_response

from hamwise.imap.client.records import FolderInfo, FolderStatus

_QUOTED = rb'"(?:[^"\\]|\\.)*"'
_LIST_LINE = re.compile(rb"\(([^)]*)\) +(%s|NIL) +(%s|.+)" % (_QUOTED, _QUOTED), re.IGNORECASE)
_UID = re.compile(rb"[( ]UID (\d+)", re.IGNORECASE)
_NEWS = re.compile(rb"\* \d+ (EXISTS|EXPUNGE|FETCH)", re.IGNORECASE)


class Client(IMAPClient):  # type: ignore[misc]
    """Its parser takes a bare folder name like `Projects[old` for an unclosed bracket, and `007` for 7."""

    def listing(self) -> list[FolderInfo]:
        folders = []
        for line in self._command_and_check("list", '""', '"*"'):
            start, literal = line if isinstance(line, tuple) else (line, None)
            if match := _LIST_LINE.match(start or b""):
                with suppress(UnicodeError):  # or one badly encoded name would hide them all
                    name = imap_utf7.decode(_unquoted(match[3]) if literal is None else literal)
                    delimiter = "" if match[2].upper() == b"NIL" else _unquoted(match[2]).decode()
                    folders.append(FolderInfo(name, delimiter, frozenset(match[1].decode().lower().split())))
        return folders

    def status_of(self, folder: str) -> FolderStatus:
        names = ("UIDVALIDITY", "UIDNEXT", "MESSAGES")
        last = self._command_and_check("status", self._normalise_folder(folder), f"({' '.join(names)})")[-1]
        figures = dict(re.findall(rb"([A-Z]+) (\d+)", (last or b"").rpartition(b"(")[2].upper()))
        return FolderStatus(*(int(figures.get(name.encode(), 0)) for name in names))

    def uids_in(self, span: str) -> set[int]:
        """By FETCH. IMAPClient's own drops every answer to a span such as `1:*`."""
        self._imap.untagged_responses.pop("FETCH", None)
        lines = self._command_and_check("fetch", span, "(UID)", uid=True)
        return {int(found[1]) for line in lines if isinstance(line, bytes) and (found := _UID.search(line))}

    def idle_until_news(self, seconds: float) -> None:
        """`idle_check` reads without waiting, and so breaks on a line that comes in two packets."""
        has_news, is_in_a_line = self._begin_idle(), self._take_a_byte()
        if not (has_news or is_in_a_line):
            with selectors.DefaultSelector() as selector:
                selector.register(self.socket(), selectors.EVENT_READ)
                selector.select(seconds)
        self._imap.send(b"DONE\r\n")
        if is_in_a_line:
            self._imap.readline()
        self._consume_until_tagged_response(self._idle_tag, "IDLE")

    def _begin_idle(self) -> bool:
        """Gives whether news came before the server's "+", which IMAPClient takes for an error."""
        self._idle_tag, news = self._imap._command("IDLE"), False
        while (line := self._imap._get_response()) is not None:
            if answer := self._imap.tagged_commands[self._idle_tag]:
                del self._imap.tagged_commands[self._idle_tag]
                self._checkok("idle", *answer)
                raise exceptions.ProtocolError("IDLE ended before it began")
            news = news or bool(_NEWS.match(line))
        return news

    def hang_up(self) -> None:
        with suppress(OSError):
            self.shutdown()

    def fetched_before_failure(self) -> Any:
        """What a FETCH gave before it was refused or cut off."""
        lines = self._imap.untagged_responses.pop("FETCH", [])
        while lines and isinstance(lines[-1], tuple):  # a message that lacks its end
            lines.pop()
        try:
            return parse_fetch_response(lines or [None], self.normalise_times)
        except (exceptions.ProtocolError, ValueError):
            return {}

    def _take_a_byte(self) -> bool:
        """If one has come. News in one packet with the start of IDLE lies in a buffer, where no selector sees it."""
        timeout = self.socket().gettimeout()
        self.socket().setblocking(False)
        try:
            return bool(self._imap.read(1))
        except OSError:
            return False
        finally:
            self.socket().settimeout(timeout)


def _unquoted(word: bytes) -> bytes:
    return re.sub(rb"\\(.)", rb"\1", word[1:-1]) if word.startswith(b'"') else word
