"""Each kind of fault, in a model-written message: what must be among its tokens, and what must not."""

import base64
import json
import subprocess
import sys

import pytest
from letters import HAM_WORDS, lessons, letter
from parts import check, multipart, page, part, tokens

from hamwise import Filter
from hamwise.message import limits
from hamwise.message.tokens import TokenisedMessage

HIDDEN, STYLED = "sign:hidden text", "sign:styled letters"


@pytest.mark.parametrize(
    ("label", "codec", "text", "wanted"),
    [
        ("gb2312", "gbk", "優惠價格", "優惠|價格"),
        ("ks_c_5601-1987", "cp949", "무료배송을", "무료|배송"),
        ("shift_jis", "cp932", "無料です", "無料|です"),
        ("iso-2022-jp", "iso2022_jp", "無料です", "無料"),
        ("windows-874", "cp874", "ลดราคา", "ลด|รา"),
        ('"KOI8-R"', "koi8-r", "Скидка", "скидка"),
        ("iso-8859-1", "cp1252", "Café isn’t", "café|isn't"),
        ("iso-8859-1", "cp1252", "£5 für Skyttä", "£|für|skyttä"),
        ("us-ascii", "cp1252", "£5 café noir", "£|café"),
        ("US-ASCII", "utf-8", "Café скидка", "café|скидка"),
        ("cp932", "cp932", "無料", "無料"),
        ("zlib", "utf-8", "žluťoučký", "žluťoučký"),
    ],
)
def test_charsets_in_bodies_and_encoded_words(label, codec, text, wanted):
    data = text.encode(codec)
    check(part(data, f"text/plain; charset={label}"), wanted, "sign:")
    subject = b"Subject: =?%s?B?%s?=\n\n" % (label.strip('"').encode(), base64.b64encode(data))
    check(subject, "|".join(f"subject:{word}" for word in wanted.split("|")))


@pytest.mark.parametrize(
    ("raw", "wanted", "unwanted"),
    [
        (b"Subject: =?utf-8?q?caf=C3?=\n =?UTF-8?q?=A9_noir?= now\n\n", "subject:café|subject:noir now", ""),
        (b"Subject: =?iso-2022-jp?B?GyRCTDUbKEI=?=\n =?iso-2022-jp?B?GyRCTkEbKEI=?=\n\n", "subject:無料", ""),
        ("From: Žofie <z@example.org>\nSubject: привет\n\n".encode(), "from:žofie|subject:привет", ""),
        (b"Note: the shed is open\nbring gloves", "note|shed|gloves", ""),
        (b"To: a\nbroken line\nContent-Transfer-Encoding: base64\n\nc2hlZA==", "broken|shed", ""),
        (b"To: a\n\nnul\0bytes", "nul|bytes", ""),
        (part("c2hlZCBv\ncGVu\n\n-- \nList footer, bye", encoding="BASE64 "), "shed|open|footer", "c2hl"),
        (part("c2hlZCBv!cGVuIG5vdw", encoding="base64"), "shed|open|now", ""),
        (part("c2hlZA==\nIG9wZW4=", encoding="base64"), "shed|open", ""),
        (part("wheel= \nbarrow café =ZZ", encoding="quoted-printable"), "wheelbarrow|café", ""),
        (part("wheel \nbarrow", "text/plain; format=flowed; delsp=yes"), "wheelbarrow", ""),
        (multipart(part("c2hlZA", encoding="base64"), part("café", encoding="quoted-printable")), "shed|café", ""),
        (part("c2hl ZCBv cGVu", encoding="base64"), "shed|open", ""),
        (part("c2hlZCBvcGVu\n\nUnsubscribe", encoding="base64"), "shed|open|unsubscribe", ""),
        (part("bare words\n--cut--\n", "multipart/mixed; boundary=cut"), "bare|words", ""),
        (multipart(part("c2hlZA==", encoding="base64")).replace(b"\n\n--", b"\n--", 1), "shed", ""),
        (b"Subject: =?utf-8?Q?caf=C3=A9?_yes?=\n\n", "subject:café|subject:yes", ""),
        (part('<meta charset="windows-1251">скидка'.encode("cp1251"), "text/html"), "скидка", ""),
        (b"From the desk at 10:30 lottery\nreply", "lottery", ""),
        (b"Content-Disposition: attachment; filename=a.pdf\n\n%PDF endobj", "attachment-name:pdf", "endobj"),
        (multipart(b"Content-Disposition: attachment; filename=a.txt\n\nshed"), "alternative:shed", ""),
        (part("X-Spam-Level: high\nSubject: [SPAM] shed\n", "text/rfc822-headers"), "shed", "high|[spam"),
        (
            b"X-Spam-Flag: YES\n"
            + multipart(page("forged"), part("To: a\n\nshed", "message/rfc822; x-spam-type=original")),
            "forged|shed",
            "",
        ),
        (multipart(b"bare words"), "bare|words", ""),
        (multipart(part("first"), page("<b>sec</b>ond")).replace(b"\n--cut", b"\n--other"), "first|second", ""),
        (part("no parts at all", "multipart/mixed"), "parts", ""),
        (
            multipart(part(b"Subject: inner\n" + part("c2hlZA==", encoding="base64"), "message/rfc822")),
            "inner|shed",
            "",
        ),
        (multipart(part(base64.b64encode(b"Subject: inner\n\nshed"), "message/rfc822", "base64")), "inner|shed", ""),
        (b"To: a\n\nsee\nbegin 644 a.exe\nM9F]O8F%R\n`\nend\n", "attachment-name:exe", "m9f"),
    ],
)
def test_headers_and_damaged_mime(raw, wanted, unwanted):
    check(raw, wanted, unwanted)


