import os
import random
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from letters import letter, scores
from verdicts import judged, mail

from hamwise import Filter, StoreError
from hamwise.engine.journals import expire_all
from hamwise.filter import Digest, engine_of
from hamwise.journal import Place
from hamwise.reports.summary import summary_text
from hamwise.util.paths import journal_path

DAY = 86400


def subjects(page):
    return [entry.subject for entry in page.entries]


def this_week(journal):
    week = journal.weeks()[-1]
    return week.caught, week.missed, week.wrongly_junked, week.unsure


def test_an_entry_says_what_was_judged_and_why(trained):
    message = mail("=?utf-8?q?Gr=C3=BC=C3=9Fe?=", '"Prize Desk" <Win@Lucky.example>', "casino jackpot lottery pills")
    (number,) = trained.journal.record([judged(message)])
    entry = trained.journal.entry(number)
    assert (entry.name, entry.address, entry.subject) == ("Prize Desk", "win@lucky.example", "Grüße")
    assert (entry.verdict, entry.kind, entry.label, entry.place.account) == ("spam", "junked", None, "filter")
    assert "no mail from lucky.example has been learned yet" in entry.reasons
    assert entry.why == "; ".join(entry.reasons[:2])
    assert any("“casino”" in reason or "“jackpot”" in reason for reason in entry.reasons)


def test_words_of_spam_are_quoted_however_thin_the_junk_folder_is(db):
    ham = [letter("ham", n, body=f"agenda w{n}" + " cheap offer" * (n < 6)) for n in range(300)]
    spam = [letter("spam", n, body=f"cheap offer https://w{n}.example") for n in range(9)]
    with Filter(db) as thin:
        thin.learn_many([*((one, "ham") for one in ham), *((one, "spam") for one in spam)])
        thin.journal.record(
            [judged(mail("Hi", "bo@unheard.invalid", body="cheap, and an offer at https://new.example"))]
        )
        why = thin.journal.entry(1).why
    assert "“cheap”" in why and "“offer”" in why and "https" not in why


def test_a_name_cannot_pass_for_the_address(trained):
    senders = ['"<ann@example.org>" <thief@bad.example>', "thief@bad.example (<ann@example.org>)"]
    numbers = trained.journal.record(judged(mail("Hello", sender)) for sender in senders)
    assert [trained.journal.entry(number).address for number in numbers] == ["thief@bad.example"] * 2


def test_an_entry_teaches_as_its_message_would(trained):
    message, twin = letter("spam", 900, body="casino agenda " * 50_000), trained.scratch_copy()
    (number,) = trained.journal.record([judged(message)])
    packed, copy = trained.journal.contents(number)
    assert message.startswith(copy) and len(copy) < len(message)
    trained.learn(Digest.unpack(packed), "ham")
    twin.learn(message, "ham")
    assert trained.label_of(message) == "ham" and scores(trained) == pytest.approx(scores(twin))


def test_good_mail_on_an_account_is_not_copied(trained):
    verdicts = [judged(mail(one), one, place=Place("ann", "INBOX", one.encode())) for one in ("ham", "spam")]
    assert [bool(trained.journal.contents(number)[1]) for number in trained.journal.record(verdicts)] == [False, True]


def test_lessons_mark_entries_and_undoing_them_unmarks(trained):
    journal, verdicts = trained.journal, ("spam", "spam", "ham", "unsure")
    messages = [letter("ham", 900 + number) for number in range(4)]
    journal.record(map(judged, messages, verdicts))
    assert this_week(journal) == (2, 0, 0, 1)
    trained.learn(messages[0], "ham")
    trained.learn_many([(messages[2], "spam"), (messages[3], "spam")])
    assert this_week(journal) == (1, 1, 1, 1)
    assert journal.counts(waiting=True)["unsure"] == 0
    trained.undo_last()
    trained.forget(messages[0])
    assert this_week(journal) == (2, 0, 0, 1)


