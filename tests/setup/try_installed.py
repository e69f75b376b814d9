"""Tries an installed hamwise against its source: `python try_installed.py`. cibuildwheel runs this on each wheel."""

import importlib
import pkgutil
import subprocess
import sys
from pathlib import Path

import hamwise

ROOT = Path(__file__).resolve().parents[2]
_NOT_SHIPPED = {".pyc", ".pyx", ".pxi", ".so"}

source, installed = ROOT / "src/hamwise", Path(hamwise.__file__).parent
assert installed != source, "this is the source itself"
wanted = [path.relative_to(source) for path in source.rglob("*") if path.is_file() and path.suffix not in _NOT_SHIPPED]
missing = [str(path) for path in wanted if not (installed / path).exists()]
assert not missing, f"the wheel lacks {missing}"

for module in pkgutil.walk_packages(hamwise.__path__, "hamwise."):
    if module.name != "hamwise.__main__":
        importlib.import_module(module.name)

command = Path(sys.executable).with_name("hamwise")
# The kernel looks for Lexbor inside selectolax only when it first meets HTML.
page = "Content-Type: text/html\n\n<p>jack<b>pot</b>"
assert "jackpot" in subprocess.check_output([command, "tokens", "-"], input=page, text=True).splitlines()

demo = "classify --spam spam.mbox --ham ham.mbox -- inbox.mbox".split()
lines = subprocess.check_output([command, *demo], cwd=ROOT / "examples", text=True)
assert {"spam", "ham"} <= {line.split()[0] for line in lines.splitlines() if line}, lines
print(f"{len(wanted)} files are there, every module imports, HTML is read, and the example inbox is sorted")
