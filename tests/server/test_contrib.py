"""The ready files that test_postfix.py does not use."""

import subprocess

import pytest
from letters import FORGED, HAM, SPAM
from server.mail_site import CONTRIB
from support import HAMWISE, program

pytestmark = pytest.mark.outside


def test_systemd_accepts_the_units_and_rates_the_daemons_hardened(tmp_path):
    unit, *_ = units = [tmp_path / f"hamwise{name}" for name in (".service", "-digest.service", "-digest.timer")]
    for path in units:
        path.write_text((CONTRIB / "systemd" / path.name).read_text().replace("/opt/hamwise/bin/hamwise", HAMWISE))
    verified = subprocess.run([program("systemd-analyze"), "verify", *units], capture_output=True, text=True)
    assert verified.returncode == 0 and "hamwise" not in verified.stderr, verified.stderr
    rating = [program("systemd-analyze"), "security", "--offline=true", "--threshold=25", unit]
    assert subprocess.run(rating, capture_output=True).returncode == 0


@pytest.mark.parametrize(
    ("command", "message", "folder"),
    [(HAMWISE, SPAM, "Maildir/.Junk"), (HAMWISE, HAM, "Maildir"), ("/not/installed", SPAM, "Maildir")],
    ids=["spam", "ham", "missing command"],
)
def test_the_procmail_recipe_files_mail(db, tmp_path, command, message, folder):
    recipe = tmp_path / "procmailrc"
    recipe.write_text((CONTRIB / "procmail/procmailrc").read_text().replace("$HOME/.local/bin/hamwise", command))
    (tmp_path / "Maildir").mkdir()
    variables = [f"HOME={tmp_path}", f"DEFAULT={tmp_path}/Maildir/", f"HAMWISE_DB={db}"]
    forged = FORGED + b"X-Hamwise: spam; forged\n"
    subprocess.run([program("procmail"), "-m", *variables, recipe], input=forged + message, check=True, timeout=60)
    (delivered,) = tmp_path.glob("Maildir/**/new/*")
    assert delivered.parent.parent == tmp_path / folder and message in delivered.read_bytes()
