"""Both pages in headless Chromium, on model-written mail that tries to become markup."""

import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from matplotlib.image import imread
from selectolax.lexbor import LexborHTMLParser
from support import hamwise, program

QUIET = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
QUIET += " --disable-component-update --disable-sync"
OWN_TAGS = (
    "html head meta title style body main section div span bdi h1 h2 h3 p table tbody tr th td details summary img wbr"
)


@pytest.fixture
def server():
    """Records whatever a page asks of it."""

    class Recorder(BaseHTTPRequestHandler):
        def do_GET(self):
            listener.requests.append(self.path)
            self.send_error(404)

    with ThreadingHTTPServer(("127.0.0.1", 0), Recorder) as listener:
        listener.requests, listener.url = [], f"http://127.0.0.1:{listener.server_port}"
        Thread(target=listener.serve_forever, daemon=True).start()
        yield listener
        listener.shutdown()


@pytest.fixture
def hostile(server):
    return f"</title></td>\"><img src={server.url}/a><script>document.title='ran'</script><a href=//x.invalid>win</a>"


@pytest.fixture
def mail(tmp_path, hostile):
    """Arguments that name folders of spam and ham. The last ham is hostile, and reads like spam."""
    for label, words in (("spam", "win cash prize now"), ("ham", "lunch agenda meeting notes")):
        (tmp_path / label).mkdir()
        for number in range(30):
            (tmp_path / label / f"{number:02}.eml").write_text(f"Subject: {words} {number}\n\n{words}\n")
    wrong = f"From: \u202e<b>@x.invalid\nSubject: {hostile}\n\nwin cash prize now {hostile}\n"
    (tmp_path / "ham" / "99<i>.eml").write_text(wrong)
    return "--spam", tmp_path / "spam", "--ham", tmp_path / "ham"


def rendered(page):
    """The page's document once Chromium has loaded it, and its pixels."""
    command = [program("chromium"), *QUIET.split(), f"--user-data-dir={page}.profile", "--window-size=1200,1400"]
    command += ["--no-sandbox"] if os.geteuid() == 0 else []
    command += ["--dump-dom", f"--screenshot={page}.png", page.as_uri()]
    done = subprocess.run(command, capture_output=True, timeout=120, check=True)
    return LexborHTMLParser(done.stdout.decode()), imread(f"{page}.png")[..., :3] * 255


def has_colour(pixels, colour):
    return (abs(pixels - list(bytes.fromhex(colour))).max(axis=2) < 3).sum() > 20


def assert_inert(document, hostile, server):
    assert hostile in document.body.text()
    assert "\u202e" not in document.body.text()
    assert {node.tag for node in document.css("*")} <= set(OWN_TAGS.split())
    assert all(image.attributes["src"].startswith("data:") for image in document.css("img"))
    assert document.css_first("title").text().startswith("hamwise")
    assert server.requests == []


@pytest.mark.browser
def test_report(tmp_path, mail, hostile, server):
    page = tmp_path / "report.html"
    hamwise("evaluate", *mail, "--method", "default", "bernoulli", "graham", "--report", page, "--ham-loss", 5)
    document, pixels = rendered(page)
    assert_inert(document, hostile, server)
    assert len(document.css("img")) == 4
    assert has_colour(pixels, "e69f00") and has_colour(pixels, "009e73")  # two methods' curves were drawn
    assert "99<i>.eml" in document.css("details")[1].css_first(".source").text()
    assert "Ham loss allowed" in document.body.text() and "5%" in [cell.text() for cell in document.css("td")]
    assert page.stat().st_mode & 0o077 == 0


@pytest.mark.browser
def test_table_report(tmp_path, hostile, server):
    table, page = tmp_path / "table.tsv", tmp_path / "report.html"
    rows = (f"{hostile}\t{n}\tsweet w{n}\t{hostile}\n" if n % 2 else f"b\t{n}\tsour w{n}\tb\n" for n in range(12))
    table.write_text(f"{hostile}\tsize\tnotes\tkind\n{''.join(rows)}")
    hamwise("table", table, "--label", "kind", "--report", page)
    document, _ = rendered(page)
    assert_inert(document, hostile, server)
    assert {"Precision", "Variance", "P(class)"} <= {cell.text() for cell in document.css("th")}
    assert {"sweet", "100.00%"} <= {cell.text() for cell in document.css("td")}


@pytest.mark.browser
@pytest.mark.parametrize("method", ["default", "bernoulli"])
def test_explanation(tmp_path, mail, hostile, server, method):
    page, message = tmp_path / "why.html", tmp_path / "new.eml"
    message.write_text(f"From: \u202e<b>@x.invalid\nSubject: {hostile}\n\nCash for the agenda {hostile}\n")
    hamwise("train", *mail)
    hamwise("explain", message, "--html", page, "--method", method)
    document, pixels = rendered(page)
    assert_inert(document, hostile, server)
    shades = {span.text(): span.attributes.get("class") or "" for span in document.css(".text span")}
    assert shades["Cash"].startswith("spam") and shades["agenda"].startswith("ham")
    assert has_colour(pixels, "f4f5f7")  # the policy lets the page's own style through


@pytest.mark.browser
def test_the_policy_would_stop_markup_that_got_through(tmp_path, hostile, server):
    page = tmp_path / "why.html"
    hamwise("explain", "--text", "hello", "--html", page)
    page.write_text(page.read_text().replace("<main>", f"<main>{hostile}"))
    document, _ = rendered(page)
    assert document.css("script") and document.css_first("title").text() == "hamwise: unsure"
    assert server.requests == []


@pytest.mark.slow
def test_report_on_two_messages(tmp_path):
    (tmp_path / "two.csv").write_text("spam,win\nham,lunch\n")
    done = hamwise("evaluate", "--table", tmp_path / "two.csv", "--report", tmp_path / "report.html")
    assert b"Warning" not in done.stderr
    assert "1 spam and 1 ham" in (tmp_path / "report.html").read_text()


@pytest.mark.slow
def test_a_page_never_replaces_its_input(tmp_path):
    table = tmp_path / "two.csv"
    table.write_text("spam,win\nham,lunch\n")
    assert b"overwritten" in hamwise("evaluate", "--table", table, "--report", table, expect=1).stderr
    assert b"overwritten" in hamwise("explain", f"{table}:1", "--html", table, expect=1).stderr
    assert b"cannot be written" in hamwise("evaluate", "--table", table, "--report", tmp_path / "no/a", expect=1).stderr
    assert table.read_text() == "spam,win\nham,lunch\n"


def test_without_matplotlib_one_line_says_how_to_get_it(tmp_path):
    script = "import sys; sys.modules['matplotlib'] = None; from hamwise.cli import main; sys.exit(main())"
    arguments = ["evaluate", "--index", "index", "--report", tmp_path / "report.html"]
    done = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1 and b"pip install '.[report]'" in line
