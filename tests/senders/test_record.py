"""The record of senders: what it protects, what it unmasks, and that it is undone with the lessons."""

import itertools
import random
from email.utils import formatdate

import pytest
from letters import COMMON_WORDS, HAM_WORDS, SPAM_WORDS, lessons

from hamwise import Filter
from hamwise.engine.lessons import address_in, sender_histories
from hamwise.filter import Digest, engine_of
from hamwise.senders import SentMail, fingerprint, reason_fields
from hamwise.store.backend import REPUTATION
from hamwise.store.reputation import Fingerprint

BANK, BOSS = "Harbour Bank <alerts@harbourbank.example>", "Dana Whitfield <dana@northworks.example>"
ANN = "Ann Okafor <ann@freemail.example>"
GOOD, BAD = " ".join(HAM_WORDS), " ".join([*SPAM_WORDS, *COMMON_WORDS])
LIST = "List-Id: <walkers.clubs.example>", "List-Post: <mailto:walkers@clubs.example>"
BULK = "List-Unsubscribe: <https://shop.example/leave>"
_numbers = itertools.count()


def mail(sender, *fields, body=GOOD, dmarc="pass", through=None, to="me@home.example"):
    domain = sender.rstrip(">").rpartition("@")[2]
    spf = f"spf=pass smtp.mailfrom={through}; " if through else ""
    results = f"Authentication-Results: mx.home.example; {spf}dmarc={dmarc} header.from={domain}"
    header = [results, *fields, f"From: {sender}", f"To: {to}", f"Message-ID: <m{next(_numbers)}@{domain}>"]
    return "\n".join([*header, "Subject: hello", "", body, ""]).encode()


def sent(to, *fields, subject="A question", body="Could you help?"):
    return "\n".join(["From: me@home.example", f"To: {to}", *fields, f"Subject: {subject}", "", body, ""]).encode()


def keep(mine, sender, *fields, count=4, **details):
    return mine.learn_many((mail(sender, *fields, **details), "ham") for _ in range(count)).batch


def judged(mine, raw):
    """Every way of asking agrees, and the clues add up."""
    result, baseline, clues, _ = mine.explain(raw)
    assert result == mine.classify(raw) == next(mine.classify_many([(0, raw)]))[1]
    assert baseline + sum(clue.contribution for clue in clues) == pytest.approx(result.score)
    return result.verdict, result.rule


def rows(mine):
    return engine_of(mine).model.transact(lambda reader: reader.everything(REPUTATION))


@pytest.fixture(scope="module")
def taught():
    mine = Filter(":memory:")
    mine.learn_many(lessons(40))
    for sender in (BANK, BOSS, ANN, "Ben Miles <ben@freemail.example>", "Parcelwing <noreply@parcelwing.example>"):
        keep(mine, sender)
    return mine


@pytest.fixture
def mine(taught):
    return taught.scratch_copy()


@pytest.mark.parametrize("sender", [BANK, ANN, "Harbour Bank <statements@mail.harbourbank.example>"])
def test_authenticated_mail_from_a_kept_sender_is_never_spam(taught, sender):
    assert judged(taught, mail(sender, body=BAD)) == ("ham", "known")


def test_a_kept_service_that_writes_under_a_firms_name_is_never_spam(mine):
    def added(raw):
        clues = mine.explain(raw).clues
        return sum(clue.contribution for clue in clues if clue.token.startswith("rule:borrowed"))

    courier = "Harbour Bank <noreply@parcelwing.example>"
    assert {judged(mine, raw) for raw in (mail(courier), mail(courier, body=BAD))} == {("unsure", "borrowed")}
    assert added(mail(courier, body=BAD)) < 0
    assert added(mail("Harbour Bank <x@dentist.example>", body=BAD)) == pytest.approx(2)
    mine.learn(mail(courier, body=BAD), "spam")
    assert added(mail(courier, body=BAD)) == pytest.approx(2)


def test_a_domain_of_other_peoples_mail_earns_nothing(mine):
    keep(mine, "Gmail Team <team@gmail.com>")
    keep(mine, "Cy Lund <notifications@forge.example>")
    keep(mine, "Cy Lund via Walkers <walkers@clubs.example>", *LIST)
    strangers = "Freemail Team <x@freemail.example>", "Gmail <x@gmail.com>", "Eve Ash <notifications@forge.example>"
    for sender in strangers:
        assert not mine.senders.knows(mail(sender))
    assert judged(mine, mail("Ann Okafor via Walkers <walkers@clubs.example>", *LIST)) == ("ham", None)
    assert judged(mine, mail("Eve Ash via Walkers <walkers@clubs.example>", *LIST, body=BAD)) == ("spam", None)