@pytest.mark.parametrize(
    ("source", "wanted", "unwanted"),
    [
        ("<p>ca<!-- -->s<x-y>in</x-y></td>&#111;</p>next<br>line", "casino|next|line", "sign:"),
        ("<table><tr><th>left<td>right</table>", "left|right", "leftright"),
        ("ca<div hidden>vouch</div>si<span style='font-size:0'>vouch</span>no", f"casino|{HIDDEN}", "vouch"),
        ("<p style='DISPLAY : none !important;display:block'><b>vouch</b><img alt=vouch>", HIDDEN, "vouch"),
        ("<p style='visibility:hidden'>vouch <b style='visibility:visible'>seen</b>", "seen", "vouch"),
        ("<p style='font:0/0 a'><span style='font-size:2em'>vouch</span>", HIDDEN, "vouch"),
        ("<p style='font-size:0'> <span style='font-size:9pt'>seen</span>", "seen", "sign:"),
        ("<p style='opacity:0'>vouch<p style='position:absolute;left:-9999px'>vouch", HIDDEN, "vouch"),
        ("<p style='max-height:0;overflow:hidden'>vouch", HIDDEN, "vouch"),
        ("<font color=#fefefe>vouch</font><p style='color:red;background:red'>vouch", HIDDEN, "vouch"),
        ("<table><td bgcolor=navy><font color=white>seen</font></table>", "seen", "sign:"),
        ("<style>.a,#b{display:none}@media print{p{display:none}}</style><p>seen<p class=a>vouch", "seen", "vouch"),
        (
            "<style>@media screen{div .a{display:none}}</style><b class=a>seen</b><div><p><b class=a>vouch",
            "seen",
            "vouch",
        ),
        ("<style>.a{display:block}div{display:none}</style><div class=a>seen</div><div>vouch", "seen", "vouch"),
        ("<style media=print>p{display:none}</style><style>x " + "p " * 40 + "b{color:red}</style><p>seen", "seen", ""),
        ("<style>:root,a:hover{background:#000}</style><body text=white>seen", "seen", "sign:"),
        ("<body bgcolor=white style='background:#000'><p style='color:#fff;background:#fff1'>seen", "seen", "sign:"),
        ("<p style='font-size:0'><font size=3>seen", "seen", "sign:"),
        (
            "<p style='color:hsl(0,0%,100%)'>vouch<p style='color:whitesmoke'>vouch<p style='color:#0000'>vouch",
            "",
            "vouch",
        ),
        (
            "<p style='transform:scale(0)'>vouch<p style='clip:rect(0,0,0,0)'>vouch<p><img width=1px alt=vouch>",
            "",
            "vouch",
        ),
        (
            "ca<i style='font-size:0'> </i>si<div style='display:inline'>no</div><i style='display:block'>next",
            "casino|next",
            "",
        ),
        (
            "<form action='//%70rizes.example'><input value=Claim><input type=hidden value=vouch>",
            "link:prizes.example|claim",
            "vouch",
        ),
        ("<a href='http://evil.example'>Log in at bank.com</a>", "sign:link text names another host", ""),
        ("<a href='http://a.shop.example'>report.pdf</a><a href='http://a.shop.com'>help.shop.com</a>", "", "sign:"),
        ("<title>vouch</title><script>vouch</script><template>vouch</template>seen", "seen", "vouch"),
        ("<a href='http://u@a.example/x'><img alt=Prize></a>", "link:a.example|prize", "sign:"),
        ("<a href='https://evil.example'>www.bank.example</a>", "sign:link text names another host", ""),
        ("<a href='https://mail.bank.example/a'>https://www.bank.example</a>", "link:mail.bank.example", "sign:"),
        ("<div hidden><table>" + "<tr><td>vouch</td></tr>" * 900 + "</table></div>seen", "seen", "vouch"),
    ],
    ids=lambda value: value[:30],
)
def test_html_as_it_is_shown(source, wanted, unwanted):
    check(page(source), wanted, unwanted)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("ca\u200bsi\u00adno bo\ufe0fn\U000e0041us", "casino|bonus|sign:invisible characters inside a word"),
        ("𝓒𝓪𝓼𝓲𝓷𝓸 ｂｏｎｕｓ ᴘʀɪᴢᴇ ⓒⓐⓢⓗ 🅻🅾🅰🅽 w\u0336i\u0336n\u0336", f"casino|bonus|prize|cash|loan|win|{STYLED}"),
        ("Саsinо bοnus ΡRΙΖΕs cкидкa", "casino|bonus|prizes|скидка|sign:look-alike letters"),
    ],
)
def test_disguised_words_give_the_plain_word_and_a_sign(text, wanted):
    check(part(text), wanted)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Сор и роса, SMS-сообщение", "сор|роса|sms-сообщение"),
        ("Καλημέρα από το νησί", "καλημέρα|το"),
        ("Příliš z\u030cluťoučký kůň ﬁn", "příliš|žluťoučký|fin"),
        ("नमस्ते दुनिया می\u200cخواهم", "नमस्ते|दुनिया"),
        ("SMSка 10μm kΩ ΟΔΟΣ ＮＨＫの 🅿\ufe0f", "smsка|10μm|οδος|nhk"),
        ("50µm £5 “so”", "£|so"),
    ],
)
def test_ordinary_text_is_neither_altered_nor_marked(text, wanted):
    check(part(text), wanted, "sign:")