def test_a_lesson_marks_the_entry_of_its_message_before_it_was_tagged(trained, db):
    with Filter(db, subject_tags=["[SPAM]"]) as tagging:
        tagging.journal.record([judged(mail("Lunch"))])
        tagging.learn(mail("[SPAM] Lunch"), "ham")
    assert trained.journal.entry(1).label == "ham"


def test_a_message_judged_again_keeps_its_entry(trained):
    journal, message = trained.journal, mail("Twice")
    assert journal.record([judged(message, "unsure")]) == journal.record([judged(message, "spam")])
    assert this_week(journal) == (1, 0, 0, 0)


def test_moves_and_renamed_folders_are_followed(trained):
    journal = trained.journal
    journal.record([judged(mail("Bill"), "ham", place=Place("ann", "Junk", b"m"), kind="perhaps_good")])
    journal.moved([Place("ann", "Bills", b"m", "7")], "filed")
    journal.renamed("ann", "Bills", "Money")
    entry = journal.entry(1)
    assert (entry.kind, entry.filed, entry.place) == ("filed", "Money", Place("ann", "Money", b"m", "7"))
    assert subjects(journal.waiting("filed", 5)) == ["Bill"] and not journal.waiting("perhaps_good", 5).entries


def test_the_likeliest_mistakes_come_first(trained):
    verdicts = [("spam", 30), ("spam", 5), ("spam", 1e6), ("unsure", -0.5), ("unsure", 2)]
    trained.journal.record(judged(mail(score), verdict, score=score) for verdict, score in verdicts)
    assert subjects(trained.journal.waiting("junked", 9)) == ["5", "30", "1000000.0"]
    assert subjects(trained.journal.waiting("unsure", 9)) == ["2", "-0.5"]


@pytest.mark.parametrize("listing", ["waiting", "latest", "search"])
def test_pages_cover_everything_once_in_both_directions(trained, listing):
    journal = trained.journal
    journal.record(judged(mail(f"offer {number}"), score=number % 3) for number in range(23))

    def turn(**edge):
        if listing == "waiting":
            return journal.waiting("junked", 5, **edge)
        return journal.latest(5, search="offer" * (listing == "search"), **edge)

    pages = [turn()]
    while pages[-1].later:
        pages.append(turn(after=pages[-1].entries[-1].number))
        assert turn(before=pages[-1].entries[0].number) == pages[-2]
    assert sorted(entry.number for page in pages for entry in page.entries) == list(range(1, 24))


@pytest.mark.parametrize(
    ("search", "found"),
    [
        ("poptavka", [0]), ("POPTÁVKA jan's", [0]), ("jan\u2019s", [1, 0]), ('"new roof"', [0]), ("“roof new”", [1]),
        ("new roof", [1, 0]), ("lodz", [2]), ("grusse", [2]), ("ó", [2, 1, 0]), ("привет", [2]), ('"org grusse"', []),
    ],
)  # fmt: skip
def test_search_ignores_accents_and_takes_phrases(trained, search, found):
    subjects = ["Poptávka: Jan\u2019s new  roof", "Is Jan's roof new?", "Grüße aus Łódź, Привет"]
    trained.journal.record(judged(mail(subject)) for subject in subjects)
    assert [entry.number - 1 for entry in trained.journal.latest(9, search=search).entries] == found


def test_search_takes_any_text(trained):
    journal = trained.journal
    journal.record(judged(mail(subject)) for subject in ('100% "free" OR not', "Grüße aus Köln", "会議の議事録"))
    for search, found in {'"FREE" 0%': 1, "KÖLN ann@": 1, "議事": 1, "example.org": 3, "köln free": 0, "_": 0}.items():
        assert len(journal.latest(9, search=search).entries) == found, search

    @settings(max_examples=50)
    @given(st.text(alphabet="ab\"*-:^()\0 '"))
    def never_fails(search):
        assert len(journal.latest(9, search=search).entries) <= 3

    never_fails()