def test_only_the_receiving_servers_pass_counts(taught):
    for writer in ("mx.home.example", "mx.evil.example"):
        claimed = f"Authentication-Results: {writer}; dmarc=pass header.from=harbourbank.example"
        assert judged(taught, mail(BANK, claimed, dmarc="none", body=BAD)) == ("spam", "unverified")


def test_a_forged_address_is_spam_unless_a_known_route_explains_it(mine):
    mine.senders.wrote_to(["bo@other.example"])
    for sender in (BANK, "Fraud desk <fraud@harbourbank.example>", "bo@other.example"):
        assert judged(mine, mail(sender, dmarc="fail")) == ("spam", "forged")
    assert judged(mine, mail("stranger@else.example", dmarc="fail")) == ("ham", None)
    keep(mine, "cy@third.example", *LIST, through="clubs.example")
    keep(mine, "cy@third.example", dmarc="fail", through="alumni.example")
    assert judged(mine, mail(BOSS, *LIST, dmarc="fail", through="clubs.example")) == ("ham", None)
    assert judged(mine, mail(BOSS, dmarc="fail", through="alumni.example")) == ("ham", None)
    assert judged(mine, mail(BOSS, *LIST, dmarc="fail", through="evil.example")) == ("spam", "forged")


def test_an_address_that_always_came_authenticated_gets_no_trust_without(mine):
    mine.senders.wrote_to([BOSS])
    assert judged(mine, mail(BOSS, body=BAD)) == ("ham", "correspondent")
    assert judged(mine, mail(BOSS, body=BAD, dmarc="none")) == ("spam", "unverified")
    assert judged(mine, mail(BOSS, dmarc="none")) == ("ham", "unverified")


@pytest.mark.parametrize(
    "sender",
    [
        "Harbour Bank <info@dentist.example>",
        "HARBOURBANK Security <x@gmail.com>",
        "Harbour Bank Fraud Prevention <x@dentist.example>",
        "=?utf-8?q?H=D0=B0rbour_B=C3=A1nk?= <x@dentist.example>",
        '"alerts@harbourbank.example" <x@dentist.example>',
        '"Whitfield, Dana" <ceo@freemail.example>',
        "Dana Whitfield via mobile <x@dentist.example>",
        "Ann Okafor <office@freemail.example>",
        "Parcelwing <x@dentist.example>",
        "x@harbourbank-secure.example",
        "x@myharbourbank.example",
        "x@harbourbank.test",
        "x@harbourbank.example.evil.test",
        "x@harb0urbank.example",
        "x@harborbank.example",
        "x@harbuorbank.example",
        "x@harbourbanks.example",
        "x@hаrbourbank.example",
        "x@n0rthworks.example",
    ],
)
def test_a_borrowed_name_or_domain_is_never_ham(taught, sender):
    assert judged(taught, mail(sender)) == ("unsure", "borrowed")
    assert judged(taught, mail(sender, body=BAD)) == ("spam", "borrowed")
    assert taught.senders.is_fake(mail(sender))


@pytest.mark.parametrize(
    "sender",
    ["Ann <ann@else.example>", "Alerts <alerts@else.example>", "Harbour Cafe <hi@harbourcafe.example>", "x@bank.test"],
)
def test_a_mere_likeness_is_no_fake(taught, sender):
    assert judged(taught, mail(sender)) == ("ham", None)


def test_a_new_address_that_is_kept_borrows_nothing(mine):
    keep(mine, moved := "Ann Okafor <ann@new.example>", count=1)
    assert [judged(mine, mail(sender)) for sender in (ANN, moved)] == [("ham", "known")] * 2
    assert mine.classify(mail("Ann Okafor <ann@third.example>")).reason.endswith("has never come from this address")


def test_a_friends_new_address_is_junked_only_if_a_strangers_would_be(taught):
    def added(sender):
        raw = mail(sender, body=BAD)
        return taught.classify(raw).score - taught.classify(taught.digest(raw)).score

    assert added("Ann Okafor <ann@new.example>") == 0
    assert added("Harbour Bank <x@else.example>") > 0 and added("Dana Whitfield <dana@n0rthworks.example>") > 0


@pytest.mark.parametrize("cutoffs", [(0.9, 0.8), (0.3, 0.1), (0.5, 0.5), (1, 0)])
def test_a_borrowed_name_alone_is_unsure_under_any_cutoffs(cutoffs):
    mine = Filter(":memory:", spam_cutoff=cutoffs[0], ham_cutoff=cutoffs[1])
    mine.learn_many(lessons(20))
    keep(mine, BANK)
    assert judged(mine, mail("Harbour Bank <x@else.example>")) == ("unsure", "borrowed")


