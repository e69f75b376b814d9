"""The short cuts in reading CSS give what the long way does."""

import random
import re

from hamwise.message.html.inline_css import PROPERTIES, SIEVE, ComputedStyle, restyle
from hamwise.message.html.page import Page

VALUES = """0 1px 99in -600px 9999px 100% none hidden inline absolute nowrap strict #fff white rtl bidi-override text
    scale(0) rect(0,0,0,0) calc(9*99px) url(a) 0!important""".split()


def test_leaving_out_declarations_changes_no_computed_style():
    dice, names = random.Random(0), [*PROPERTIES, "padding", "font-family"]
    shortened = 0
    for _ in range(20_000):
        style = ";".join(f" {dice.choice(names)} :{dice.choice(VALUES)}" for _ in range(dice.randint(1, 4)))
        style = style.upper() if dice.random() < 0.1 else style
        sifted = SIEVE.sifted(style.encode())
        assert restyle(ComputedStyle(), sifted) == restyle(ComputedStyle(), style), style
        shortened += len(sifted) < len(style)
    assert shortened > 2000


def test_a_selector_matches_as_it_would_by_looking_back():
    dice = random.Random(0)
    hidden = 0
    for _ in range(500):
        path = [(dice.choice(["div", "span"]), dice.sample("abc", dice.randint(0, 2))) for _ in range(5)]
        selector = [dice.choice(["div", "span", "*", ""]) + dice.choice([".a", ".b", ".a.c"]) for _ in range(3)]
        selector = selector[: dice.randint(1, 3)]
        tags = "".join(f'<{tag} class="{" ".join(classes)}">' for tag, classes in path)
        inwards = iter({tag, *(f".{name}" for name in classes)} for tag, classes in path)
        expected = all(any(set(re.findall(r"\.?\w+", one)) <= names for names in inwards) for one in selector)
        page = Page(f"<style>{' '.join(selector)}{{display:none}}</style>{tags}word", 1000)
        assert ("word" not in page.text) == expected, (selector, tags)
        hidden += expected
    assert 50 < hidden < 450
