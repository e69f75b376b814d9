"""`hamwise imap --check` on a server that refuses. The story runs it on those that work."""

import pytest
from imap.dovecot import PASSWORD

from hamwise.imap.check import check


@pytest.mark.parametrize("words", ["LOGIN", "LIST", "EXAMINE", "STATUS", "HEADER.FIELDS", r"BODY.PEEK\[\]"])
def test_a_failure_is_told_without_the_servers_words(new_home, words):
    home = new_home().fill()
    home.relay.refuse(words, f"NO {home.login} may not see Secret Plans with {PASSWORD}")
    findings = list(check(home.account, lambda: PASSWORD))
    assert "fails" in {finding.outcome for finding in findings}
    assert not any(private in str(findings) for private in ("@", "Secret", PASSWORD, "127.0.0.1"))


def test_an_account_without_mail_passes_and_gets_no_files(new_home):
    home = new_home()
    assert "untried  SEARCH" in home.command("--check")
    assert not list(home.db.parent.iterdir())