def test_the_sentence_names_the_real_site_though_the_store_does_not(mine):
    result = mine.classify(fake := mail("Harbour Bank <info@dentist.example>"))
    said = "this says it is from Harbour Bank, whose mail always comes from harbourbank.example. This one does not"
    assert result.reason == engine_of(mine).reasons(fake)[0] == said
    assert reason_fields(result) == {"X-Hamwise-Reason": f"borrowed; {said}"}
    stored = b"".join([*rows(mine), *rows(mine).values(), mine.digest(mail(BANK)).sender]).lower()
    assert b"harbour" not in stored and b"example" not in stored


@pytest.mark.parametrize("name", ["Harbour Bank yes spam", "=?utf-8?q?Harbour_Bank_=1B=0D=0AX:_=C3=A9?="])
def test_a_stamp_takes_nothing_harmful_from_a_name(taught, name):
    (value,) = reason_fields(taught.classify(mail(f"{name} <x@else.example>"))).values()
    assert value.startswith("borrowed; ") and value.isascii() and value.isprintable()
    assert "spam" not in value and "yes" not in value


def test_a_lesson_about_a_fake_does_not_count_against_the_real_sender(mine):
    fakes = mail("Harbour Bank <x@evil.example>"), mail(BANK, dmarc="fail"), mail(BANK, dmarc="none")
    for fake in fakes:
        mine.learn(fake, "spam")
    assert judged(mine, mail(BANK)) == ("ham", "known")
    assert [mine.classify(fake).verdict for fake in fakes] == ["spam"] * 3


@pytest.mark.parametrize("dmarc", ["none", "fail"])
def test_fakes_that_outnumber_the_real_mail_neither_hurt_the_sender_nor_shield_a_forger(mine, dmarc):
    mine.learn_many((mail(sender, dmarc=dmarc, body=BAD), "spam") for sender in (BANK, ANN) for _ in range(6))
    assert judged(mine, mail("Harbour Bank <statements@mail.harbourbank.example>", body=BAD)) == ("ham", "known")
    assert judged(mine, mail(ANN, BULK)) == ("ham", "known")
    assert judged(mine, mail(BANK, dmarc="fail")) == ("spam", "forged")
    bank = address_in(mine.digest(mail(BANK)).sender)
    assert sender_histories(engine_of(mine))[bank].spam == 0
    mine.learn(mail(BANK, body=BAD), "spam")
    assert sender_histories(engine_of(mine))[bank].spam == 1


@pytest.mark.parametrize("dmarc", ["pass", "none"])
def test_a_scam_through_a_real_service_is_caught_and_spares_its_notices(mine, dmarc):
    def notice(note):
        return mail("Pay <service@pay.example>", body=f"Here is your invoice. The seller says: {note}", dmarc=dmarc)

    notes = "Two inner tubes and a chain, as ordered.", "Your books will be shipped on Monday morning."
    scam = "We noticed unusual activity, and bitcoin will be debited unless you call us for a refund."
    mine.learn_many((notice(note), "ham") for note in notes * 5)
    mine.learn(notice(scam), "spam")
    assert [judged(mine, notice(note))[0] for note in (*notes, scam)] == ["ham", "ham", "spam"]


@pytest.mark.parametrize("address", ["offers", "hello"])
def test_junking_a_kept_newsletter_works_and_spares_the_receipts(mine, address):
    shop, news, sale = "Shop <hello@shop.example>", f"Shop <{address}@shop.example>", "Our spring sale of lamps begins"
    keep(mine, shop)
    keep(mine, news, BULK, body=sale)
    mine.learn(mail(news, BULK, body=sale), "spam")
    assert judged(mine, mail(news, BULK, body=sale)) == ("spam", None)
    assert judged(mine, mail(shop, body=sale)) == ("ham", "known")


def test_an_answer_is_never_spam_unless_its_message_id_is_public(mine):
    keep(mine, "cy@third.example", *LIST)
    letters = {"own": "info@firm.example", "known": "walkers@clubs.example", "evident": "talk@lists.org.example"}
    outbox = SentMail()
    for name, to in letters.items():
        outbox.add(sent(to, f"Message-ID: <{name}@home.example>"))
    mine.learn_sent(outbox)

    def answer(name, field="In-Reply-To"):
        return judged(mine, mail("lee@else.example", f"{field}: <{name}@home.example>", body=BAD))

    assert answer("own") == answer("own", "References") == ("ham", "answer")
    assert answer("known") == answer("evident") == answer("invented") == ("spam", None)
    mine.undo_last()
    assert answer("own") == ("spam", None)


@pytest.mark.parametrize(
    "details",
    [{"subject": "unsubscribe"}, {"subject": "Abmelden"}, {"subject": "u-7f3c9a1e52b44d0c9a1e52b4"}, {"body": "STOP"}],
)
def test_unsubscribing_trusts_nobody(mine, details):
    assert mine.senders.wrote([sent("news@offers.example", **details), sent("leave-12@offers.example")]) == 0


