"""hamwise-bogofilter, called as Evolution, Claws Mail, KMail and procmail call bogofilter."""

import os
import re
import shutil
import subprocess

import pytest
from letters import HAM, NEWSLETTER, SPAM, office_letter, train
from support import HAMWISE, program

from hamwise import Filter

COMMAND = f"{HAMWISE}-bogofilter"
STAMP = rb"X-Bogosity: %s, tests=bogofilter, spamicity=[01]\.\d{6}, version=1\.2\.5"


def run(*arguments, stdin=b"", expect=0):
    done = subprocess.run([COMMAND, *map(str, arguments)], input=stdin, capture_output=True, timeout=60)
    assert done.returncode == expect and b"Traceback" not in done.stderr, done.stderr.decode()
    return done


def mbox(*messages):
    return b"".join(b"From someone@example.org Mon Mar  2 10:00:00 2026\n%s\n" % message for message in messages)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    return train(tmp_path_factory.mktemp("trained") / "model.db")


@pytest.fixture
def model(trained, tmp_path, monkeypatch):
    monkeypatch.setenv("HAMWISE_DB", str(shutil.copy(trained, tmp_path)))
    with Filter() as spam_filter:
        yield spam_filter


@pytest.mark.slow
def test_evolution_reads_exit_codes(model):
    assert run("--unicode=yes", stdin=SPAM, expect=0).stdout == b""
    run(stdin=HAM, expect=1)
    run("-o", "1,0", stdin=HAM, expect=2)
    run("--register-spam", "--unicode=yes", stdin=NEWSLETTER)
    run(stdin=NEWSLETTER, expect=0)
    run("--register-ham", stdin=NEWSLETTER)
    run(stdin=NEWSLETTER, expect=1)


def test_an_untrained_model_is_unsure():
    assert run("-T", stdin=SPAM, expect=2).stdout == b"U 0.5\n"


def test_claws_gets_a_whole_line_for_each_path_before_it_sends_the_next(model, tmp_path):
    (tmp_path / "a spam").write_bytes(SPAM)
    (tmp_path / "2").write_bytes(HAM)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([COMMAND, "-T", "-b"], bufsize=0, **pipes) as process:
        for name, verdict in (("a spam", b"S"), ("gone", b"U"), ("2", b"H")):
            path = os.fsencode(tmp_path / name)
            process.stdin.write(path + b"\n")
            assert re.fullmatch(rb"%s %s [\d.e-]+\n" % (re.escape(path), verdict), process.stdout.read(4096))
        assert b"gone: No such file" in process.communicate()[1]
    assert process.returncode == 3


def test_claws_teaches_by_file_and_by_list(model, tmp_path):
    mail = {tmp_path / str(number): office_letter("spam", number) for number in range(500, 503)}
    for path, message in mail.items():
        path.write_bytes(message)
    run("-s", "-b", stdin=b"".join(os.fsencode(path) + b"\n" for path in mail))
    run("-Sn", "-I", tmp_path / "500")
    assert list(map(model.label_of, mail.values())) == ["ham", "spam", "spam"]


@pytest.mark.slow
def test_unlearning_takes_only_a_lesson_of_that_label(model):
    run("-s", stdin=mbox(SPAM, office_letter("spam", 501)))
    run("-N", stdin=SPAM)
    assert model.label_of(SPAM) == "spam"
    run("-S", stdin=SPAM)
    assert (model.label_of(SPAM), model.label_of(office_letter("spam", 501))) == (None, "spam")


@pytest.mark.slow
@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_kmail_gets_the_message_back_with_one_stamp_last_in_its_header(model, newline):
    assert b"bogofilter version" in run("-V").stdout
    message = HAM.replace(b"\n", newline)
    passed = run("-p", "-e", stdin=b"x-bogosity: Spam," + newline + b" folded" + newline + message).stdout
    assert re.subn(STAMP % b"Ham" + newline + b"(?=" + newline + b")", b"", passed) == (message, 1)


@pytest.mark.slow
def test_a_guess_is_learned_but_never_overrules_the_user(model):
    run("-u", stdin=SPAM)
    assert model.label_of(SPAM) == "spam"
    run("-u", "-o", "1,0", stdin=HAM, expect=2)
    assert model.label_of(HAM) is None
    run("-n", stdin=HAM)
    run("-u", "-o", "0,0", stdin=HAM, expect=0)
    assert model.label_of(HAM) == "ham"
    assert model.undo(origin="bogofilter/guessed") == 1