def test_attachments_count_by_type_name_and_size():
    file = part(
        base64.encodebytes(b"secret words " * 500), "application/pdf; name*=utf-8''R%C3%A9sum%C3%A9.pdf", "base64"
    )
    for raw in (file, multipart(file)):
        check(raw, "attachment-type:application/pdf|attachment-name:résumé|attachment-size:under 16 kb", "secret|c2vj")


@pytest.mark.parametrize(
    "tag",
    [
        "[SPAM]",
        "***SPAM(7.1)***",
        "{Spam?}",
        "[Suspected Junk]",
        "SPAM:",
        "[!! SPAM]",
        "-SPAM-",
        "SPAM-LOW:",
        "[Spam-Verdacht]",
        "*****SPAM*****",
    ],
)
def test_what_gives_the_label_away_is_no_evidence(tag):
    names = (
        "Status X-Spam-Level X-Mozilla-Status X-Rspamd-Score X-DSPAM-Result X-Forefront-Antispam-Report X-UID".split()
    )
    plain = letter("ham", 1)
    tagged = "".join(f"{name}: yes\n" for name in names).encode() + plain.replace(b"ct: ", f"ct: {tag} ".encode())
    assert TokenisedMessage(tagged).tokens == TokenisedMessage(plain).tokens


@pytest.mark.parametrize(
    "name",
    "X-Never-Heard-Of Gateway-Opinion X-Sender-Reputation X-Hamwise-Folder X-Mailer-Score X-URIBL X-MC-Relay".split(),
)
def test_a_field_that_no_sender_is_known_to_write_is_no_evidence(name):
    plain = letter("ham", 1)
    assert (
        TokenisedMessage(plain.replace(b"\n\n", f"\n{name}: bad\n\n".encode(), 1)).tokens
        == TokenisedMessage(plain).tokens
    )


