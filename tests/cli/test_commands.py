import json
import os
import pty
import re
import sqlite3
import subprocess
import sys

import pytest
from letters import PROBES, lessons, letter, write_mbox
from support import HAMWISE, ROOT, hamwise

from hamwise import Filter
from hamwise.cli import main
from hamwise.evaluation.measures import roc_error
from hamwise.filter import engine_of
from hamwise.message.limits import MESSAGE_BYTES

pytestmark = pytest.mark.slow

EXAMPLES = ROOT / "examples"
LABELLED = ("--spam", EXAMPLES / "spam.mbox", "--ham", EXAMPLES / "ham.mbox")


@pytest.fixture
def db(tmp_path, monkeypatch):
    monkeypatch.setenv("HAMWISE_DB", str(tmp_path / "model.db"))
    Filter().learn_many(lessons(20))
    return tmp_path / "model.db"


def rows(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def counts(*options):
    (status,) = rows(hamwise("status", "--json", *options))
    return status["spam"], status["ham"]


def test_the_demo_sorts_the_example_inbox_and_saves_nothing():
    found = rows(hamwise("classify", EXAMPLES / "inbox.mbox", "--json", *LABELLED))
    assert [row["verdict"] for row in found[:6]] == ["ham", "spam"] * 3
    assert found[6]["verdict"] != "spam"
    assert [row["source"] for row in found] == [f"{EXAMPLES / 'inbox.mbox'}:{number}" for number in range(1, 8)]
    assert not os.path.exists(os.environ["XDG_DATA_HOME"])


@pytest.mark.parametrize(
    ("flag", "when", "forgotten"),
    [("--since", "7d", 40), ("--before", "36h", 0), ("--before", "2999-01-01", 40), ("--since", "2999-01-01T14:30", 0)],
)
def test_forget_takes_a_date_or_an_age(db, flag, when, forgotten):
    assert hamwise("forget", flag, when).stdout == b"%d forgotten\n" % forgotten


@pytest.mark.parametrize("when", ["soon", "0001-01-01"])
def test_forget_refuses_what_is_no_time(db, when):
    assert b"or an age like" in hamwise("forget", "--since", when, expect=2).stderr
    assert counts() == (20, 20)


@pytest.mark.parametrize("taught", ["sales", "ann@example.org"])
def test_a_command_closes_the_store_of_a_mapped_user(db, tmp_path, monkeypatch, taught):
    (settings := tmp_path / "config.toml").write_text('[serve.users]\n"ann@example.org" = "sales"')
    with Filter(user=taught) as spam_filter:
        spam_filter.learn(PROBES[1], "spam")
        store_class = type(engine_of(spam_filter).pool.store)
    calls = []
    for name in ("__init__", "close"):
        real = getattr(store_class, name)
        monkeypatch.setattr(
            store_class, name, lambda *a, name=name, real=real, **k: calls.append(name) or real(*a, **k)
        )
    assert main(["status", "--config", str(settings), "--user", "ann@example.org"]) == 0
    assert calls.count("close") == calls.count("__init__") > 0


def test_train_reports_each_fate(db, tmp_path):
    (tmp_path / "archive.pst").write_bytes(b"!BDN" + bytes(4) + b"SM" + bytes(600))
    spam = write_mbox(tmp_path / "spam", [letter("spam", 0), letter("ham", 1), letter("spam", 70), letter("spam", 71)])
    ham = write_mbox(tmp_path / "ham", [letter("spam", 71)])
    done = hamwise("train", "--spam", spam, tmp_path / "archive.pst", "--ham", ham)
    assert done.stdout.startswith(b"1 new, 1 already known, 1 relabelled, 1 unreadable, 1 skipped")
    assert b"archive.pst" in done.stderr
    assert counts() == (22, 19)


def test_train_auto_takes_labels_from_the_folders(tmp_path):
    for folder, label in (("", "ham"), (".Junk", "spam"), (".Trash", "spam"), (".Sent", "ham")):
        for part in ("cur", "new", "tmp"):
            (tmp_path / "Maildir" / folder / part).mkdir(parents=True)
        (tmp_path / "Maildir" / folder / "cur" / "1:2,S").write_bytes(letter(label, folder))
    report = hamwise("train", "--auto", tmp_path / "Maildir").stdout.decode()
    assert re.search(r"spam +1 .*Junk", report)
    assert re.search(r"skipped .*Trash", report)
    assert counts() == (1, 1)


def test_train_shows_progress_on_a_terminal():
    screen, terminal = pty.openpty()
    subprocess.run([HAMWISE, "train", *LABELLED], stderr=terminal, env=os.environ | {"TERM": "xterm"}, check=True)
    assert b"Learning" in os.read(screen, 1 << 16)


def test_one_message_given_to_train_is_a_correction(db):
    message = letter("ham", 77)
    hamwise("train", "--spam", "-", stdin=message)
    assert rows(hamwise("classify", "--json", "-", stdin=message))[0]["verdict"] == "spam"


def test_a_bad_batch_is_undone_by_path_origin_date_or_as_the_last(db):
    before = hamwise("classify", "--json", EXAMPLES / "inbox.mbox").stdout
    bad = EXAMPLES / "ham.mbox"
    for undo in ([bad], ["--origin", os.path.relpath(bad)], ["--last"], ["--since", "2020-01-01", "--origin", bad]):
        hamwise("train", "--spam", bad)
        assert hamwise("forget", *undo).stdout.startswith(b"16 forgotten")
        assert hamwise("classify", "--json", EXAMPLES / "inbox.mbox").stdout == before


def test_explain_adds_up_and_tokens_are_readable(db):
    lines = hamwise("explain", "-", stdin=PROBES[1]).stdout.decode().splitlines()
    *parts, total = [float(line.split()[0]) for line in lines if re.match(r" *[+-]\d", line)]
    assert sum(parts) == pytest.approx(total, abs=0.002)
    assert lines[0].startswith("spam")
    assert b"winner" in hamwise("explain", f"{EXAMPLES / 'inbox.mbox'}:2").stdout
    tokens = hamwise("tokens", "-", stdin=b"Subject: Hi\n\nGood day").stdout.decode().splitlines()
    assert {"subject:hi", "good", "good day"} <= set(tokens)


def test_status_gives_advice(tmp_path):
    assert b"train --ham" in hamwise("status").stdout
    Filter(tmp_path / "m").learn_many([(letter("ham", 0), "ham"), *((letter("spam", n), "spam") for n in range(30))])
    advice = hamwise("status", "--db", tmp_path / "m").stdout
    assert b"train --ham" in advice
    assert b"train --spam" not in advice


def test_evaluate_scores_each_message_before_learning_it(tmp_path):
    mail, spam_filter, expected = lessons(15), Filter(":memory:"), []
    for number, (message, label) in enumerate(mail):
        (tmp_path / str(number)).write_bytes(message)
        expected.append(spam_filter.classify(message).score)
        spam_filter.learn_many([(message, label)])
    (tmp_path / "index").write_text("".join(f"{label} {number}\n" for number, (_, label) in enumerate(mail)))
    report = hamwise("evaluate", "--index", tmp_path / "index", "--scores", tmp_path / "scores").stdout.decode()
    assert [json.loads(line)["score"] for line in (tmp_path / "scores").read_text().splitlines()] == expected
    assert f"{roc_error(expected[1::2], expected[::2]):.4f}" in report
    assert roc_error([1, 2], [0, 1]) == 12.5


def test_settings_come_from_the_file_then_the_environment_then_the_command_line(tmp_path):
    config = tmp_path / "settings.toml"
    config.write_text('\ufeffdb = "from-file.db"\r\nspam_cutoff = 0.9\r\nsubject_tags = ["(Werbung)"]\r\n')
    assert b"from-file.db" in hamwise("status", "--config", config).stdout
    assert b"above 0.9," in hamwise("status", env={"HAMWISE_CONFIG": str(config)}).stdout
    environment = {"HAMWISE_DB": str(tmp_path / "env.db")}
    assert b"env.db" in hamwise("status", "--config", config, env=environment).stdout
    assert b"flag.db" in hamwise("status", "--db", tmp_path / "flag.db", env=environment).stdout
    assert b"werbung" not in hamwise("tokens", "--config", config, "-", stdin=b"Subject: (Werbung) hi\n\n").stdout
    config.write_text("spam_cutof = 0.9")
    assert b"spam_cutoff" in hamwise("status", "--config", config, expect=1).stderr


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["trian"], 2),
        (["train"], 2),
        (["forget"], 2),
        (["forget", "--since", "01/02/2026"], 2),
        (["train", "--spam", "no-such-folder"], 1),
        (["train", "--spam", "-", "--ham", "-"], 1),
        (["classify", "--spam-cutoff", "7", "-"], 1),
        (["classify", "--db", ROOT / "LICENSE", "-"], 1),
        (["explain", EXAMPLES / "inbox.mbox"], 1),
        (["evaluate", "--index", ROOT / "LICENSE"], 1),
        (["evaluate", "--index", "no-such-index"], 1),
        (["status", "--db", EXAMPLES], 1),
    ],
)
def test_a_mistake_gets_one_line(arguments, code):
    assert hamwise(*arguments, expect=code).stderr.count(b"\n") == 1


