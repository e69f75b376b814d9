import doctest
import email
import email.policy
import io
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from letters import PROBES, lessons, letter, scores
from support import ROOT

from hamwise import Filter, InputError, SentMail, StoreError
from hamwise.cli import main
from hamwise.message.tokens import TokenisedMessage


def trained(count=30, **options):
    spam_filter = Filter(":memory:", **options)
    spam_filter.learn_many(lessons(count))
    return spam_filter


TRAINED = trained()
FRAGMENTS = [
    *b"Subject: |From |Content-Type: |text/html|multipart/mixed; boundary=b|message/rfc822|; charset=|utf-16".split(
        b"|"
    ),
    *b"\n|\r\n|\n\n|\n--b\n|\n--b--|Content-Transfer-Encoding: |base64|quoted-printable|=?|?b?|?q?|?=|\0|\xff".split(
        b"|"
    ),
    *b'<|<a href="http://|">|<style>|</style>|{display:none}|<p style="|color:|font-size:|; name=|&#|\xd0\xb0a'.split(
        b"|"
    ),
]
mail_like = st.lists(st.sampled_from(FRAGMENTS) | st.binary(max_size=8), max_size=40).map(b"".join)


def test_an_empty_or_one_class_model_is_unsure_and_says_why():
    spam_filter = Filter(":memory:")
    assert spam_filter.classify(PROBES[0]) == ("unsure", 0.5, 0.0, "no spam or ham has been learned yet", None)
    spam_filter.learn(PROBES[1], "spam")
    assert spam_filter.classify(PROBES[1]) == ("unsure", 0.5, 0.0, "no ham has been learned yet", None)


@pytest.mark.parametrize("count", [1, 2, 5])
def test_it_is_useful_from_the_first_lessons(count):
    assert [score > 0 for score in scores(trained(count))] == [False, True] * 3


@pytest.mark.slow
@given(mail_like | st.binary() | st.text())
def test_anything_gets_a_verdict_that_its_clues_add_up_to_and_can_be_learned(message):
    result, baseline, clues, _ = TRAINED.explain(message)
    assert result == TRAINED.classify(message)
    assert math.isfinite(result.score)
    assert baseline + sum(clue.contribution for clue in clues) == pytest.approx(result.score, abs=1e-9)
    assert Filter(":memory:").learn(message, "spam") == "new"


ORIGINAL = b"Subject: lunch\nFrom: a@example.org\nMessage-ID: <1@example.org>\n\nSoup?\nFrom noon on.\n"


@pytest.mark.parametrize(
    "form",
    [
        ORIGINAL.replace(b"\n", b"\r\n"),
        b"From a@example.org Mon Mar  2 09:00:00 2026\n" + ORIGINAL.replace(b"\nFrom n", b"\n>From n") + b"\n",
        b"Status: RO\nX-UID: 7\nX-Hamwise: ham\nX-Spam-Status: No,\n\ttests=NONE\nReceived: by mx\n" + ORIGINAL,
        ORIGINAL.replace(b"lunch", b"***SPAM*** lunch"),
        b"\xef\xbb\xbf" + ORIGINAL,
        b"X-Spam-Flag: YES\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\nA report.\n--b\n"
        b"Content-Type: message/rfc822; x-spam-type=original\n\n" + ORIGINAL + b"\n--b--\n",
        email.message_from_bytes(ORIGINAL),
        email.message_from_string(ORIGINAL.decode(), policy=email.policy.SMTP),
    ],
)
def test_a_message_is_the_same_lesson_however_it_arrives(form):
    spam_filter = Filter(":memory:")
    spam_filter.learn(ORIGINAL, "ham")
    assert spam_filter.learn(form, "ham") == "known"


def test_a_message_id_alone_is_not_identity():
    tally = Filter(":memory:").learn_many([(ORIGINAL, "ham"), (ORIGINAL.replace(b"Soup", b"Pills"), "spam")])
    assert (tally.new, tally.conflicting) == (2, 0)


@pytest.mark.slow
@pytest.mark.parametrize(("looks_like", "label"), [("ham", "spam"), ("spam", "ham")])
@pytest.mark.parametrize("first_in_a_batch", [False, True])
def test_a_correction_turns_the_message_and_a_near_copy_and_lasts(looks_like, label, first_in_a_batch):
    spam_filter, message = trained(), letter(looks_like, 500)
    near_copy = message.replace(b"Message-ID: <", b"Message-ID: <9").replace(b"\n\n", b"\n\nhello again\n")
    if first_in_a_batch:
        spam_filter.learn_many([(message, label), *lessons(30, start=100)])
    assert spam_filter.classify(message).verdict != label
    assert spam_filter.learn(message, label) == ("corrected" if first_in_a_batch else "new")
    for more in ([], lessons(100, start=200)):
        spam_filter.learn_many(more)
        assert [spam_filter.classify(one).verdict for one in (message, near_copy)] == [label, label]
        assert [score > 0 for score in scores(spam_filter)] == [False, True] * 3


def test_one_class_and_then_the_other_is_as_good_as_both_at_once():
    apart = Filter(":memory:")
    for wanted in ("ham", "spam"):
        apart.learn_many(lesson for lesson in lessons(30) if lesson[1] == wanted)
    assert scores(apart) == scores(TRAINED)


def test_a_single_ham_among_heaps_of_spam_does_not_condemn_the_inbox():
    spam_filter = Filter(":memory:")
    spam_filter.learn_many([(letter("ham", 0), "ham"), *((letter("spam", number), "spam") for number in range(200))])
    assert "spam" not in {spam_filter.classify(letter("ham", number)).verdict for number in range(1, 50)}


