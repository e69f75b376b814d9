"""One mapping of names to users serves the daemon and the commands."""

import json

import pytest
from letters import HAM, NEWSLETTER
from support import hamwise

from hamwise import Filter

SETTINGS = '[serve]\nshared_user = "everyone"\n[serve.users]\n"*@example.org" = "*"\n"info@example.org" = "sales"\n'


@pytest.fixture
def run(db, tmp_path):
    (tmp_path / "config.toml").write_text(SETTINGS)
    return lambda *words: hamwise(*words, "--db", db, "--config", tmp_path / "config.toml", stdin=NEWSLETTER)


def lessons(run):
    return {
        row["user"]: row["spam"] + row["ham"] for row in json.loads(run("status", "--users", "--json").stdout)["users"]
    }


@pytest.mark.outside
def test_commands_teach_and_erase_the_model_that_the_daemon_reads(start, run):
    daemon = start(settings=SETTINGS)
    assert run("train", "--spam", "-", "--user", "Sales+x@example.org").stderr == b""
    assert daemon.calls_spam(NEWSLETTER, "info@example.org") and not daemon.calls_spam(NEWSLETTER, "bob")
    assert run("filter", "--user", "info@example.org").stdout.startswith(b"X-Hamwise: spam")
    run("train", "--ham", "-", "--user", "everyone")
    assert lessons(run) == {None: 201, "sales": 1}
    assert run("forget", "--all", "--user", "sales@example.org").stdout == b"1 forgotten\n"
    assert lessons(run) == {None: 201}


@pytest.mark.slow
def test_lessons_stored_under_a_name_before_it_was_mapped_stay_reachable(run, db):
    name = "sales@example.org"
    with Filter(db, user=name) as earlier:
        earlier.learn_many([(NEWSLETTER, "spam"), (HAM, "ham")])

    def taught(*flags):
        status = json.loads(run("status", "--json", "--user", name, *flags).stdout)
        return status["spam"], status["ham"]

    assert taught() == (1, 1)
    assert b"add --unmapped to reach the 2 lessons" in run("train", "--ham", "-", "--user", name).stderr
    assert (taught(), taught("--unmapped")) == ((0, 1), (1, 1))
    run("forget", "-", "--user", name, "--unmapped")
    assert lessons(run) == {None: 200, "sales": 1, name: 1}
    assert run("forget", "--all", "--user", name).stdout == b"2 forgotten\n"
    assert lessons(run) == {None: 200}


def test_the_table_of_users(run):
    run("train", "--spam", "-", "--user", "zoë")
    heading, shared, own = (line.split() for line in run("status", "--users").stdout.decode().splitlines())
    assert heading == ["last", "taught", "spam", "ham", "size", "journal", "user"]
    assert (shared[1:3], shared[-1], own[1:3], own[-1]) == (["100", "100"], "(shared)", ["1", "0"], "zoë")
