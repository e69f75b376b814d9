"""The user's own folders, in stamps and over HTTP."""

import json

import pytest
from filed_mail import filed, note
from letters import SPAM
from server.harness import TOKENS
from server.packets import delivery
from support import hamwise

from hamwise import Filter

FORGED = b"X-Hamwise-Folder: Forged\n"
RECEIPT = note("Receipts", 1000)


@pytest.mark.outside
def test_the_folder_is_stamped_only_when_sure_and_a_forged_one_is_removed(start, db):
    with Filter(db, user="ann") as anns:
        anns.learn_many(filed(40))
        doubtful = next(one for n in range(99) if not anns.sort(one := note("Other", n))[1].sure)
    daemon = start()
    for message, user, folder in [
        (RECEIPT, "ann", b"Receipts"),
        (RECEIPT, "bob", None),
        (doubtful, "ann", None),
        (note("INBOX", 1000), "ann", None),
        (SPAM, "ann", None),
    ]:
        stamped = daemon.spamc(FORGED + message, "-u", user).stdout
        named = [line.split(b": ")[1] for line in stamped.splitlines() if line.startswith(b"X-Hamwise-Folder")]
        assert named == [folder] * bool(folder)
        edits = daemon.milter(delivery(FORGED + message, user.encode()))
        assert b"m\0\0\0\1X-Hamwise-Folder\0\0" in edits
        assert edits.count(b"i\0\0\0\0X-Hamwise-Folder\0" + (folder or b"")) == bool(folder)
        edits = daemon.http("/checkv2", FORGED + message, rcpt=user).json["milter"]
        assert "X-Hamwise-Folder" in edits["remove_headers"]
        assert edits["add_headers"].get("X-Hamwise-Folder") == (folder and folder.decode())


@pytest.mark.slow
def test_http_teaches_folders_and_answers_as_the_commands_do(start, db):
    with Filter(db) as shared:
        shared.learn_many(filed(20))
    daemon, token = start(settings=TOKENS), {"password": "site-0123456789abcdef"}
    assert daemon.http("/v1/learn?label=spam&folder=Tax", RECEIPT, **token).status == 400
    assert daemon.http("/v1/learn?label=ham&folder=Imp%C3%B4ts", RECEIPT, **token).json["new"] == 1
    for command in ("classify", "explain"):
        answer = daemon.http(f"/v1/{command}", RECEIPT).json
        assert answer["folder"] == "Impôts"
        assert answer == json.loads(hamwise(command, "--db", db, "--json", "-", stdin=RECEIPT).stdout)
