"""Floors on model-written mail of today, each shown to need the part of the classifier that it is there for."""

import pytest
from modern_mail import KINDS, LANGUAGES, booking, foreign_spam, honest, junked, later, personal, some, spam, taught

from hamwise.classifiers.spam import constants
from hamwise.classifiers.spam.scoring import Scorer
from hamwise.engine.reasons import reasons_for
from hamwise.filter import engine_of
from hamwise.message import tokens, traits

GOOD = some(personal, 40) + some(honest, 40)
ALL_TRAITS = {value for name, value in vars(traits).items() if name.isupper() and isinstance(value, str)}


def conduct(spam_filter, mail):
    clues = spam_filter.explain(bytes(mail)).clues
    return {clue.token[8:]: clue.contribution for clue in clues if clue.token.startswith("conduct:")}


def catches_new_lures():
    spam_filter = taught(GOOD, some(spam, 15))
    assert not junked(spam_filter, later(honest) + later(personal))
    return junked(spam_filter, later(spam, lures=1)) >= 0.85


def test_a_thin_junk_folder_catches_spam_that_is_mostly_a_firms_words():
    assert catches_new_lures()


def test_that_needs_conduct(monkeypatch):
    monkeypatch.setattr(constants, "CONDUCT_FACTOR", 0)
    assert not catches_new_lures()


def keeps_bulk_mail():
    """For someone who kept one receipt. With no name on it, the mail has no conduct to speak for it."""
    spam_filter = taught([*some(personal, 100), honest(0)], some(spam, 60))
    assert junked(spam_filter, later(spam)) >= 0.9
    mail = [one for kind in KINDS for one in later(honest, kind=kind)]
    return not junked(spam_filter, mail + [one._replace(name="") for one in mail])


def test_bulk_mail_is_not_spam_for_its_kind_alone():
    assert keeps_bulk_mail()


def test_that_needs_caution_for_an_unfamiliar_kind(monkeypatch):
    monkeypatch.setattr(constants, "FEW_OF_A_KIND", 1e-9)
    assert not keeps_bulk_mail()


@pytest.mark.parametrize("kind", KINDS)
def test_someone_who_keeps_only_peoples_mail_loses_no_bulk_mail(kind):
    spam_filter, mail = taught(some(personal, 100), some(spam, 60)), later(honest, kind=kind)
    assert not junked(spam_filter, mail + [one._replace(parts=("plain",)) for one in mail])


def keeps_bookings(language):
    junk = some(foreign_spam, 20, language=language)
    spam_filter = taught(GOOD + some(personal, 20, 40), some(spam, 40) + junk)
    copies = [one._replace(address=f"post@copy{number}.example") for number, one in enumerate(junk)]
    assert junked(spam_filter, copies + later(foreign_spam, language=language)) >= 0.9
    assert junked(spam_filter, [one._replace(parts=("plain",)) for one in copies]) >= 0.9  # with no conduct to help
    return not junked(spam_filter, later(booking, language=language))


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_language_seen_only_in_spam_is_not_spam_for_that_alone(language):
    assert keeps_bookings(language)


@pytest.mark.parametrize("language", LANGUAGES)
def test_that_needs_caution_for_an_unfamiliar_language(language, monkeypatch):
    monkeypatch.setattr(constants, "SHARED_WORDS", 1e-9)
    assert not keeps_bookings(language)


def test_each_trait_is_a_clue_on_its_side_and_the_clues_add_up():
    spam_filter, seen = taught(GOOD, some(spam, 40)), {}
    odd = spam(1000)._replace(name="▶ Prize Desk", text="From the Prize Desk")
    nameless = honest(1000)._replace(name="")
    for mail in *later(spam), *later(honest), odd, nameless:
        result, baseline, clues, _ = spam_filter.explain(bytes(mail))
        assert baseline + sum(clue.contribution for clue in clues) == pytest.approx(result.score)
        seen |= conduct(spam_filter, mail)
    assert set(seen) == ALL_TRAITS - {traits.BULK}  # which weighs nothing
    assert all(seen[trait] > 0 for trait in (traits.ANONYMOUS, traits.FEW_LINKS, traits.DISPOSABLE, traits.ODD_SENDER))
    assert all(seen[trait] < 0 for trait in (traits.NAMED, traits.MANY_LINKS, traits.ESTABLISHED, traits.SIGNED))


