"""rspamd's routes, with its own client and with a mail server that was made for it."""

import json
import smtplib
import subprocess
from contextlib import contextmanager

import pytest
from letters import FORGED, HAM, NEWSLETTER, SPAM
from server.harness import TOKENS
from support import ROOT, eventually, free_port, program, unavailable

from hamwise import Filter

pytestmark = pytest.mark.outside

MODULES = ROOT / ".venv/haraka/node_modules"
KEEP = """
exports.hook_lookup_rdns = (next) => next(OK, 'client.example.net')
exports.hook_rcpt = (next) => next(OK)
exports.hook_queue = (next, connection) => connection.transaction.message_stream.get_data((message) => {
  require('node:fs').writeFileSync(`${process.env.HARAKA}/delivered`, message)
  next(OK)
})
"""


def rspamc(daemon, message, *arguments):
    command = [program("rspamc"), "-h", f"127.0.0.1:{daemon.http_port}", *arguments]
    return subprocess.run(command, input=message, capture_output=True, timeout=60)


def check(daemon, message, *arguments):
    return json.loads(rspamc(daemon, message, "--json", *arguments).stdout)


@pytest.mark.parametrize("flags", [(), ("--compressed",)])
def test_rspamc_gets_verdicts_and_no_rejection_that_was_not_asked_for(start, flags):
    daemon = start()
    spam, ham = check(daemon, SPAM, *flags), check(daemon, HAM, *flags)
    assert (spam["action"], ham["action"]) == ("add header", "no action")
    assert ham["score"] < ham["required_score"] <= spam["score"] == spam["symbols"]["HAMWISE_SPAM"]["score"]
    said = rspamc(daemon, SPAM, *flags).stdout
    assert b"Spam: true" in said and b"Symbol: HAMWISE_SPAM" in said


def test_only_incoming_spam_is_rejected(start):
    daemon = start("--reject-above", "0", "--own-network", "192.0.2.0/24")
    assert check(daemon, SPAM, "--ip", "198.51.100.1")["action"] == "reject"
    assert check(daemon, HAM)["action"] == "no action"
    for flags in (("--user", "ann"), ("--ip", "192.0.2.9"), ("--ip", "::ffff:192.0.2.9")):
        answer = check(daemon, SPAM, *flags)
        assert (answer["action"], answer["is_skipped"]) == ("no action", True) and "add_headers" not in answer["milter"]


def test_rspamc_teaches_with_a_password(start, db):
    daemon = start(settings=TOKENS)
    assert rspamc(daemon, NEWSLETTER, "learn_spam").returncode
    teach = ("--password", "site-0123456789abcdef", "--deliver", "zoe@example.org")
    assert b"success = true" in rspamc(daemon, NEWSLETTER, *teach, "learn_spam").stdout
    assert check(daemon, NEWSLETTER, "--rcpt", "<Zoe@example.org>")["action"] == "add header"
    assert check(daemon, NEWSLETTER, "--rcpt", "zoe@example.org", "--rcpt", "b@example.org")["action"] == "no action"
    assert rspamc(daemon, NEWSLETTER, *teach, "--compressed", "learn_ham").returncode == 0
    with Filter(db) as shared:
        assert (shared.label_of(NEWSLETTER), shared.for_user("zoe@example.org").label_of(NEWSLETTER)) == (None, "ham")


def test_without_a_model_mail_goes_on_and_loses_its_forged_stamps(start, tmp_path):
    (tmp_path / "broken.db").write_text("not a model " * 100)
    answer = check(start("--reject-above", "0", db=tmp_path / "broken.db"), SPAM)
    assert answer["action"] == "no action" and "X-Spam-Flag" in answer["milter"]["remove_headers"]
    assert answer["milter"]["add_headers"] == {"X-Hamwise": "error"}


@contextmanager
def haraka(folder, daemon):
    if not (MODULES / "Haraka").exists():
        unavailable("Haraka is not installed; .ci/run does that")
    port = free_port()
    files = {
        "config/smtp.ini": f"listen=127.0.0.1:{port}\nnodes=0\npublic_ip=127.0.0.1\n",
        "config/connection.ini": (MODULES / "Haraka/config/connection.ini").read_text(),
        "config/me": "mx.example.org\n",
        "config/plugins": "rspamd\nkeep\n",
        "config/rspamd.ini": f"host=127.0.0.1\nport={daemon.http_port}\n[check]\nlocal_ip=true\n",
        "plugins/keep.js": KEEP,
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    (folder / "node_modules").symlink_to(MODULES)
    with subprocess.Popen([program("node"), MODULES / "Haraka/bin/haraka", "-c", folder]) as server:
        try:
            with eventually(
                lambda: smtplib.SMTP("127.0.0.1", port, "client.example.net", 20), ignoring=OSError
            ) as smtp:
                yield smtp
        finally:
            server.kill()


def test_haraka_stamps_and_rejects(start, tmp_path):
    def send(message):
        smtp.sendmail("sender@example.net", ["ann@example.org"], message.replace(b"\n", b"\r\n"))
        return (tmp_path / "haraka/delivered").read_bytes().replace(b"\r\n", b"\n")

    daemon = start("--reject-above", "0.99")
    with haraka(tmp_path / "haraka", daemon) as smtp:
        delivered = send(FORGED + b"X-Spam-Flag: YES\n" + HAM)
        assert delivered.lower().count(b"x-hamwise:") == 1 and b"X-Hamwise: ham" in delivered
        assert b"forged" not in delivered and b"X-Spam-Flag" not in delivered
        assert delivered.endswith(HAM.partition(b"\n\n")[2]) and "user=ann@example.org" in daemon.log
        with pytest.raises(smtplib.SMTPDataError, match=r"550.*taken for spam"):
            send(SPAM)
