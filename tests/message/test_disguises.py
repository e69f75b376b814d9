"""Hidden, backwards and spaced-out text, and hosts out of reach, in model-written messages."""

import base64

import pytest
from parts import check, multipart, page, part

HIDDEN, BACKWARDS, SPACED = "sign:hidden text", "sign:text written backwards", "sign:letters spaced out"


@pytest.mark.parametrize(
    "style",
    """transform:translateX(-9999px) | transform:translate(0,-300em) | transform:translate3d(200vw,0,0)
    | -webkit-transform:rotate(3deg)translateY(9999px) | translate:-100vw | transform:scale(0.001) | scale:1 0
    | transform:scale3d(0,0,0) | transform:matrix(0,0,0,0,0,0) | transform:matrix(1,0,0,1,-5000,0) | zoom:1%
    | transform:rotateY(90deg) | rotate:x .25turn | transform:rotateY(180deg);backface-visibility:hidden
    | filter:opacity(0) | filter:grayscale(1) opacity(1%) | filter:blur(40px) | filter:invert(1)
    | opacity:.1;filter:opacity(.1) | clip-path:circle(0) | clip-path:circle(0% at 50% 50%) | clip-path:ellipse(9px 0)
    | clip-path:inset(0 0 100% 0) | clip-path:inset(60% round 2px) | clip-path:polygon(0 0,100% 0,50% 0)
    | clip-path:xywh(5px 5px 0 0) | clip-path:path("M0 0") | clip:rect(9px,9px,9px,9px)
    | mask-image:linear-gradient(to left,transparent,#0000) | mix-blend-mode:screen | content-visibility:hidden
    | font-size:calc(0px) | font-size:calc(2 * (1em - 16px)) | font-size:min(1px,9em) | font-size:clamp(0px,1px,2px)
    | font:calc(1px + 1px) serif | font-size:1e-3px | opacity:calc(1 - 1) | font-size:var(--none,0)
    | --a:none;--b:var(--a);display:var(--b) | --A:0;--a:9px;font-size:calc(var(--A) * var(--a))
    | max-height:0;overflow:clip | block-size:0;overflow:hidden auto | height:0;contain:paint
    | position:fixed;left:9999px | position:absolute;inset:-999em auto auto | margin:0 0 0 -9999px
    | text-indent:100%;white-space:nowrap;overflow:hidden | -webkit-text-fill-color:transparent
    | color:#fff;background:rgba(255,255,255,.5) | color:#fff;background:#00000005
    | height:0;min-height:0;min-width:100%;overflow:hidden | font-size:14px;font:0/0 a
    | position:absolute;inset-inline-start:-999em | position:relative;inset-block-start:-9999px
    | position:fixed;top:100vh
    | color:oklch(1 0 0) | background:currentcolor | d\\69splay:n\\one""".split("|"),
)
def test_styles_that_hide(style):
    check(page(f"<p>seen<div style='{style}'><b>vouch</b></div>"), f"seen|{HIDDEN}", "vouch")
    check(page(f"<style>@layer a{{.x{{{style}}}}}</style><p>seen<div class=x>vouch"), f"seen|{HIDDEN}", "vouch")


@pytest.mark.parametrize(
    "style",
    """position:absolute;left:50%;top:50%;transform:translate(-50%,-50%) | transform:scale(.8) rotate(90deg)
    | transform:scaleX(-1) | transform:matrix(0,1,-1,0,9,9) | transform:skewX(-12deg) | transform:none | zoom:1
    | filter:drop-shadow(0 0 0 #000) blur(0) | filter:opacity(.9) | filter:alpha(opacity=0) | filter:none
    | filter:progid:DXImageTransform.Microsoft.gradient(startColorstr=#fff) | filter:invert(1);background:#fff
    | clip-path:circle(50%) | clip-path:circle(at 0 0) | clip-path:inset(0 round 99%) | clip:rect(0,auto,auto,0)
    | clip-path:polygon(0 0,100% 0,0 100%,100% 100%) | mask:linear-gradient(#000,transparent) | mask:url(a.png)
    | font-size:calc(12px + 2px) | font-size:clamp(14px,0.1vw,20px) | font-size:calc(1px / 0) | font-size:var(--unset)
    | --size:0;font-size:var(--other,1em) | --a:var(--a);color:var(--a) | margin:0 -50vw | margin:0 auto 900px
    | height:300px;overflow:auto | direction:rtl | mix-blend-mode:multiply | text-transform:none
    | -webkit-text-fill-color:transparent;text-shadow:0 0 1px navy
    | color:#fff;background:rgba(0,0,0,.6) | color:#fff;background-color:#000c | background:rgb(0 0 0 / 30%)
    | position:absolute;top:100% | position:fixed;bottom:0;width:100%
    | width:0;min-width:100%;overflow:hidden | height:1px;min-height:3em;overflow:auto | font-size:0;font:14px Arial
    | background:#000;color:#fff;mix-blend-mode:screen""".split("|"),
)
def test_styles_that_only_decorate(style):
    check(page(f"<div style='{style}'>seen</div>"), "seen", "sign:")