@pytest.mark.outside
def test_procmail_files_by_the_usual_recipe(model, tmp_path):
    recipe = tmp_path / "procmailrc"
    recipe.write_text(
        f":0fw\n| {COMMAND} -u -e -p\n:0e\n{{ EXITCODE=75 HOST }}\n:0\n* ^X-Bogosity: Spam, tests=bogofilter\njunk/\n"
    )
    variables = [f"MAILDIR={tmp_path}", "DEFAULT=inbox/", f"HAMWISE_DB={os.environ['HAMWISE_DB']}"]
    for message, folder in ((SPAM, "junk"), (HAM, "inbox")):
        subprocess.run([program("procmail"), "-m", *variables, recipe], input=message, check=True, timeout=60)
        (delivered,) = (tmp_path / folder / "new").iterdir()
        assert message.partition(b"\n\n")[2] in delivered.read_bytes()


@pytest.mark.outside
@pytest.mark.parametrize("flags", ["-v", "-T", "-TT", "-p", "-M -T", "-T -B ham spam", "-B spam ham", "-e -I ham"])
def test_output_has_the_shape_of_the_real_bogofilters(model, tmp_path, monkeypatch, flags):
    monkeypatch.chdir(tmp_path)
    real = [program("bogofilter"), "-C", "-d", tmp_path, "--db-transaction=no"]
    for label, flag, message in (("spam", "-s", SPAM), ("ham", "-n", HAM)):
        subprocess.run([*real, flag], input=mbox(*(office_letter(label, number) for number in range(50))), check=True)
        (tmp_path / label).write_bytes(message)
    stdin = mbox(SPAM, HAM) if "-M" in flags else SPAM
    theirs = subprocess.run([*real, *flags.split()], input=stdin, capture_output=True)
    ours = run(*flags.split(), stdin=stdin, expect=theirs.returncode)
    number = re.compile(rb"\d+(\.\d+)?(e-\d+)?")
    assert number.sub(b"0", ours.stdout) == number.sub(b"0", theirs.stdout)


def test_a_real_wordlist_is_left_alone(tmp_path):
    (tmp_path / "wordlist.db").write_bytes(b"bogofilter's own")
    run("-d", tmp_path, "-s", stdin=SPAM)
    assert (tmp_path / "wordlist.db").read_bytes() == b"bogofilter's own"
    with Filter(tmp_path / "hamwise.db") as spam_filter:
        assert spam_filter.label_of(SPAM) == "spam"


@pytest.mark.slow
@pytest.mark.parametrize("flags", ["-R", "-m 0.1", "-vv", "--unicode=no", "-s -n", "-u -s", "-o x", "-B", "stray"])
def test_an_unsupported_flag_is_an_error(flags):
    done = run(*flags.split(), stdin=SPAM, expect=3)
    assert done.stdout == b"" and done.stderr.count(b"\n") == 1


@pytest.mark.parametrize("flags", ["-p -e", "-ep -R", "-p -M"])
def test_passing_mail_survives_any_failure(tmp_path, flags):
    (tmp_path / "hamwise.db").write_text("not a model " * 100)
    passed = run("-d", tmp_path, *flags.split(), stdin=b"X-Bogosity: Spam\n" + SPAM, expect=3).stdout
    assert passed.replace(b"X-Bogosity: Error, tests=bogofilter, version=1.2.5\n", b"") == SPAM


@pytest.mark.outside
def test_a_word_list_is_said_to_be_unread_until_hamwise_is_trained(tmp_path, monkeypatch):
    for flag, message in (("-s", SPAM), ("-n", HAM)):
        subprocess.run([program("bogofilter"), "-C", "-d", tmp_path, flag], input=message, check=True)
    word_list = (tmp_path / "wordlist.db").read_bytes()
    for flags, expect in (([], 2), (["-M"], 2), (["-p", "-e"], 0)):
        said = run("-d", tmp_path, *flags, stdin=mbox(SPAM, HAM), expect=expect).stderr
        assert said.count(b"wordlist.db is not read") == 1 and b"train --db %s/hamwise.db" % bytes(tmp_path) in said
    monkeypatch.setenv("BOGOFILTER_DIR", str(tmp_path))
    assert b"is not read" in run(stdin=SPAM, expect=2).stderr
    train(tmp_path / "hamwise.db")
    assert run("-d", tmp_path, stdin=SPAM).stderr == b"" and (tmp_path / "wordlist.db").read_bytes() == word_list


@pytest.mark.slow
@pytest.mark.parametrize("flag", ["-v", "-T"])
def test_a_file_name_keeps_its_letters_and_loses_its_escapes(model, tmp_path, flag):
    (tmp_path / "mail").mkdir()
    path = tmp_path / "mail" / os.fsdecode(b"caf\xe9 \xc3\xa9\x1b[2J\n\xc2\x9b\x9b")
    path.write_bytes(SPAM)
    for given in (path, path.parent):
        assert b"/caf\xe9 \xc3\xa9?[2J??? " in run(flag, "-B", given).stdout