def test_old_entries_go_and_leave_only_their_counts(trained):
    journal = trained.journal
    journal.record([judged(mail("Confidential 秘密だ"))], now=time.time() - 29 * DAY)
    with Filter(engine_of(trained).location, journal_days=7) as stricter:
        (number,) = stricter.journal.record([judged(mail("New"))])
    assert number == 2 and subjects(journal.latest(9)) == ["New"] and journal.counts()["junked"] == 1
    assert sum(week.caught for week in journal.weeks()) == 2
    left = Path(journal.path).read_bytes()
    assert b"Confidential" not in left and "密だ".encode() not in left  # the index holds three letters at a time


def test_an_account_that_was_given_up_is_dropped_in_the_end(trained):
    for name, days in [("given up", 40), ("stopped", 10)]:
        trained.journal.passed(name, now=time.time() - days * DAY)
    assert [account.name for account in trained.journal.accounts()] == ["stopped"]


@pytest.mark.slow
@pytest.mark.parametrize("at_once", [1, 40])
def test_the_oldest_go_when_it_is_full(db, at_once):
    verdicts = [judged(mail(number, body=random.Random(number).randbytes(50_000).hex())) for number in range(40)]
    with Filter(db, journal_megabytes=1) as spam_filter:
        for start in range(0, 40, at_once):
            spam_filter.journal.record(verdicts[start : start + at_once])
        kept = subjects(spam_filter.journal.latest(99))
        assert kept[0] == "39" and 5 < len(kept) < 25
        assert os.path.getsize(spam_filter.journal.path) <= 1e6


@pytest.mark.slow
def test_a_full_journal_of_small_entries_stays_nearly_full(db):
    dice, held = random.Random(1), []
    with Filter(db, journal_megabytes=1) as spam_filter:
        for _ in range(25):
            spam_filter.journal.record(judged(mail(dice.randbytes(60).hex(), body="hi")) for _ in range(50))
            held.append(sum(spam_filter.journal.counts().values()))
    since_full = held[next(at for at in range(len(held)) if held[at + 1] < held[at] + 50) :]
    assert min(since_full) > 0.7 * max(held)