@pytest.mark.slow
def test_workers_give_the_same_answers_in_the_same_order():
    mail = list(enumerate(message for message, _ in lessons(300, start=1000)))
    assert list(TRAINED.classify_many(mail, cores=2)) == [(tag, TRAINED.classify(message)) for tag, message in mail]
    spread, single = Filter(":memory:"), Filter(":memory:")
    assert spread.learn_many(lessons(300), cores=2)._replace(batch=0) == single.learn_many(lessons(300))._replace(
        batch=0
    )
    assert scores(spread) == scores(single)


def test_cutoffs_can_be_set_and_a_spam_cutoff_of_one_loses_nothing():
    assert trained(spam_cutoff=1).classify(PROBES[1]).verdict == "unsure"
    assert trained(spam_cutoff=0, ham_cutoff=0).classify(PROBES[0]).verdict == "spam"


def test_mistakes_in_a_call_are_named():
    with pytest.raises(InputError, match="label"):
        TRAINED.learn(b"hello", "junk")
    with pytest.raises(InputError, match="cut-offs"):
        Filter(":memory:", spam_cutoff=0.1, ham_cutoff=0.9)
    with pytest.raises(InputError, match="user name"):
        TRAINED.for_user(" ")
    with pytest.raises(TypeError, match="bytes"):
        TRAINED.classify(None)


def test_only_so_many_users_models_stay_in_memory_and_the_rest_come_back(monkeypatch):
    monkeypatch.setattr("hamwise.models.users._MOST_TOKENS", 2000)
    site, expected = trained(), []
    for number in range(30):
        site.for_user(str(number)).learn(letter("ham", 100 + number), "spam")
        expected.append(scores(site.for_user(str(number))))
    assert [scores(site.for_user(str(number))) for number in range(30)] == expected
    assert len(site._engine.pool._recent) < 10


def test_the_manuals_example_runs():
    assert doctest.testfile(str(ROOT / "docs/reference/library.md"), module_relative=False) == (0, 8)


def test_closing_a_view_leaves_its_parent_open(tmp_path):
    with Filter(tmp_path / "model.db") as site:
        site.for_user("ann").close()
        site.with_method("bernoulli").close()
        assert site.learn(b"Subject: Lunch\n\nAt noon?", "ham") == "new"
    with pytest.raises(StoreError, match="closed"):
        site.totals()


def test_a_result_names_the_rule_that_decided():
    spam_filter, message = Filter(":memory:"), b"From: ann@example.org\n\nAt noon?"
    assert spam_filter.classify(message).rule is None
    spam_filter.senders.block(["@example.org"])
    assert spam_filter.classify(message).rule == spam_filter.explain(message).result.rule == "blocked"
    assert [result.rule for _, result in spam_filter.classify_many([(1, message)])] == ["blocked"]


def test_a_tally_gives_the_batch_and_undoing_that_takes_back_its_trust():
    spam_filter, sent = Filter(":memory:"), SentMail()
    sent.add(b"From: me@example.org\nTo: ann@example.org\n\nAt noon?")
    tally = spam_filter.learn_many([("Claim a prize", "spam"), ("Lunch at noon", "ham")])
    spam_filter.learn_sent(sent, batch=tally.batch)
    spam_filter.learn("A later lesson", "ham")
    assert spam_filter.last_keys([tally.batch]) == {tally.batch: spam_filter.key_of("Lunch at noon")}
    assert spam_filter.senders.correspondents() == 1
    assert spam_filter.undo_batch(tally.batch) == 2
    assert spam_filter.senders.correspondents() == 0
    assert spam_filter.forget_many(["A later lesson", "Never taught"]) == 1


def test_spam_from_a_correspondent_is_kept_out_of_a_providers_labels():
    spam_filter, sent = Filter(":memory:"), SentMail()
    sent.add(b"From: me@example.org\nTo: ann@example.org\n\nAt noon?")
    friend, stranger = (b"From: %s@example.org\n\nHello" % name for name in (b"ann", b"zed"))
    filed = [(friend, "spam", "Junk", None), (stranger, "spam", "Junk", None)]
    assert list(spam_filter.without_misfiled(filed, sent)) == filed[1:]


def test_sorting_many_agrees_with_sorting_each():
    spam_filter = Filter(":memory:")
    spam_filter.learn_many([("Your receipt", "ham", "", "Shops"), ("Lunch?", "ham", "", "INBOX"), ("Win!", "spam")])
    texts = ["A receipt", "Lunch", "Win"]
    assert list(spam_filter.sort_many(enumerate(texts))) == [
        (number, *spam_filter.sort(text)) for number, text in enumerate(texts)
    ]


def test_filtering_with_a_journal_parses_the_message_once(tmp_path, monkeypatch, capsysbinary):
    parses, parse = [], TokenisedMessage.__init__
    monkeypatch.setattr(TokenisedMessage, "__init__", lambda *arguments: parses.append(parse(*arguments)))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"Subject: Lunch\n\nAt noon?\n")))
    assert main(["filter", "--journal", "--db", str(tmp_path / "model.db")]) == 0
    assert b"X-Hamwise: unsure" in capsysbinary.readouterr().out
    with Filter(tmp_path / "model.db") as spam_filter:
        assert [entry.subject for entry in spam_filter.journal.since(0)] == ["Lunch"]
    assert len(parses) == 1
