"""What `train` must not learn as ham, on model-written mail."""

import time

import pytest
from letters import letter, write_mbox
from support import hamwise

from hamwise import Filter
from hamwise.reports.summary import summary_mail, summary_of

pytestmark = pytest.mark.slow

HAM, JUNK = [letter("ham", n) for n in range(80)], [letter("spam", n) for n in range(40)]
MISSED = [letter("spam", n) for n in range(100, 110)]


def maildir(root, parts):
    (root / "cur").mkdir(parents=True)
    for part, mail in parts.items():
        (root / part).mkdir(parents=True, exist_ok=True)
        for number, raw in enumerate(mail):
            (root / part / f"{number}{':2,S' * part.endswith('cur')}").write_bytes(raw)
    return root


def labels(mail):
    with Filter() as mine:
        return {mine.label_of(raw) for raw in mail}


@pytest.mark.parametrize("flag", ["--auto", "--folders"])
def test_unread_inbox_mail_is_learned_unless_it_looks_like_spam(tmp_path, flag):
    parts = {"cur": HAM[:60], "new": HAM[60:] + MISSED, ".Junk/cur": JUNK, ".Phishing/cur": [letter("spam", 200)]}
    tree = maildir(tmp_path / "mail", parts)
    for expected in (b"120 new, 0 already known", b"0 new, 120 already known"):
        done = hamwise("train", flag, tree)
        assert expected in done.stdout and b"passed over 10 in the inbox" in done.stderr
        assert b"skipped Phishing, which may hold spam" in done.stderr
        assert (labels(HAM), labels(MISSED)) == ({"ham"}, {None})
    assert hamwise("forget", "--last").stdout.startswith(b"120 forgotten")


@pytest.mark.parametrize("junk", [JUNK, JUNK[:3]], ids=["audited", "too little spam to audit"])
def test_an_inbox_without_flags_can_be_all_the_ham(tmp_path, junk):
    hamwise("train", "--auto", write_mbox(tmp_path / "Inbox", HAM + MISSED), write_mbox(tmp_path / "Junk", junk))
    learned = sum(labels([raw]) == {"ham"} for raw in MISSED)
    assert labels(HAM) == {"ham"} and (learned < len(MISSED) / 2) == (junk is JUNK)


def test_unread_mail_keeps_the_label_that_the_user_gave_it(tmp_path):
    rescued, insisted, unwanted = MISSED[0], MISSED[1], HAM[-1]
    tree = maildir(tmp_path / "mail", {"cur": HAM[:60], "new": [insisted, unwanted], ".Junk/cur": [rescued, *JUNK]})
    hamwise("train", "--ham", "-", stdin=insisted)
    hamwise("train", "--spam", "-", stdin=unwanted)
    hamwise("train", "--auto", tree)
    (tree / ".Junk/cur/0:2,S").rename(tree / "new/rescued")
    hamwise("train", "--auto", tree)
    assert (labels([rescued, insisted]), labels([unwanted])) == ({"ham"}, {"spam"})


def test_an_unread_fake_is_no_ham_however_good_its_words(tmp_path):
    def sent_by(domain, raw):
        checks = b"Authentication-Results: mx.example.org; dmarc=pass header.from=%b\n" % domain
        return checks + b"From: Harbour Bank <alerts@%b>\n%b" % (domain, raw.partition(b"\n")[2])

    real = [sent_by(b"harbourbank.example", raw) for raw in (*HAM[60:64], MISSED[0])]
    fake = sent_by(b"harborbank.example", HAM[70])
    parts = {"cur": HAM[:60] + real[:-1], "new": [real[-1], fake], ".Junk/cur": JUNK}
    hamwise("train", "--auto", maildir(tmp_path / "mail", parts))
    assert (labels(real), labels([fake])) == ({"ham"}, {None})


def test_the_digest_is_no_lesson_but_spam_that_poses_as_one_is(tmp_path):
    with Filter() as mine:
        mine.learn(HAM[0], "ham")
        digest = summary_mail(mine.journal, summary_of(mine.journal, 0, time.time()))
    delivered, posing = (b"Received: by mx\n" + raw for raw in (digest, b"X-Hamwise-Digest: yes\n" + JUNK[0]))
    parts = {"cur": [digest], "new": [delivered], ".Junk/cur": [digest, delivered, posing]}
    tree = maildir(tmp_path / "mail", parts)
    assert b"passed over 4 of hamwise's own digests" in hamwise("train", "--auto", tree).stderr
    assert b"passed over 4 of hamwise's own digests" in hamwise("train", "--ham", tree, "--spam", tree).stderr
    assert (labels([digest, delivered]), labels([posing])) == ({None}, {"spam"})
