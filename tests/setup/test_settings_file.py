"""Editing the settings without disturbing them."""

import os
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hamwise import InputError
from hamwise.accounts.account import Account, accounts
from hamwise.setup.settings_file import SettingsFile
from hamwise.util.files import replace_file
from hamwise.util.settings import read_settings

NEW = Account("new.invalid", "bo@new.invalid", password_in="file")
NEW_LINES = '[imap."bo@new.invalid"]\nhost = "new.invalid"\nlogin = "bo@new.invalid"\npassword_in = "file"\n'
MINE = """\
# My settings
spam_cutoff=0.95   # careful

[imap]
sort_days = 3  # for all

# At home
[ imap.home ]  # the old one
host = 'home.invalid'  # moved in May
# not ada@
login = "ada"
ca_file = "~/ca.pem"
password_command = "pass show home"

# For Postfix
[serve]
spamd = "localhost:783"
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "config.toml"


def edit(path, text, change):
    path.write_bytes(text.encode())
    settings = SettingsFile(str(path))
    change(settings)
    settings.save()
    return path.read_bytes().decode()


def add(settings):
    settings.put(NEW.login, replace(NEW, sort_days=settings.common().get("sort_days", NEW.sort_days)))


def stored(path):
    return accounts(read_settings(str(path))["imap"])


@pytest.mark.parametrize(
    "saved",
    [str, lambda text: text.replace("\n", "\r\n"), lambda text: "\ufeff" + text],
    ids=["plain", "crlf", "byte-order mark"],
)
def test_a_new_account_goes_at_the_end_of_the_file_as_it_was_saved(path, saved):
    assert edit(path, saved(MINE), add) == saved(f"{MINE}\n{NEW_LINES}")
    assert edit(path, saved(MINE.rstrip()), add) == saved(f"{MINE}\n{NEW_LINES}")


def test_a_change_touches_only_its_lines(path):
    def change(settings):
        old = settings.accounts()["home"]
        settings.put("home", replace(old, host="other.invalid", password_command=None, password_in="keyring"))

    expected = MINE.replace("home.invalid", "other.invalid")
    expected = expected.replace('password_command = "pass show home"', 'password_in = "keyring"')
    assert edit(path, MINE, change) == expected


def test_removing_an_account_keeps_the_comments_and_the_rest(path):
    left = edit(path, f"{MINE}\n{NEW_LINES}", lambda settings: settings.drop("home"))
    assert list(stored(path)) == [NEW.login]
    assert all(line in left for line in ("# At home", "# the old one", "# For Postfix\n[serve]\n"))
    assert "\n# moved in May\n# not ada@\n" in left


def test_tables_that_lie_apart_stay_where_they_are(path):
    def change(settings):
        settings.put(NEW.login, replace(settings.accounts()[NEW.login], port=1993))

    assert edit(path, f"{MINE}\n{NEW_LINES}", change) == f"{MINE}\n{NEW_LINES}port = 1993\n"


def test_a_lone_account_gets_a_name_when_a_second_comes(path):
    lone = '[imap]  # mine\nhost = "home.invalid"\nlogin = "ada"\npassword_command = "x"\nstarttls = true\n'
    assert edit(path, lone, add) == lone.replace("[imap]", "[imap.ada]") + f"\n{NEW_LINES}"
    assert edit(path, lone, lambda settings: settings.drop("")) == "# mine\n"


def test_a_new_account_inherits_no_other_servers_secret_or_security(path):
    shared = '[imap]\nhost = "localhost"\nno_tls = true\npassword_command = "x"\n[imap.a]\nlogin = "a"\n'
    edit(path, shared, add)
    assert stored(path)["a"] == Account("localhost", "a", no_tls=True, password_command="x")
    assert not (stored(path)[NEW.login].password_command or stored(path)[NEW.login].no_tls)


def test_the_filters_settings_stay_out_of_tables_and_away_from_their_comments(path):
    def change(settings):
        settings.set("db", "/srv/model.db")
        settings.set("spam_cutoff", 0.9)

    assert edit(path, MINE, change) == 'db = "/srv/model.db"\n' + MINE.replace("0.95", "0.9")


@pytest.mark.parametrize("text", ['imap = {a = {host = "a", login = "a"}}', 'imap.host = "a"\nimap.login = "a"', "[im"])
def test_a_file_that_cannot_be_edited_is_left_alone(path, text):
    with pytest.raises(InputError, match=r"config\.toml"):
        edit(path, text, add)
    assert path.read_text() == text


def test_a_change_made_meanwhile_is_not_overwritten(path):
    with pytest.raises(InputError, match="changed meanwhile"):
        edit(path, MINE, lambda settings: (add(settings), path.write_text("# newer")))
    assert path.read_text() == "# newer"


def test_a_link_and_a_mode_are_kept_unless_a_secret_may_be_written(path, tmp_path):
    (real := tmp_path / "dotfile").touch()
    real.chmod(0o644)
    path.symlink_to(real)
    edit(path, MINE, add)
    assert path.is_symlink() and real.stat().st_mode & 0o777 == 0o644
    edit(path, MINE, lambda settings: settings.put("x", Account("x.invalid", "x", password_command="echo hush")))
    assert real.stat().st_mode & 0o777 == 0o600


def test_a_link_to_something_other_than_a_file_is_not_written_through(path, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    path.symlink_to(pipe)
    with pytest.raises(InputError, match="no ordinary file"):
        replace_file(path, b"")
    assert pipe.is_fifo()


@pytest.mark.slow
@given(name=st.text(min_size=1), command=st.text(min_size=1))
def test_any_text_comes_back_as_it_was_put(tmp_path_factory, name, command):
    settings = SettingsFile(str(tmp_path_factory.getbasetemp() / "never-saved.toml"))
    settings.put(name, account := Account("x.invalid", "x", password_command=command))
    assert settings.accounts() == {name: account}
    settings.drop(name)
    assert not settings.accounts()
