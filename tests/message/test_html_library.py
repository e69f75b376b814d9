"""The kernel finds Lexbor inside selectolax."""

import os
import shutil
import subprocess
import sys

import pytest
from parts import check, page

from hamwise.kernel import native

JUDGE = "import sys, hamwise; hamwise.Filter(':memory:').classify(sys.stdin.buffer.read())"
LIBRARIES = {
    "missing": lambda path: None,
    "no library": lambda path: path.write_text("damaged"),
    "another library": lambda path: shutil.copy(native.__file__, path),
}


@pytest.mark.slow
@pytest.mark.parametrize("fault", LIBRARIES)
def test_a_broken_installation_is_named(tmp_path, fault):
    (tmp_path / "selectolax").mkdir()
    (tmp_path / "selectolax/__init__.py").touch()
    LIBRARIES[fault](tmp_path / "selectolax/lexbor.so")
    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", JUDGE], input=page("<p>hello"), capture_output=True, env=env)
    assert b"HamwiseError: HTML cannot be read with the installed selectolax" in done.stderr


def test_a_program_may_use_selectolax_too():
    check(page("<p>before"), "before")
    from selectolax.lexbor import LexborHTMLParser

    theirs = LexborHTMLParser("<p>between")
    check(page("<p>after"), "after")
    assert theirs.text() == "between"


def test_no_element_holds_a_copy_of_what_is_inside_another():
    nested = native.Tree("<svg>" + "<style>" * 9 + "x", 1 << 20)
    assert "".join(style.text() for style in nested.elements(b"style")) == "x"
    choices = native.Tree("<select><button><selectedcontent></button><option selected><object>" * 9 + "x", 1 << 20)
    assert choices.texts() == ["x"]
