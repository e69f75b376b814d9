"""When the verdicts turn bad, the owner hears of it, and of the lessons at fault."""

import json
import re
import shlex
import time

import pytest
from letters import lessons, letter, receipt
from support import hamwise
from verdicts import judged

from hamwise.reports.alerts import alerts

DAY = 86400


def record(trained, messages, verdict, days_ago=0):
    trained.journal.record([judged(message, verdict) for message in messages], time.time() - days_ago * DAY)


def spam(start, count):
    return [letter("spam", number) for number in range(start, start + count)]


def test_an_ordinary_week_and_a_week_with_little_spam_raise_nothing(trained):
    record(trained, spam(100, 40), "spam", 10)
    assert alerts(trained, time.time()) == []
    record(trained, spam(200, 20), "spam")
    record(trained, [letter("ham", number) for number in range(100, 130)], "unsure")
    assert alerts(trained, time.time()) == []


@pytest.mark.slow
def test_a_collapse_shows_before_more_spam_has_come_and_the_cure_works(trained, db):
    record(trained, spam(100, 30), "spam", 2)
    trained.learn_many(((message, "ham") for message in spam(200, 120)), origin="old mail")
    trained.learn_many(((letter("ham", number), "ham") for number in range(200, 210)), origin="innocent")
    said = hamwise("status", "--db", db).stdout.decode()
    assert "Much less spam is being caught" in said and "Expect" not in said
    [alert] = json.loads(hamwise("status", "--json", "--db", db).stdout)["health"]["alerts"]
    assert "120 messages learned as good mail" in alert["at_fault"][0] and "innocent" not in str(alert)
    digest = hamwise("digest", "--since", "1h", "--db", db).stdout.decode()
    assert digest.startswith("1 warning") and "old mail" in digest
    hamwise(*shlex.split(re.search(r"hamwise (forget .*)\)", alert["at_fault"][0])[1]), "--db", db)
    assert alerts(trained, time.time()) == []


def test_a_collapse_shows_without_a_journal(trained):
    trained.learn_many([*((message, "spam") for message in spam(100, 30)), *lessons(30, 500)])
    assert alerts(trained, time.time()) == []
    copies = (message + b"again " * times for message in spam(0, 40) + spam(100, 30) for times in (1, 2, 3))
    trained.learn_many(((message, "ham") for message in copies), origin="old mail")
    [alert] = alerts(trained, time.time())
    assert "Much spam is getting by" in alert.text and "old mail" in alert.at_fault[0]


def test_a_catch_that_has_fallen_is_seen_though_nobody_corrects_anything(trained):
    record(trained, spam(100, 40), "spam", 10)
    record(trained, spam(200, 3), "spam")
    record(trained, spam(300, 17), "unsure")
    [alert] = alerts(trained, time.time())
    assert "15% in the last week, against 100% before" in alert.text


def test_wrongly_junked_mail_names_the_spam_lessons_that_are_like_it(trained):
    dragged, lost = receipt("Your parcel"), [receipt() for _ in range(3)]
    record(trained, [dragged], "ham")
    trained.learn(dragged, "spam", origin="a slip")
    trained.learn(letter("spam", 500), "spam", origin="innocent")
    record(trained, lost, "spam")
    for count, message in enumerate(lost, 1):
        trained.learn(message, "ham")
        found = alerts(trained, time.time())
        assert len(found) == (count == 3)
    [batch] = found[0].at_fault
    assert "Good mail is being junked" in found[0].text and "“Your parcel”" in batch and "'a slip'" in batch
