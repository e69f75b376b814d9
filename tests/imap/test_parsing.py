"""A pass parses a message once, and loses no work when it cannot parse one."""

import pytest
from letters import ham, spam
from support import hamwise

from hamwise.engine import sample


def as_html(raw):
    return b"Content-Type: text/html\r\n" + raw.replace(b"\r\n\r\n", b"\r\n\r\n<p>")


@pytest.fixture
def broken_pass(tmp_path):
    """Runs the command where selectolax lacks its library, so that no HTML can be read."""
    (tmp_path / "selectolax").mkdir()
    (tmp_path / "selectolax/__init__.py").touch()

    def run(home):
        done = hamwise(*home.arguments(), env={"PYTHONPATH": str(tmp_path)}, expect=1)
        assert b"install hamwise again" in done.stderr

    return run


def test_a_correction_outlasts_a_broken_installation(home, broken_pass):
    home.deliver(raw := as_html(ham()))
    home.run_pass()
    home.drag(raw, "INBOX", "Junk")
    broken_pass(home)
    assert home.label_of(raw) is None
    assert home.run_pass().corrections == ["spam"]
    assert home.label_of(raw) == "spam"


def test_first_lessons_outlast_a_broken_installation(new_home, broken_pass):
    home = new_home().fill()
    home.deliver(raw := as_html(ham()), read=True, days_ago=20)
    broken_pass(home)
    home.run_pass()
    assert (home.label_of(raw), home.lessons()) == ("ham", (22, 23))


@pytest.mark.parametrize(("folder", "days_ago", "label"), [("INBOX", 0, None), ("Junk", 8, "spam")])
def test_new_mail_is_judged_once_the_installation_is_mended(home, broken_pass, folder, days_ago, label):
    home.deliver(raw := as_html(spam()), to=folder, days_ago=days_ago)
    broken_pass(home)
    assert (home.places(raw), home.label_of(raw)) == ([folder], None)
    home.run_pass()
    assert (home.places(raw), home.label_of(raw)) == (["Junk"], label)


def test_each_message_is_parsed_once(home, monkeypatch):
    home.deliver(junked := spam(), kept := ham())
    home.deliver(learned := spam(), perhaps_good := ham(), to="Junk", days_ago=8)
    for raw in (corrected := home.old_spam[:12]):
        home.drag(raw, "Junk", "Archive")
    parsed, reading = [], sample.TokenisedMessage
    monkeypatch.setattr(sample, "TokenisedMessage", lambda raw, tags: parsed.append(raw) or reading(raw, tags))
    home.run_pass()
    parsed = [raw for raw in parsed if raw]  # a batch reads an empty text in the place of each digest
    assert sorted(parsed) == sorted([junked, kept, learned, perhaps_good, *corrected])
