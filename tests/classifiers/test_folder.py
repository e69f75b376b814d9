"""The mathematics, and what it gets right."""

import math
import random

import pytest
from filed_mail import WORDS, filed, note
from hypothesis import given
from hypothesis import strategies as st

from hamwise import INBOX, Filter
from hamwise.kernel import kinds, native


def token(number, kind=kinds.WORD):
    return (number * 0x9E3779B1 % 2**36 << 4 | kind).to_bytes(5, "little")


def table():
    return native.FolderTable([1.0] * kinds.KINDS, kinds.SENDER, rarity=1, floor=0.2, count_scale=10)


def taught(lessons):
    spam_filter = Filter(":memory:")
    spam_filter.learn_many(lessons)
    return spam_filter


def test_a_token_worked_by_hand():
    counts, sender = table(), token(1, kinds.SENDER)
    for folder in (0, 0, 0, 2):
        counts.add(sender, folder)
    counts.update(sender, [(0, 10**6), (1, 5), (2, -(10**6))])
    plain, weighted, by_sender, length, senders = counts.sums(sender, [0.5, 1.0, 0.5], 15)
    # In 4 of 15 lessons: rarity is 4/5, and ln(16/4) / ln(16) is 1/2. The shares are 3/4 and 1/4.
    bearings = [0.4 * math.hypot(0.75, 0.25) * (0.2 + 0.8 * share) for share in (0.75, 0.25)]
    assert (length, senders) == (pytest.approx(0.4), 1)
    assert plain == by_sender == pytest.approx([bearings[0] * math.log(31), 0, bearings[1] * math.log(11)], rel=1e-5)
    assert weighted == pytest.approx([bearings[0] * 1e6, 0, -bearings[1] * 1e6], rel=1e-4)


@pytest.mark.slow
@given(st.lists(st.tuples(st.sets(st.integers(1, 30)), st.integers(0, 40), st.integers(-(2**31) + 1, 2**31 - 1))))
def test_the_table_agrees_with_a_dictionary_and_survives_its_pages(changes):
    counts, expected = table(), {number: {} for number in range(1, 31)}
    for numbers, folder, weight in changes:
        tokens, change = b"".join(map(token, numbers)), 1 if weight % 3 else -1
        (counts.add if change > 0 else counts.subtract)(tokens, folder)
        counts.update(tokens, [(folder, weight)])
        for number in numbers:
            if (lessons := expected[number].pop(folder, 0) + change) > 0:
                expected[number][folder] = lessons
    loaded = table()
    for page in counts.dump(2):
        loaded.load(page)
    assert {number: loaded.lessons(token(number)) for number in expected} == expected
    tokens, balances = list(map(token, expected)), [1 / (1 + folder) for folder in range(41)]
    assert loaded.sums(b"".join(reversed(tokens)), balances, 99) == counts.sums(b"".join(tokens), balances, 99)


@given(st.binary(max_size=60))
def test_a_damaged_page_is_refused_or_harmless(page):
    counts = table()
    try:
        counts.load(page)
    except ValueError as error:
        assert "damaged" in str(error)
    assert len(counts.sums(page[:5], [1.0], 3)[0]) == 1


def test_new_mail_is_filed_surely_without_any_spam():
    spam_filter = taught(filed(10))
    for name in WORDS:
        result, filing = spam_filter.sort(note(name, 99))
        assert (result.verdict, filing.folder, filing.sure) == ("unsure", name, True)
        assert filing.destination == (None if name == INBOX else name)


@pytest.mark.parametrize("message", [note("Other", 1), b"", "the"])
def test_mail_like_no_folder_is_not_filed(message):
    assert not taught(filed(30)).sort(message)[1].sure


def test_a_lone_folder_is_never_sure():
    filing = taught(filed(30, ["Receipts"])).sort(note("Receipts", 99))[1]
    assert (filing.folder, filing.sure) == ("Receipts", False)


@pytest.mark.slow
def test_folders_of_three_hold_their_own_among_two_hundred():
    sizes = {f"Folder {number}": 300 if number == 0 else 3 if number % 2 else 12 for number in range(200)}
    spam_filter = taught([lesson for name, size in sizes.items() for lesson in filed(size, [name])])
    assert spam_filter.folders() == sizes
    assert [spam_filter.sort(note(name, 999))[1].folder for name in sizes] == list(sizes)


def test_the_sender_decides_where_the_words_are_the_same():
    def from_client(name, number):
        return note(name, number, words=WORDS["Clients"], sender=f"{name}{number % 2}@{name}.example")

    names = ["acme", "bolt", "crane"]
    spam_filter = taught((from_client(name, number), "ham", "", name) for name in names for number in range(20))
    assert [spam_filter.sort(from_client(name, 99))[1].destination for name in names] == names


@pytest.mark.slow
def test_probabilities_mean_what_they_say_where_folders_overlap():
    dice = random.Random(1)

    def text(folder):
        return " ".join(f"w{int(dice.gauss(30 * folder, 150))}" for _ in range(25))

    spam_filter = taught((text(number % 4), "ham", "", str(number % 4)) for number in range(1200))
    answers = [(spam_filter.sort(text(number % 4))[1], str(number % 4)) for number in range(1000)]
    right = sum(filing.folder == name for filing, name in answers) / len(answers)
    assert right > 0.35
    assert sum(filing.probability for filing, _ in answers) / len(answers) == pytest.approx(right, abs=0.06)


def test_chance_likenesses_among_a_few_lessons_file_nothing():
    dice = random.Random(1)

    def text():
        return " ".join(f"w{dice.randrange(400)}" for _ in range(150))

    for _ in range(10):
        spam_filter = taught((text(), "ham", "", str(number % 2)) for number in range(6))
        assert not any(spam_filter.sort(text())[1].sure for _ in range(20))


@pytest.mark.slow
@pytest.mark.parametrize("folder", ["Clients", "Brand new"])
@pytest.mark.parametrize("number", [3, 999], ids=["known", "new"])
def test_a_correction_takes_effect_at_once_and_spoils_nothing_else(folder, number):
    spam_filter, message = taught(filed(60)), note("Receipts", number, sender="accounts@acme.example" * (number > 60))
    spam_filter.learn(message, "ham", folder=folder)
    near_copy = message.replace(b"Message-ID: <", b"Message-ID: <again") + b"Thank you.\n"
    for _ in range(2):
        assert [spam_filter.sort(probe)[1].destination for probe in (message, near_copy)] == [folder, folder]
        others = [spam_filter.sort(note(name, later))[1].folder == name for name in WORDS for later in range(500, 520)]
        assert sum(others) >= 0.95 * len(others)
        spam_filter.learn_many(filed(30, start=100))  # enough for a new fit


def test_clues_add_up_to_the_lead():
    spam_filter, message = taught(filed(10)), note("Receipts", 99)
    filing, ranking, rival, lead, clues = spam_filter.explain_folder(message)
    assert filing == spam_filter.sort(message)[1]
    assert ranking[0] == filing[:2] and ranking[1][0] == rival
    assert sum(probability for _, probability in ranking) == pytest.approx(1)
    assert sum(clue.contribution for clue in clues) == pytest.approx(lead)
    assert clues[0].token.rpartition(":")[2].split(".")[0] in WORDS["Receipts"] and clues[0].rival_lessons == 0
