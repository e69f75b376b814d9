import os
import sqlite3
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import urlsplit

import pytest
from review.running import Review
from support import eventually, hamwise
from verdicts import judged, mail

from hamwise.filter import engine_of

pytestmark = pytest.mark.slow

PAGES = ["/", "/?show=all", "/?q=offer", "/messages/1", "/teach", "/senders", "/lessons", "/health"]
FORMS = ["/messages/1/ham", "/chosen/spam", "/teach/1/spam", "/undo/1", "/senders/trust", "/lessons/1/undo"]
FILLED = {"entry": 1, "sender": "ann@example.org"}


@pytest.fixture
def review(trained, start):
    trained.journal.record([judged(mail("Private offer"))])
    return start("--db", engine_of(trained).location)


def files_of(spam_filter):
    return {path: path.read_bytes() for path in Path(engine_of(spam_filter).location).parent.iterdir()}


def test_only_the_link_and_its_cookie_let_anyone_in(review, trained):
    assert review.link.startswith("http://127.0.0.1:") and review.link.partition("=")[2] not in review.root
    assert {"httponly", "samesite=lax"} <= set(review.welcome.headers["Set-Cookie"].lower().split("; "))
    before = files_of(trained)
    for cookie in ("", review.cookie[:-1], f"{review.cookie}é"):
        for path in [*PAGES, "/style.css", "/nowhere", "/?token=", "/?token=%FF"]:
            refused = review.ask("GET", path, Cookie=cookie)
            assert refused.status == 401 and "Private offer" not in refused.text
        assert {review.ask("POST", path, FILLED, Cookie=cookie).status for path in FORMS} == {401}
    assert files_of(trained) == before


def test_a_site_on_another_port_is_sent_nothing_and_cannot_lock_the_owner_out(review, chromium):
    heard = []

    class Neighbour(BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append(f"{self.path} {self.headers}")
            self.send_response(200)
            self.send_header("Set-Cookie", f"hamwise-{urlsplit(review.url).port}=spoiled; Path=/")
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(b"<h1>Next door</h1>")

    with ThreadingHTTPServer(("127.0.0.1", 0), Neighbour) as neighbour, chromium.new_context() as browser:
        Thread(target=neighbour.serve_forever, daemon=True).start()
        (page := browser.new_page()).goto(review.link)
        # By a link on the page, with no `rel` to protect it, and then by its address.
        link = """href => document.body.insertAdjacentHTML("beforeend", `<a href=${href} target=x>Out</a>`)"""
        page.evaluate(link, outside := f"http://127.0.0.1:{neighbour.server_port}/")
        with browser.expect_page() as opened:
            page.get_by_role("link", name="Out").click()
        (other := opened.value).get_by_text("Next door").wait_for()
        assert other.evaluate("[document.referrer, window.opener]") == ["", None]
        other.goto(outside)
        neighbour.shutdown()
        page.reload()
        assert "Private offer" in page.inner_text("main")
    assert len(heard) >= 2
    assert not any(ours in "".join(heard) for ours in (review.host, review.root[1:], review.cookie[-40:]))


def test_the_cookie_opens_nothing_outside_the_pages_path(review):
    for root in ("", review.root[:-1], f"{review.root}x"):
        review.root = root
        assert {review.ask("GET", path).status for path in PAGES} == {401}


def test_other_sites_are_refused_even_with_the_cookie(review, trained):
    before = files_of(trained)
    for host in ("evil.example", "127.0.0.1.evil.example", "evil.example@127.0.0.1", "[", "192.0.2.1"):
        assert review.ask("GET", "/", Host=host).status == 403
    assert review.ask("GET", "/", Host="localhost:9").status == 200  # as through a tunnel
    for foreign in ({"Origin": "null"}, {"Origin": "http://127.0.0.1:9"}, {"Sec_Fetch_Site": "same-site"}):
        assert {review.ask("POST", path, FILLED, **foreign).status for path in FORMS} == {403}
    assert files_of(trained) == before


def test_reading_changes_nothing_and_every_answer_has_the_policy(review, trained):
    before = files_of(trained)
    answers = [review.ask("GET", path) for path in [*PAGES, *FORMS, "/messages/9", f"/messages/{'9' * 5000}"]]
    assert [answer.status for answer in answers] == [200] * len(PAGES) + [405] * len(FORMS) + [404] * 2
    for answer in [*answers, review.ask("GET", "/", Cookie="")]:
        policy = answer.headers["Content-Security-Policy"]
        assert policy.startswith("default-src 'none'") and "frame-ancestors 'none'" in policy and "unsafe" not in policy
    assert files_of(trained) == before


def test_bad_forms_change_nothing_and_lead_nowhere_else(review, trained):
    before = files_of(trained)
    for back in ("//evil.example", "/\\evil.example", "http://evil.example", "./\r\nSet-Cookie: a", "./../x"):
        onward = review.ask("POST", "/chosen/spam", {"back": back}).headers["Location"]
        assert onward.startswith(f"{review.root}/?notice=")
    assert "no longer in the journal" in review.post("/messages/7/spam")
    assert "neither an address nor a domain" in review.post("/senders/block", sender="ann@example.org bob")
    assert review.ask("POST", "/messages/1/burn").status == 404
    assert review.ask("POST", "/senders/trust", {"sender": "a" * 300_000}).status == 413
    assert review.ask("GET", "/?after=-1&before=%C2%B2&show=x&notice=99").status == 200
    assert files_of(trained) == before


def test_a_locked_store_gets_a_notice_and_nothing_is_half_done(review, trained):
    with closing(sqlite3.connect(engine_of(trained).location, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        page = review.post("/messages/1/trust")
        assert "Nothing was changed" in page and "held by another program" in page
    assert trained.senders.trusted() == [] and trained.journal.entry(1).label is None


def test_a_damaged_journal_is_named_and_leaves_the_pages_that_do_not_need_it(review, trained):
    Path(trained.journal.path).write_bytes(b"rubbish" * 100)
    assert [review.ask("GET", path).status for path in ("/", "/senders", "/lessons")] == [503, 200, 200]
    assert "is not a hamwise journal" in review.ask("GET", "/health").text


def test_the_secret_is_not_on_the_browsers_command_line(trained, tmp_path):
    browser, told = tmp_path / "browser", tmp_path / "told"
    browser.write_text(f'#!/bin/sh\necho "$@" > {told}\n')
    browser.chmod(0o700)
    with closing(Review("--db", engine_of(trained).location, env=os.environ | {"BROWSER": str(browser)})) as review:
        page = Path(eventually(told.read_text, ignoring=OSError).strip().removeprefix("file://"))
        assert review.link in page.read_text() and page.stat().st_mode & 0o077 == 0
    assert not page.exists()


def test_what_cannot_be_served_is_said_before_any_link(review, tmp_path):
    (tmp_path / "empty").mkdir()
    for arguments, cause in [
        (["--listen", review.host], b"already in use"),
        (["--listen", "127.0.0.1:http"], b"no address"),
        ([tmp_path / "nowhere"], b"no such file"),
        ([tmp_path / "empty"], b"no mail"),
    ]:
        done = hamwise("review", "--no-browser", *arguments, expect=1)
        assert cause in done.stderr and not done.stdout