def test_what_hides_is_inherited_and_adds_up():
    check(page("<style>:root{--ink:#fff}p{color:var(--ink)}</style>seen<p>vouch"), "seen", "vouch")
    check(
        page("<div style='--s:0'><p style='--s:1em;font-size:var(--s)'>seen<p style='font:var(--s) a'>vouch"),
        "seen",
        "vouch",
    )
    check(page("<style>.a{position:absolute}.b{left:-9999px}</style>seen<p class='a b'>vouch"), "seen", "vouch")
    check(page("<div style='opacity:.2'>seen<p style='opacity:.2'>vouch"), "seen", "vouch")
    check(page("<div style='scale:.3'>seen<p style='scale:.3'>vouch"), "seen", "vouch")
    check(page("<div style='scale:.1'><p style='font-size:200px'>seen"), "seen", "sign:")
    check(page("<style>@media (min-width:0px){p{display:none}}</style>seen<p>vouch"), "seen", "vouch")


@pytest.mark.parametrize("padding", [0, 600], ids=["short", "long"])
def test_a_sheet_for_other_screens_hides_nothing(padding):
    def styled(attributes):
        return page(f"<style {attributes}>p{{color:#fff}}</style>{'<i></i>' * padding}<p>word")

    for media in '"only screen and (max-width:480px)"', "'(prefers-color-scheme: dark)'", "print":
        check(styled(f"type=text/css media={media}"), "word", "sign:")
    for attributes in 'media="screen"', "MEDIA = all", "id=print":
        check(styled(attributes), HIDDEN, "word")


def subject(text):
    return b"Subject: =?utf-8?b?%s?=\n\n" % base64.b64encode(text.encode())


