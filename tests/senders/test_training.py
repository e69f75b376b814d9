"""What `train` does with sent mail and with Junk, and undoing it."""

import pytest
from letters import letter, write_mbox
from support import hamwise

from hamwise import Filter, SentMail


def to(name):
    return b"From: me@home.test\nTo: %s@friends.test\nSubject: Boiler\n\nCould you look at it?\n" % name.encode()


def by(name):
    return b"From: %s@friends.test\nTo: me@home.test\nSubject: Reminder\n\nPay now.\n" % name.encode()


def state():
    with Filter() as mine:
        return mine.totals()[:2], [name for name in ("ann", "bob", "cy") if mine.senders.knows(by(name))]


def account(path, takeout=False, **folders):
    if takeout:
        return write_mbox(
            path, [b"X-Gmail-Labels: %s\n%s" % (name.encode(), raw) for name, mail in folders.items() for raw in mail]
        )
    path.mkdir(exist_ok=True)
    for name, mail in folders.items():
        write_mbox(path / name, mail)
    return path


@pytest.mark.slow
def test_forget_last_undoes_each_train_in_turn(tmp_path):
    tree = account(tmp_path / "mail", Inbox=[letter("ham", 1)], Spam=[letter("spam", 1)], Sent=[to("ann"), to("bob")])
    before = []
    for arguments, stdin in [
        (["--sent", "-"], to("ann")),
        (["--auto", tree], b""),
        (["--ham", "-"], letter("ham", 2)),
        (["--sent", "-"], to("cy")),
        (["--sent", "-"], by("ann")),  # a slip, which takes her for the user
    ]:
        before.append(state())
        hamwise("train", *arguments, stdin=stdin)
        assert state() != before[-1]
    while before:
        said = hamwise("forget", "--last").stdout
        assert state() == before.pop()
    assert said == b"0 forgotten\nPeople taken off those you have written to: 1.\n"


def test_the_library_undoes_sent_mail_as_the_command_does():
    sent = SentMail()
    sent.add(to("ann"))
    with Filter() as mine:
        mine.learn(letter("ham", 1), "ham")
        batch = mine.learn_many([(letter("ham", 2), "ham"), (letter("spam", 1), "spam")]).batch
        assert mine.learn_sent(sent, batch=batch) == 1
        hamwise("train", "--sent", "-", stdin=to("bob"))
        assert (mine.undo_last(), state()) == (0, ((1, 2), ["ann"]))
        assert (mine.undo_last(), state()) == (2, ((0, 1), []))


@pytest.mark.slow
@pytest.mark.parametrize("takeout", [False, True])
def test_a_known_senders_mail_in_junk_is_passed_over_unless_the_user_put_it_there(tmp_path, takeout):
    hamwise("trust", "bob@friends.test")
    hamwise("train", "--ham", "-", stdin=by("cy"))
    junk = [by("ann"), by("bob"), by("cy"), letter("spam", 1)]
    tree = account(tmp_path / "mail", takeout, Spam=junk, Inbox=[letter("ham", 1)], Sent=[to("ann"), to("cy")])
    assert b"passed over 2 in Junk" in hamwise("train", "--auto", tree).stderr
    assert state() == ((2, 1), ["ann", "bob"])
    hamwise("train", "--spam", "-", stdin=by("ann"))
    assert state() == ((3, 1), ["bob"])


def test_reports_in_junk_are_warned_of(tmp_path):
    report = b"From: me@home.test\nSubject: Fwd\nContent-Type: message/rfc822\n\n" + letter("spam", 1)
    tree = account(tmp_path / "mail", Inbox=[letter("ham", 1)], Spam=[report])
    assert b"--attached" in hamwise("train", "--auto", tree).stderr
