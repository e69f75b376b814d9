"""The manual's links lead somewhere, and so do the source's mentions of it."""

import os
import re
from pathlib import Path

import pytest
from support import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/*.md")])
SOURCE_FOLDERS = "src", "benchmarks", "contrib", "fuzz", "tests", ".ci", ".github"
DOCS_PATH = re.compile(r"(?<![\w/.-])docs/[\w/-]+\.\w+(?:#[\w-]+)?")


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page):
    return re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page))


def leads_somewhere(link, start):
    path, _, anchor = link.partition("#")
    target = start.parent / path if path else start
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_relative_links_and_anchors_exist(page):
    assert [link for link in links(page) if not leads_somewhere(link, page)] == []


def test_every_page_is_linked_to():
    linked = {Path(os.path.normpath(page.parent / link.partition("#")[0])) for page in PAGES for link in links(page)}
    assert set(ROOT.glob("docs/**/*.md")) - linked == set()


@pytest.mark.slow
def test_pages_named_in_the_source_exist():
    files = [*ROOT.iterdir(), *(file for folder in SOURCE_FOLDERS for file in (ROOT / folder).rglob("*"))]
    named = {
        (str(file.relative_to(ROOT)), path)
        for file in files
        if file.is_file() and file.suffix not in (".pyc", ".so", ".c") and ".egg-info" not in file.parent.name
        for path in DOCS_PATH.findall(file.read_text(errors="replace"))
    }
    assert named
    assert [(file, path) for file, path in named if not leads_somewhere(path, ROOT / "README.md")] == []