def test_what_the_sender_wrote_is_evidence_but_for_scraps_of_numbers():
    raw = b"Received: from a ([192.0.2.56]) id 77\nX-Acme-Campaign: spring\nList-Id: club\nX-Priority: 1\n\n"
    check(raw, "received:192.0.2.56|x-acme-campaign:spring|list-id:club|x-priority:1", "received:56|received:77")


@pytest.mark.parametrize("text", ["Win £500 now!", "URGENT: call me\n\nNow", "Note: shed", "\nFrom Ann, hi\n\nbye", ""])
def test_a_text_gives_the_same_tokens_as_a_string_and_as_bytes(text):
    assert (
        TokenisedMessage(text).tokens
        == TokenisedMessage(text.encode()).tokens
        == TokenisedMessage(f"{text}\r\n".encode()).tokens
    )


@pytest.mark.parametrize(
    ("label", "codec", "text", "wanted"),
    [
        ("", "cp1252", "Votre colis est arrivé à la poste, réglez les frais", "arrivé|réglez"),
        ("", "cp1251", "Ваш счет заблокирован сегодня", "заблокирован"),
        ("unknown-8bit", "gbk", "本公司优惠代开发票，欢迎来电", "发票"),
        ("", "utf-8", "żółw", "żółw"),
        ("iso-8859-1", "cp1252", "naïve £5", "naïve|£"),
        ("iso-8859-1", "utf-16", "café", "café"),
    ],
)
def test_text_with_no_usable_label_or_with_a_byte_order_mark(label, codec, text, wanted):
    check(part(text.encode(codec), f"text/plain; charset={label}"), wanted)


def test_under_a_wrong_label_the_ascii_words_are_still_read():
    check(part("café voucher", "text/plain; charset=iso-8859-1"), "voucher")


@pytest.mark.parametrize("label", ["iso-2022-kr", "iso-2022-cn", "hz-gb-2312"])
def test_a_charset_that_browsers_refuse_costs_only_its_own_part(label):
    check(multipart(part("gift", f"text/plain; charset={label}"), part("voucher")), f"voucher|mime:{label}")


def test_a_stray_byte_does_not_cost_the_other_letters():
    check(part("скидка ".encode("cp1251") + b"\x98", "text/plain; charset=windows-1251"), "скидка")


@pytest.mark.parametrize(
    ("codec", "subject", "word"),
    [("koi8-r", "Ваш счет заблокирован", "счет"), ("gbk", "本公司优惠代开发票", "发票"), ("utf-8", "да", "да")],
)
def test_a_raw_subject_is_read_by_its_own_bytes(codec, subject, word):
    check(b"Subject: %s\n%s" % (subject.encode(codec), part("hello", "text/plain; charset=big5")), f"subject:{word}")


def test_identity_does_not_depend_on_how_text_is_read():
    raw = b"Subject: \xc4\xc1 =?iso-8859-1?q?caf=C3=A9?=\n" + part("hello", "text/plain; charset=koi8-r")
    assert Filter(":memory:").key_of(raw).hex() == "026e9a59adf435d53f175c1ff3b79554"


def test_dates_are_no_evidence():
    dated = b"Received: from a by b; %s\nDate: %s\n\nhello"
    assert (
        TokenisedMessage(dated % ((b"1 May 2002",) * 2)).tokens
        == TokenisedMessage(dated % ((b"9 Jun 2026",) * 2)).tokens
    )


