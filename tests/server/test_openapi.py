"""The daemon against its own description."""

import subprocess
import sys

import pytest
from server.harness import TOKENS

from hamwise.server.http.app import ROUTES

# A schema cannot say which characters a user's or a folder's name may have, so a valid request can still get 400.
_SETTINGS = """
[checks.positive_data_acceptance]
expected-statuses = ["2xx", "400"]
"""
_HOOKS = """
import schemathesis

@schemathesis.serializer("message/rfc822")
def message(context, value):
    return getattr(value, "data", None) or str(value).encode(errors="replace") if value != "" else b""
"""


def test_every_route_is_described(start):
    described = start().http("/openapi.json").json["paths"]
    routes = {path: route.methods.lower().split() for path, route in ROUTES.items() if path != "/openapi.json"}
    assert {path: list(methods) for path, methods in described.items()} == routes


@pytest.mark.slow
def test_schemathesis_finds_no_fault(start, tmp_path, monkeypatch):
    daemon = start(settings=TOKENS)
    (tmp_path / "schemathesis.toml").write_text(_SETTINGS)
    (tmp_path / "hooks.py").write_text(_HOOKS)
    monkeypatch.setenv("SCHEMATHESIS_HOOKS", "hooks")
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"http://127.0.0.1:{daemon.http_port}/openapi.json"]
    command += ["--checks=all", "--seed=1", "--max-examples=25", "-H", "Authorization: Bearer site-0123456789abcdef"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "outcome=new" in daemon.log and "verdict=" in daemon.log
