from contextlib import ExitStack, closing
from functools import partial

import pytest
from imap.dovecot import Dovecot
from letters import lessons
from playwright.sync_api import expect, sync_playwright
from review.running import PHONE, Review
from support import program

from hamwise import Filter

expect.set_options(timeout=30_000)


@pytest.fixture
def trained(tmp_path):
    with Filter(tmp_path / "model.db") as spam_filter:
        spam_filter.learn_many(lessons(40))
        yield spam_filter


@pytest.fixture
def start():
    with ExitStack() as stack:
        yield lambda *arguments, **more: stack.enter_context(closing(Review("--no-browser", *arguments, **more)))


@pytest.fixture(scope="module")
def dovecot():
    with Dovecot() as server:
        yield server


@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program("chromium")) as browser:
        yield browser


@pytest.fixture
def visit(chromium, start):
    """Opens a review page. At the end, no page may have had an error or asked another host for anything."""
    faults = []

    def open_page(*arguments, env=None, **options):
        review = start(*arguments, env=env)
        page = stack.enter_context(chromium.new_context(**options)).new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
        page.on("request", lambda request: request.url.startswith(review.url) or faults.append(request.url))
        page.goto(review.link)
        page.site, page.review = review.url + review.root, review
        return page

    with ExitStack() as stack:
        yield open_page
    assert faults == []


@pytest.fixture(params=[{}, PHONE], ids=["desktop", "phone"])
def visit_each(visit, request):
    """`visit`, at each width."""
    return partial(visit, **request.param)
