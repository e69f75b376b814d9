"""Big providers' ways, as their documents and other clients' bug reports tell them, replayed in front of Dovecot."""

import re
from collections import defaultdict
from contextlib import suppress
from typing import ClassVar

from imap.relay import Relay, close_socket


class Profile:
    """One connection. `ask` gives the command for the server, or answers it; `tell` gives a line for the client."""

    capabilities = "IMAP4rev1 LITERAL+ NAMESPACE UIDPLUS MOVE IDLE ID"
    junk, archive, labels = "Junk", "Archive", ""
    special_uses: ClassVar = {}
    not_mail: ClassVar = {}  # folders, with what they hold

    def ask(self, command):
        return command

    def tell(self, line):
        return line


class Answer(str):
    """The provider's own answer, which the server never hears of."""


class Replay(Relay):
    def __init__(self, server_port, profile):
        self._profiles = defaultdict(profile)
        super().__init__(server_port)

    def _ask(self, client, line):
        tag, _, command = line.decode("latin-1").partition(" ")
        asked = self._profiles[client].ask(command.rstrip("\r\n")) if command else command
        if isinstance(asked, Answer):
            client.sendall(f"{asked.replace('TAG', tag)}\r\n".encode())
            return b""
        return f"{tag} {asked}\r\n".encode("latin-1") if command else line

    def _downwards(self, client, server):
        profile = self._profiles[client]
        with suppress(OSError), server.makefile("rb") as lines:
            for raw in lines:
                line = re.sub(r"(?<=CAPABILITY )IMAP4rev1[^\]\r]*", profile.capabilities, raw.decode("latin-1"))
                if (listed := re.match(r'\* LIST \((.*?)\) "/" "?(.*?)"?\r', line)) and listed[
                    2
                ] in profile.special_uses:
                    line = line.replace("(", f"(\\{profile.special_uses[listed[2]]} ", 1)
                literal = re.search(r"\{(\d+)\}\r\n", line)
                client.sendall(profile.tell(line).encode("latin-1") + (lines.read(int(literal[1])) if literal else b""))
        close_socket(client)


class Gmail(Profile):
    """All Mail shows what is in the inbox and under each label. The owner's side keeps it so."""

    capabilities = f"{Profile.capabilities} X-GM-EXT-1 SPECIAL-USE"
    junk, archive = "[Gmail]/Spam", "[Gmail]/All Mail"
    special_uses: ClassVar = {junk: "Junk", archive: "All"}


def stand_in(number):
    return (
        "MIME-Version: 1.0\r\nFrom: Microsoft Exchange Server\r\nTo: owner@example.org\r\n"
        f"Subject: Retrieval using the IMAP4 protocol failed for the following message: {number}\r\n\r\n"
        "The server couldn't retrieve the following message.\r\n"
    ).encode()


def sync_log(number):
    return (
        "From: Owner <owner@example.org>\r\nTo: Owner\r\n <Owner@example.org>\r\n"
        "Subject: Synchronisierungsprotokoll:\r\n"
        f"Message-ID: <log{number}@example.org>\r\n\r\n12:00:{number:02} Fehler beim Synchronisieren\r\n"
    ).encode()


def apple_note(number):
    return (
        "X-Uniform-Type-Identifier: com.apple.mail-note\r\nFrom: owner@example.org\r\n"
        f"Subject: Shopping {number}\r\nMessage-ID: <note{number}@example.org>\r\n\r\nEggs, flour\r\n"
    ).encode()


class Microsoft(Profile):
    """A German mailbox."""

    junk, archive = "Junk-E-Mail", "Archiv"
    special_uses: ClassVar = {junk: "Junk"}
    not_mail: ClassVar = {"Kalender": stand_in, "Kontakte": stand_in, "Synchronisierungsprobleme": sync_log}

    def tell(self, line):
        return "* 0 RECENT\r\n" * line.startswith("+ idling") + line


class Yahoo(Profile):
    """It serves at most a thousand messages a command, leaves fields out, and pairs UIDs wrongly in COPYUID."""

    capabilities = "IMAP4rev1 LITERAL+ NAMESPACE UIDPLUS MOVE ID MESSAGELIMIT=1000"
    junk = "Bulk"
    special_uses: ClassVar = {junk: "Junk", "Archive": "Archive"}

    def ask(self, command):
        if command.count(",") >= 1000:
            return Answer("TAG NO [MESSAGELIMIT 1000] Too many messages")
        return re.sub(r" (RECEIVED|LIST-ID)\b", "", command)

    def tell(self, line):
        return re.sub(r"(COPYUID \d+ \S+ )[^\]]+", r"\g<1>1", line)


class ICloud(Profile):
    capabilities = "IMAP4rev1 NAMESPACE UIDPLUS IDLE ID"
    not_mail: ClassVar = {"Notes": apple_note}

    def ask(self, command):
        return Answer("TAG OK FETCH completed") if re.search(r"FETCH .*RFC822[ )]", command) else command


class Proton(Profile):
    junk, labels = "Spam", "Folders/"
    special_uses: ClassVar = {junk: "Junk", "Archive": "Archive"}
    messages = 0

    def ask(self, command):
        refused = not self.messages and re.match(r"UID (SEARCH .*\bUID |FETCH \S*\*)", command)
        return Answer("TAG NO no such message") if refused else command

    def tell(self, line):
        if news := re.match(r"\* (\d+) (EXISTS|EXPUNGE)", line):
            self.messages = int(news[1]) if news[2] == "EXISTS" else self.messages - 1
        return line


class Zoho(Profile):
    junk = "Spam"
    special_uses: ClassVar = {junk: "Junk"}


class QQ(Profile):
    """It passes over the search keys that it does not know."""

    def ask(self, command):
        return re.sub(r"\b(UN)?(FLAGGED|ANSWERED)\b", "ALL", command) if "SEARCH" in command else command


class MailRu(Profile):
    junk = "Spam"

    def ask(self, command):
        return Answer("TAG NO [CANNOT] Unsupported search criterion: SINCE") if " SINCE " in command else command


class NetEase(Profile):
    """It tells UIDNEXT nowhere, and opens no folder for a client that has not named itself."""

    capabilities = "IMAP4rev1 LITERAL+ ID"
    junk = "垃圾邮件"
    special_uses: ClassVar = {"&V4NXPpCuTvY-": "Junk"}
    named = False

    def ask(self, command):
        self.named = self.named or command.startswith("ID ")
        if command.startswith(("SELECT", "EXAMINE")) and not self.named:
            return Answer("TAG NO SELECT Unsafe Login.")
        return command.replace(" UIDNEXT", "")

    def tell(self, line):
        return "" if line.startswith("* OK [UIDNEXT") else line


PROFILES = (Gmail, Microsoft, Yahoo, ICloud, Proton, Zoho, QQ, MailRu, NetEase)
