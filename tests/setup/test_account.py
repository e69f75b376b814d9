"""The [imap] settings are checked by the types that Account declares."""

import pytest

from hamwise.accounts.account import Account, accounts, choose_accounts
from hamwise.errors import InputError

GOOD = {"host": "home.invalid", "login": "ada"}


@pytest.mark.parametrize(
    ("wrong", "cure"),
    [
        ({"port": 0}, "port is 0; set it between 1 and 65535"),
        ({"port": ""}, "port must be a whole number"),
        ({"digest": "hourly"}, "digest must be 'daily' or 'weekly'"),
        ({"skip_folders": "Old"}, "skip_folders must be a list of quoted strings"),
        ({"prot": 993}, "'prot' is not a setting; there are host, login, port"),
    ],
)
def test_a_mistake_names_its_account_and_cure_and_stops_no_other(wrong, cure):
    usable, [mistake] = choose_accounts({"home": GOOD, "work": GOOD | wrong}, None, {})
    assert usable == [Account(**GOOD)]
    assert mistake.startswith(f"[imap.work] in the settings file: {cure}")


def test_a_flag_is_held_to_the_same_bounds():
    with pytest.raises(InputError, match="poll_seconds is 0; set it between"):
        choose_accounts(GOOD, None, {"poll_seconds": 0})


def test_an_empty_string_cancels_a_common_choice():
    assert not accounts({"digest": "daily", "home": GOOD | {"digest": ""}})["home"].digest