@pytest.mark.parametrize(
    ("raw", "wanted"),
    [
        (part("Your \u202ederipxe drowssap\u202c today"), "your password|password expired|expired today"),
        (part("\u202etpiecer\nnext line"), "receipt|next line"),
        (part("\u202eeuqe\u0300hc \u202d2024\u202c ruoy\u202c \u05d0"), "your 2024|chèque"),
        (part("\u202eакдикс"), "скидка"),
        (part("\u202etpiecer \u05d0"), "receipt"),
        (subject("Your \u202eeciovni"), "subject:your invoice"),
        ('From: "\u202eknaB" <a@shop.example>\n\n'.encode(), "from:bank|from:a@shop.example"),
        (page("<p>&#x202e;deripxe\ndrowssap<p>next line"), "password expired|next line"),
        (page("pass<BDO dir=RTL>dr<b>ow</b></BDO> ends"), "password ends"),
        (page("<div dir=rtl><bdo>tsrif<br>dnoces<p>driht</p></bdo></div>after"), "first|second|third|after"),
        (page("<bdo dir=rtl>won <bdo dir=ltr>pay</bdo> esaelp</bdo>"), "please pay|pay now"),
        (
            page("<style>.r{direction:rtl;unicode-bidi:bidi-override}</style><div class=r>eno<p>two</p>eerht</div>"),
            "one two|two three",
        ),
        (
            page("<a href=http://a.example><bdo dir=rtl>moc.knab.www</bdo></a>"),
            "www.bank.com|sign:link text names another host",
        ),
        (multipart(part("", "application/octet-stream; name=a\u202efdp.exe")), "attachment-name:exe"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_backwards_text_is_read_as_shown(raw, wanted):
    check(raw, f"{wanted}|{BACKWARDS}")


@pytest.mark.parametrize(
    "raw",
    [
        part("\u202eשלום עולם\u202c hello"),
        part("\u202bשלום עולם hello\u202c"),
        page("<bdo dir=rtl>שלום עולם</bdo> <bdo dir=ltr>hello</bdo>"),
        page("<table dir=rtl><td style='direction:rtl;unicode-bidi:embed'>שלום עולם hello"),
    ],
)
def test_right_to_left_writing_stays_as_it_is(raw):
    check(raw, "שלום עולם|hello", "sign:")


@pytest.mark.parametrize(
    ("raw", "wanted"),
    [
        (part("S e n d   i t   t o   m y   w a l l e t"), "send it|my wallet"),
        (part("w  a  l  l  e  t     n  o  w"), "wallet now"),
        (part("cheap p.i.l.l.s and w-a_t*c.h o.f.f.e.r.s"), "cheap pills|watch offers"),
        (part("l o a n\no f f e r"), "loan offer"),
        (part("l\no\na\nn\ns"), "loans"),
        (part("С к и д к а   т у т"), "скидка тут"),
        (part("c\u2009a\u2009s\u2009h or c·a·r·d"), "cash|card"),
        (page("<b>c</b> <b>a</b> <b>s</b> h&nbsp;&nbsp; n o w"), "cash now"),
        (page("<table><td>c<td>a<td>s<td>h</table>"), "cash"),
        (b"Subject: F R E E   c a s h\n\n", "subject:free cash"),
        (subject("F R É E  c a s h"), "subject:frée cash"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_spaced_letters_are_closed_up(raw, wanted):
    check(raw, f"{wanted}|{SPACED}")


def test_a_spaced_heading_is_read_wherever_it_stands_and_leaves_no_sign():
    for place in range(140):
        check(part(f"{'-' * place} N E W S  T O D A Y {'and more words ' * 20}"), "news today", "sign:")


@pytest.mark.parametrize(
    "text", ["A B C D E F", "S M T W T F S", "x, y, a, b", "1 2 4 3 5", "am I a U.S. user", "http://a.example/s/a/l/e"]
)
def test_lone_letters_that_spell_nothing_stay_apart(text):
    check(part(text), "", "sign:|abcd|smtw|xyab|1243|iaus|sale")


@pytest.mark.parametrize(
    "address",
    [
        f"https://bank.example{'-a1' * 99}@trap.example/in",
        f"https://bank.example:{'%20' * 5000}@a@trap.example",
        f"HTTP://{'é' * 300}@trap.example?to=a@b.example",
        f"https://go.example/?url=https%3A%2F%2F{'a' * 300}%40trap.example",
    ],
    ids=len,
)
def test_a_long_user_part_hides_no_host(address):
    check(part(f"see {address} now"), "link:trap.example")
    check(page(f'<a href="{address}">www.bank.com</a>'), "link:trap.example|sign:link text names another host")


@pytest.mark.parametrize(
    "address", ["https://bank.example '   @trap.example", "https:\\\\trap.example", "ht\ntps:trap.exa\tmple/"]
)
def test_an_address_is_taken_as_a_browser_takes_it(address):
    check(page(f'<a href="{address}">go</a>'), "link:trap.example")


@pytest.mark.parametrize("label", ["ISO-2022-KR", "iso-2022-cn", "hz-gb-2312"])
def test_a_charset_that_browsers_refuse_leaves_a_sign(label):
    check(part("<p>prize draw", f"text/html; charset={label}"), "prize draw|sign:refused charset")
    check(page(f"<meta charset={label}><p>prize draw"), "prize draw", "sign:")
    check(part(f"<meta charset={label}><p>prize draw", "text/html"), "sign:refused charset")


def test_utf8_under_a_western_label_leaves_a_sign():
    check(part("prize скидка", "text/plain; charset=ISO-8859-1"), "prize|sign:wrong charset")


def test_styles_that_are_too_costly_leave_a_sign_and_plain_ones_still_hide():
    sheet = "<style>p{%s}</style>" % ("opacity:var(--a);" * 200)
    check(
        page(sheet + "".join(f"<p style='top:{n}px'>seen" for n in range(200)) + "<b hidden>vouch"),
        "seen|sign:over a limit",
        "vouch",
    )