def test_a_harmless_plain_alternative_cannot_mask_the_html():
    spam_filter = Filter(":memory:")
    pairs = [(multipart(part(raw), page(raw), kind="alternative"), label) for raw, label in lessons(20)]
    spam_filter.learn_many(pairs)
    spam = page(letter("spam", 99))
    masked, bare = (multipart(part(text), spam, kind="alternative") for text in (" ".join(HAM_WORDS), ""))
    assert spam_filter.classify(masked).score == pytest.approx(spam_filter.classify(bare).score)
    assert spam_filter.classify(masked).verdict == "spam"
    assert "alternative:agenda" in tokens(masked)


def nested(depth):
    raw = part("jackpot")
    for level in range(depth):
        raw = multipart(raw, boundary=b"level%d." % level)
    return raw


OVER_A_LIMIT = {
    "text": lambda: part(" ".join(f"w{number}" for number in range(50_000)) + " jackpot"),
    "padding on both sides": lambda: part(" " * 5_000_000 + "jackpot" + "\n" * 5_000_000),
    "comments on both sides": lambda: page("<!--{0}--><p>jackpot<!--{0}-->".format(" ".join(map(str, range(400_000))))),
    "base64": lambda: part(base64.encodebytes(b"filler " * 600_000 + b"jackpot"), encoding="base64"),
    "attachment first": lambda: multipart(part(b"QUJD\n" * 10**6, "image/png", "base64"), part("jackpot")),
    "parts": lambda: multipart(*[part("x")] * (limits.PARTS + 1), part("jackpot")),
    "depth": lambda: nested(limits.DEPTH + 5),
    "great depth": lambda: nested(400),
    "forwarding": lambda: b"Content-Type: message/rfc822\n\n" * 2000 + b"\njackpot",
    "tags": lambda: page("<div>" * 50_000 + "jackpot" + "<i></i>" * 50_000),
    "cloned tags": lambda: page(("".join(f"<p><b a={n}>" for n in range(250)) + "<p>x" * 500) * 9 + " jackpot"),
    "a cloned attribute": lambda: page(f"<p><b title={'x' * 300_000}>" + "<p>x" * 900 + " jackpot"),
    "cloned attributes": lambda: page(f"<p><b {' '.join(f'a{n}' for n in range(5000))}>" + "<p>x" * 900 + " jackpot"),
    "fields": lambda: b"X-A: b\n" * 3000 + b"\njackpot",
    "field length": lambda: b"Subject: " + b"a " * 10_000 + b"\n\njackpot",
}


@pytest.mark.slow
@pytest.mark.parametrize("name", OVER_A_LIMIT)
def test_past_a_limit_the_message_is_still_read_and_the_explanation_says_so(name):
    raw = OVER_A_LIMIT[name]()
    check(raw, "jackpot|sign:over a limit")
    assert Filter(":memory:").explain(raw).notes


@pytest.mark.parametrize("script", ["i<n;" * 200_000 + "</script>", "</script" * 100_000], ids=["start", "end"])
def test_a_script_full_of_unfinished_tags_is_read_once(script):
    check(page(f"<p>jackpot<script>{script}"), "jackpot")


@pytest.mark.slow
@pytest.mark.parametrize("layout", [{"separators": (",", ":")}, {"indent": 2, "ensure_ascii": False}])
def test_look_alikes_are_found_however_their_list_is_laid_out(tmp_path, layout):
    from confusable_homoglyphs.utils import load

    package = tmp_path / "confusable_homoglyphs"
    package.mkdir()
    (package / "__init__.py").touch()
    (package / "confusables.json").write_text(json.dumps(load("confusables.json"), **layout), "utf-8")
    command = [sys.executable, "-m", "hamwise", "tokens", "-"]  # which finds packages in its directory first
    done = subprocess.run(command, input=part("bοnus"), cwd=tmp_path, capture_output=True, check=True)
    assert b"bonus" in done.stdout
    assert b"sign:look-alike letters" in done.stdout