@pytest.mark.parametrize(("mail", "trait"), [(spam(1000), traits.ANONYMOUS), (honest(1000, "receipt"), traits.NAMED)])
def test_the_plain_reasons_name_the_conduct(mail, trait):
    reasons = reasons_for(taught(GOOD, some(spam, 15)).explain(bytes(mail)), None)
    assert any(trait in reason for reason in reasons)


def careless(number):
    """An honest firm with a spammer's conduct."""
    return honest(number)._replace(
        **{key: getattr(spam(number + 500), key) for key in ("address", "links", "pictures")}
    )


def test_lessons_outweigh_a_trait():
    before, after = (taught(GOOD + more, some(spam, 15)) for more in ([], some(careless, 150, 100)))
    assert sum(conduct(after, careless(1000)).values()) < sum(conduct(before, careless(1000)).values()) / 3
    assert not junked(after, later(careless))


def test_lessons_can_turn_a_trait_round():
    junk = [one._replace(text=spam(number).text) for number, one in enumerate(some(honest, 100, 100))]
    spam_filter = taught(some(careless, 100), junk)
    assert conduct(spam_filter, honest(1000))[traits.NAMED] > 0 > conduct(spam_filter, careless(1000))[traits.ANONYMOUS]


@pytest.mark.parametrize("good", [GOOD, some(personal, 80)], ids=["with bulk mail", "people only"])
def test_junking_an_honest_newsletter_outweighs_its_conduct_and_spares_other_firms(good):
    spam_filter, issue = taught(good, some(spam, 40)), honest(1000, "newsletter")
    assert spam_filter.classify(bytes(issue)).verdict == "ham"
    spam_filter.learn(bytes(issue), "spam")
    assert junked(spam_filter, [issue._replace(fields=(*issue.fields, "Message-ID: <2@example.com>"))])
    assert not junked(spam_filter, some(honest, 20, 2000))


def test_bulk_mail_that_was_stored_without_traits_still_makes_its_kind_familiar(monkeypatch):
    def familiarity(good):
        with monkeypatch.context() as patch:
            patch.setattr(tokens, "conduct_of", lambda *_: [])
            spam_filter = taught(good, some(spam, 40))
        scorer = Scorer(engine_of(spam_filter).model.current())
        return scorer.evidence(spam_filter.digest(bytes(honest(1000))).tokens).familiarity

    assert familiarity(some(personal, 80)) < 0.25
    assert familiarity(GOOD) > 0.5


@pytest.mark.parametrize("older", ["ham", "spam"])
def test_lessons_stored_without_traits_do_not_count_as_lacking_them(older, monkeypatch):
    mail = {"ham": GOOD, "spam": some(spam, 40)}
    with monkeypatch.context() as patch:
        patch.setattr(tokens, "conduct_of", lambda *_: [])
        spam_filter = taught([], [])
        spam_filter.learn_many((bytes(one), older) for one in mail.pop(older))
    spam_filter.learn_many((bytes(one), label) for label in mail for one in mail[label])
    good, bad = conduct(spam_filter, honest(1000, "receipt")), conduct(spam_filter, spam(1000))
    assert traits.BULK not in good | bad
    assert good[traits.NAMED] < 0 < bad[traits.ANONYMOUS]
    assert not junked(spam_filter, later(honest)) and junked(spam_filter, later(spam)) >= 0.9


def test_heaps_of_mail_from_large_firms_do_not_turn_conduct_further_against_a_small_one():
    few, heaps = (taught(some(honest, count, kind="receipt"), some(spam, 40)) for count in (20, 400))
    before, after = (conduct(spam_filter, careless(1000)) for spam_filter in (few, heaps))
    for trait in traits.ANONYMOUS, traits.FEW_LINKS:
        assert 0 < after[trait] < 1.1 * before[trait]
