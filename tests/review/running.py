"""A real `hamwise review`, a plain client for it, and what its pages have in a browser."""

import subprocess
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

from support import HAMWISE

PHONE = {"viewport": {"width": 375, "height": 700}}


class Review:
    def __init__(self, *arguments, env=None):
        command = [HAMWISE, "review", *map(str, arguments)]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=env)
        self.link = self.process.stdout.readline().decode().strip()
        assert self.link, self.process.communicate()[1].decode()
        parts = urlsplit(self.link)
        self.host, self.url, self.root, self.cookie = parts.netloc, f"http://{parts.netloc}", "", ""
        self.welcome = self.ask("GET", f"/?{parts.query}")
        self.cookie = self.welcome.headers["Set-Cookie"].partition(";")[0]
        self.root = self.welcome.headers["Location"].rstrip("/")

    def ask(self, method, path, form=None, **headers):
        headers = {"Cookie": self.cookie, "Content-Type": "application/x-www-form-urlencoded"} | {
            name.replace("_", "-"): value for name, value in headers.items()
        }
        with closing(HTTPConnection(self.host, timeout=60)) as connection:
            connection.request(method, self.root + path, form and urlencode(form, doseq=True), headers)
            response = connection.getresponse()
            response.text = response.read().decode()
        return response

    def post(self, path, **form):
        """Gives the page that the form leads to."""
        onward = self.ask("POST", path, form, Origin=self.url).headers["Location"]
        return self.ask("GET", onward.removeprefix(self.root)).text

    def close(self):
        self.process.terminate()
        _, errors = self.process.communicate(timeout=60)
        assert self.process.returncode == 0 and b"Traceback" not in errors, errors.decode()


def row(page, subject):
    return page.get_by_role("listitem").filter(has=page.get_by_role("link", name=subject, exact=True))


def press(within, name):
    (button := within.get_by_role("button", name=name, exact=True)).click()
    button.page.wait_for_load_state()


def search(page, text):
    page.get_by_role("searchbox").fill(text)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def notice(page):
    return page.locator(".notice")