@pytest.mark.parametrize("command", ["classify", "explain", "tokens"])
def test_mail_cannot_send_escape_sequences_to_the_terminal(command):
    message = "From: \x1b]0;a\x07\nSubject: =?utf-8?q?=1B[2J=C2=9B=E2=80=AE?=\n\nx\x1b[31m \x9b2J\n".encode()
    Filter().learn_many([*lessons(3), (message, "spam")])
    shown = hamwise(command, "-", stdin=message).stdout.decode()
    assert shown
    assert shown.replace("\n", "").isprintable()


def test_filter_stamps_once_and_keeps_the_line_ending(db):
    message = PROBES[1].replace(b"\n", b"\r\n")
    forged = message.replace(b"To:", b"x-HAMWISE : ham;\r\n probability=0\r\nTo:")
    stamp, rest = hamwise("filter", stdin=forged).stdout.split(b"\r\n", 1)
    assert re.fullmatch(rb"X-Hamwise: spam; probability=[01]\.\d{4}", stamp)
    assert rest == message


def test_filter_passes_a_message_over_the_size_limit_whole(db):
    message = PROBES[1] + b"padding\n" * (MESSAGE_BYTES // 8 + 1000)
    stamp, rest = hamwise("filter", stdin=message).stdout.split(b"\n", 1)
    assert (stamp.split(b";")[0], rest == message) == (b"X-Hamwise: spam", True)


@pytest.mark.parametrize("fault", ["broken", "locked", "settings", "typo"])
def test_filter_passes_mail_on_whatever_fails(db, fault):
    options = {"settings": ["--config", ROOT / "LICENSE"], "typo": ["--bd", "x"]}.get(fault, [])
    holder = sqlite3.connect(db, isolation_level=None)
    if fault == "broken":
        db.write_bytes(db.read_bytes()[:5000])
    elif fault == "locked":
        holder.execute("BEGIN EXCLUSIVE")
    for flag, code in [([], 0), (["--tempfail"], 75)][: 1 if fault == "locked" else 2]:
        done = hamwise("filter", *options, *flag, stdin=PROBES[1], expect=code)
        assert done.stdout == b"X-Hamwise: error\n" + PROBES[1]
        assert done.stderr.count(b"\n") == 1


@pytest.mark.parametrize("redirection", ["2>&-", "2>/dev/full"])
def test_filter_keeps_its_complaint_out_of_the_mail_when_it_has_nowhere_else_to_go(redirection):
    command = f'"$0" filter --db "$1" {redirection}'
    done = subprocess.run(["sh", "-c", command, HAMWISE, EXAMPLES], input=PROBES[1], capture_output=True)
    assert (done.returncode, done.stdout) == (0, b"X-Hamwise: error\n" + PROBES[1])


def test_filter_short_of_memory_still_passes_the_mail_on(db):
    message = b"X-Hamwise: ham\nSubject: large\n\n" + b"a line of it\n" * 4_000_000
    # The limit is set once the command has started, at a little more than it then uses.
    limited = (
        "import os, resource; import hamwise.cli.commands.filter as _; from hamwise.cli import console\n"
        "used = int(open('/proc/self/statm').read().split()[0]) * os.sysconf('SC_PAGE_SIZE')\n"
        "resource.setrlimit(resource.RLIMIT_AS, (used + 30_000_000,) * 2); console()"
    )
    done = subprocess.run([sys.executable, "-c", limited, "filter", "--db", db], input=message, capture_output=True)
    assert done.stdout == message.replace(b"ham", b"error", 1)
    assert (done.returncode, done.stderr.count(b"\n"), b"memory" in done.stderr) == (0, 1, True)


@pytest.mark.parametrize(("flags", "code"), [(["--tempfail"], 75), (["--tempfail", "--typo"], 75), ([], 1)])
def test_filter_fails_when_it_cannot_write(db, flags, code):
    with open("/dev/full", "wb") as full:
        command = [HAMWISE, "filter", "--db", db, *flags]
        done = subprocess.run(command, input=b"Subject: x\n\ny", stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr.count(b"\n")) == (code, 1)


@pytest.mark.parametrize(
    "line", ["", "--db a", "--tempfail --user ann --config b --db a --db c", "--db", "--db --tempfail", "--db=a", "x"]
)
def test_filter_reads_its_plain_options_as_argparse_does(line):
    from hamwise.cli.args import parse
    from hamwise.cli.commands import filter as command

    plainly = command.parse_quickly(line.split())
    assert (plainly is None) == (line in ("--db", "--db --tempfail", "--db=a", "x"))
    if plainly:
        parsed = vars(parse("filter", command, line.split()))
        assert parsed == dict.fromkeys(parsed) | {"unmapped": False} | vars(plainly)


def test_help_groups_the_commands_and_each_has_help_of_its_own():
    _, _, *groups, _ = hamwise("--help").stdout.decode().split("\n\n")
    listed = [line.split()[0] for group in groups for line in group.splitlines()[1:]]
    assert len(groups) > 1
    assert listed[0] == "setup"
    assert len(listed) == len(set(listed))
    for command in listed:
        assert hamwise(command, "--help").stdout.startswith(b"usage: hamwise " + command.encode())