def test_one_address_of_many_people_vouches_for_none_of_the_others(mine):
    through = "shop+{}=else.example@relay.example".format
    mine.senders.wrote([sent(f"{through('ann')}, walkers@clubs.example, news@offers.example")])
    assert mine.senders.knows(mail(through("ann")))
    others = (
        mail(through("eve")),
        mail("Eve <walkers@clubs.example>", *LIST),
        mail("Eve via Walkers <walkers@clubs.example>"),
        mail("news@offers.example", "List-Unsubscribe: <mailto:news@offers.example?subject=x>"),
    )
    assert not any(map(mine.senders.knows, others))


def test_gmails_spellings_are_one_correspondent_and_older_records_still_match(mine):
    from hamwise.senders.records import WRITTEN_TO, hashed

    mine.senders._own.change({WRITTEN_TO + hashed(b"bo.lund@googlemail.com"): b"1"}, ())
    assert mine.senders.knows(mail("bo.lund@googlemail.com"))
    assert mine.senders.wrote_to(["annlee@gmail.com", "bo.lund@googlemail.com"]) == 1
    assert mine.senders.correspondents() == 2
    assert all(mine.senders.knows(mail(one)) for one in ("ann.lee+x@googlemail.com", "b.olund@gmail.com"))
    assert not mine.senders.knows(mail("ann.lee@else.example"))


def test_writing_again_restores_a_friends_trust_but_reading_sent_again_does_not(mine):
    friend = "cy@third.example"
    earlier, later = (sent(friend, f"Date: {formatdate(day * 86400)}") for day in (10_000, 10_002))
    mine.learn(mail(friend, f"Date: {formatdate(10_001 * 86400)}", body=BAD), "spam")
    mine.senders.wrote([earlier])
    assert not mine.senders.knows(mail(friend))
    mine.senders.wrote([later])
    assert mine.senders.knows(mail(friend)) and mine.senders.correspondents() == 1
    mine.learn(mail(friend, f"Date: {formatdate(10_001 * 86400)}", body=BAD), "spam")
    mine.senders.wrote([earlier, later])
    assert not mine.senders.knows(mail(friend))


def test_the_record_is_undone_with_the_lessons(mine):
    before, shop = rows(mine), "Green Grocer <orders@greengrocer.example>"
    batch = keep(mine, shop)
    mine.learn(regretted := mail(shop), "ham")
    mine.learn(regretted, "spam")
    mine.forget(regretted)
    assert judged(mine, mail(shop, body=BAD)) == ("ham", "known")
    mine.undo_batch(batch)
    assert rows(mine) == before
    assert judged(mine, mail(shop, body=BAD)) == ("spam", None)


def test_a_header_alone_makes_a_sender_known_and_can_be_taken_back(mine):
    before, shop = rows(mine), "Green Grocer <orders@greengrocer.example>"
    headers = [mail(sender).partition(b"\n\n")[0] for sender in (shop, shop, "Harbour Bank <x@evil.example>")]
    assert [mine.senders.kept(headers, origin="imap:a/Trash") for _ in range(2)] == [2, 0]
    mine.status()
    assert mine.senders.knows(mail(shop)) and mine.senders.is_fake(mail("Green Grocer <x@evil.example>"))
    assert mine.senders.unkeep(headers[:1]) == 1
    mine.undo(origin="imap:a")
    assert rows(mine) == before


def test_an_older_releases_lessons_gain_their_record_when_they_are_taught_again(mine):
    shop = "Green Grocer <orders@greengrocer.example>"
    kept = [mail(shop) for _ in range(3)]
    digests = [mine.digest(raw) for raw in kept]
    mine.learn_many((Digest.unpack(one._replace(sender=one.sender[:8]).pack()), "ham") for one in digests)
    assert not mine.senders.knows(mail(shop))
    assert not any("learned yet" in reason for reason in engine_of(mine).reasons(mail(shop, body=BAD)))
    assert mine.learn_many((raw, "ham") for raw in kept).known == 3
    assert judged(mine, mail(shop, body=BAD)) == ("ham", "known")


def test_any_header_gets_a_fingerprint_and_a_ruling(taught):
    pieces = [*b'<>@"(),;=.-+\\ \xff', b"xn--", b"=?utf-8?b?", b"?=", b" via ", b"\xcc\x81", b"\xe4\xba\xac", b"x" * 70]
    pieces = [bytes([one]) if isinstance(one, int) else one for one in pieces]
    original, dice = mail(BANK, *LIST, "Received: from a.example by b", through="clubs.example"), random.Random(1)
    senders = taught.senders.snapshot()
    for _ in range(1000):
        raw = bytearray(original)
        for at in dice.sample(range(original.index(b"Subject")), 6):
            raw[at:at] = dice.choice(pieces)
        assert len(Fingerprint.unpack(fingerprint(bytes(raw))).pack()) < 256
        assert not (match := senders.rule_for(bytes(raw))) or match.reason.isprintable()