@pytest.mark.slow
def test_damage_is_an_error_with_a_cure_and_never_another_lesson(trained):
    journal, dice = trained.journal, random.Random(1)
    journal.record(judged(mail(f"Prize {number}")) for number in range(3))
    journal.passed("home", {"host": "imap.example.org"})
    whole = Path(journal.path).read_bytes()

    def taught_from(number):
        entry, contents = journal.entry(number), journal.contents(number)
        return entry and contents and (entry.key, entry.address, entry.subject, entry.place.mark, contents)

    def shown():
        return summary_text(journal.summary(0)), journal.weeks(), journal.counts(), journal.waiting("junked", 9)

    right, refusals = [taught_from(number) for number in (1, 2, 3)], 0
    used = [
        at for at, byte in enumerate(whole) if byte and at > 100 and b"CREATE" not in whole[at // 4096 * 4096 :][:4096]
    ]
    for at in dice.sample(used, 150):
        Path(journal.path).write_bytes(whole[:at] + bytes([whole[at] ^ 1 << dice.randrange(8)]) + whole[at + 1 :])
        try:
            assert all(taught_from(number) in (None, right[number - 1]) for number in (1, 2, 3))
            assert all(account.settings == {"host": "imap.example.org"} for account in journal.accounts())
            shown()
        except StoreError as error:
            refusals += "is damaged; delete it" in str(error)
    assert refusals > 20


def test_the_journals_of_idle_users_expire_and_go_in_the_end(trained):
    idle, gone, busy = (trained.for_user(name).journal for name in ("idle", "gone", "busy"))
    for journal in (idle, gone, busy):
        journal.record([judged(mail("Secret plans"))])
    with closing(sqlite3.connect(idle.path, isolation_level=None)) as db:
        db.execute("UPDATE entries SET time = time - 40 * 86400")
    os.utime(gone.path, (time.time() - 400 * DAY,) * 2)
    expire_all(engine_of(trained))
    assert (idle.since(0), gone.exists, len(busy.since(0))) == ([], False, 1)


def test_senseless_bounds_are_reported_and_drop_nothing(trained, db, caplog):
    trained.journal.record([judged(mail("Kept"))])
    with Filter(db, journal_days=-1) as mistaken:
        assert mistaken.learn(mail("Lesson"), "ham") == "new"
    assert "journal_days" in caplog.text and trained.journal.entry(1)


def test_each_user_has_a_private_journal_that_is_erased_with_them(trained, tmp_path):
    ann, bob = trained.for_user("../Ann"), trained.for_user("bob")
    for user in (ann, bob):
        user.journal.record([judged(mail("Secret plans"))])
    assert not trained.journal.latest(9).entries
    assert Path(ann.journal.path).parent == tmp_path and os.stat(ann.journal.path).st_mode & 0o077 == 0
    ann.erase()
    assert [path for path in tmp_path.iterdir() if b"Secret" in path.read_bytes()] == [Path(bob.journal.path)]


def test_a_model_on_a_server_has_its_journal_on_this_machine():
    paths = {journal_path(f"redis://localhost/{number}", user) for number in (0, 1) for user in ("", "ann")}
    assert len(paths) == 4 and all(path.startswith(os.environ["XDG_STATE_HOME"]) for path in paths)


def test_nothing_is_written_until_something_is_recorded(trained, tmp_path):
    trained.learn(mail("Lesson"), "ham")
    assert trained.journal.summary(0).figures.judged == 0
    assert trained.scratch_copy().journal.record([judged(mail("Dry run"))]) == []
    assert [path.name for path in tmp_path.iterdir()] == ["model.db"]


def test_a_journal_that_is_still_being_made_reads_as_empty_and_is_left_to_its_writer(trained):
    journal = trained.journal
    with closing(sqlite3.connect(journal.path, isolation_level=None)) as writer:
        writer.execute("PRAGMA auto_vacuum = FULL")  # writes the first page, and no tables
        writer.execute("BEGIN IMMEDIATE")
        assert journal.since(0) == []
    begun = Path(journal.path).read_bytes()
    assert (journal.since(0), Path(journal.path).read_bytes()) == ([], begun)
    journal.record([judged(mail("First"))])
    assert subjects(journal.latest(9)) == ["First"]


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["damaged", "folder", "locked", "newer"])
def test_a_broken_journal_stops_neither_verdicts_nor_lessons(trained, fault, caplog):
    journal = trained.journal
    journal.record([judged(mail("First"))])
    with closing(sqlite3.connect(journal.path, isolation_level=None)) as other:
        if fault == "damaged":
            Path(journal.path).write_bytes(b"not a database" * 100)
        elif fault == "folder":
            os.unlink(journal.path)
            os.mkdir(journal.path)
        else:
            other.execute("BEGIN IMMEDIATE" if fault == "locked" else "PRAGMA user_version = 99")
        assert journal.record([judged(mail("Second"))]) == []
        assert trained.learn(mail("Third"), "ham") == "new"
        assert journal.path in caplog.text
        if fault != "locked":
            with pytest.raises(StoreError, match="the journal"):
                journal.latest(1)


@pytest.mark.parametrize("version", [1, 2])
def test_each_format_still_opens(db, version):
    shutil.copy(Path(__file__).with_name(f"format-{version}.verdicts"), f"{db}.verdicts")
    with Filter(db, journal_days=36_500) as spam_filter:
        journal = spam_filter.journal
        (entry,) = journal.latest(9, search="prize").entries
        assert (entry.address, entry.kind, entry.place.folder) == ("win@lucky.example", "junked", "Junk")
        assert journal.accounts()[0].last_error == "the server is away"
        assert journal.alerts(0) == ["A flood came."] * (version > 1)
        packed, copy = journal.contents(entry.number)
        spam_filter.learn(Digest.unpack(packed), "ham")
        assert journal.entry(entry.number).label == spam_filter.label_of(copy) == "ham"
        assert [found.number for found in journal.latest(9, search="prizé w").entries] == [entry.number]
