"""Archives, Office files, drawings, pictures and signed mail, in model-written messages."""

import base64
import gzip
import io
import random
import struct
import subprocess
import sys
import zipfile

import pypdfium2
import pytest
import zxingcpp
from parts import attached, check, multipart, page, part, pdf
from PIL import Image, ImageOps
from support import program

from hamwise import Filter
from hamwise.message import limits
from hamwise.message.documents import binary_office

LINK, CODE = "https://trap.example/in", "link:trap.example|sign:QR code"
PROSE = "Our spring range has arrived in all shops. " * 60


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()


def locked(archive):
    flags = archive.index(b"PK\1\2") + 8
    return archive[:flags] + b"\1" + archive[flags + 1 :]


def office(members):
    return zipped({"[Content_Types].xml": "<Types/>"} | members)


def word(body, **more):
    return office({"word/document.xml": f"<w:document><w:p>{body}</w:p></w:document>"} | more)


def code(text=LINK, scale=3):
    drawn = memoryview(zxingcpp.create_barcode(text, zxingcpp.BarcodeFormat.QRCode).to_image(scale=scale))
    return Image.frombytes("L", drawn.shape[::-1], drawn.tobytes())


def saved(picture, kind="PNG"):
    picture.save(file := io.BytesIO(), kind)
    return file.getvalue()


def on_a_sheet(picture):
    sheet = Image.new("L", (1200, 900), 240)
    sheet.paste(picture.rotate(20, expand=True, fillcolor=255), (700, 300))
    return sheet


def inline(picture):
    return part(base64.encodebytes(saved(picture)), "image/png", "base64")


RELATIONS = f'<R><R Target="{LINK}" TargetMode="External"/><R Type="http://schemas.example" Target="a.xml"/></R>'
PRIZE = word("<w:r><w:t>pri</w:t></w:r><w:r><w:t>ze</w:t><w:tab/><w:t>draw</w:t></w:r>")
NOISE = random.Random(1).randbytes(3 << 20)
FILES = {
    "word": (PRIZE, "a.docx", "prize draw", "attachment-name:xml|sign:"),
    "word, misnamed": (PRIZE, "a.bin", "prize draw", "attachment-name:xml"),
    "word's links": (word("", **{"word/_rels/a.rels": RELATIONS}), "a.docx", "link:trap.example", "schemas"),
    "word's fields": (
        word('<w:instrText>HYPERLINK "https://tr</w:instrText><w:instrText>ap.example"</w:instrText>'),
        "a.docx",
        "link:trap.example",
        "hyperlink",
    ),
    "word's hidden text": (
        word("<w:r><w:rPr><w:vanish/></w:rPr><w:t>vouch</w:t></w:r><w:r><w:t>prize</w:t></w:r>"),
        "a.docx",
        "prize|sign:hidden text",
        "vouch",
    ),
    "macros": (word("", **{"word/vbaProject.bin": "x"}), "a.docm", "sign:Office file with macros", ""),
    "a long report": (word(f"<w:t>{PROSE * 2}</w:t><w:t>appendix</w:t>"), "a.docx", "spring", "appendix|sign:"),
    "excel": (
        office(
            {
                "xl/sharedStrings.xml": "<sst><si><t>prize</t></si><si><t>draw</t></si></sst>",
                "xl/worksheets/sheet1.xml": f'<s><c><f>HYPERLINK("{LINK}")</f><v>4711</v></c></s>',
            }
        ),
        "a.xlsx",
        "prize draw|link:trap.example",
        "4711",
    ),
    "powerpoint": (
        office({"ppt/slides/slide1.xml": "<a:t>prize</a:t>", "ppt/slideMasters/a.xml": "<a:t>vouch</a:t>"}),
        "a.pptx",
        "prize",
        "vouch",
    ),
    "opendocument": (
        zipped({"mimetype": "x", "content.xml": f'<text:p>prize <text:a xlink:href="{LINK}">draw</text:a></text:p>'}),
        "a.odt",
        "prize draw|link:trap.example",
        "",
    ),
    "zip": (
        zipped({"in/payslip.htm": f"<a href={LINK}>prize</a>", "run.exe": "MZ"}),
        "a.zip",
        "attachment-name:payslip|attachment-name:exe|prize|link:trap.example",
        "sign:",
    ),
    "word in a zip": (zipped({"a.docx": PRIZE}, zipfile.ZIP_BZIP2), "a.dat", "prize draw", "sign:"),
    "zip from a Mac": (
        zipped({"a.docx": PRIZE, "__MACOSX/._a.docx": b"\0\5\x16\7\0\2\0\0Mac OS X" + bytes(160)}),
        "a.zip",
        "prize draw",
        "sign:",
    ),
    "filler": (zipped({f"{n}.txt": "x" for n in range(99)} | {"z.html": "prize"}), "a.zip", "prize", ""),
    "svg": (
        f'<s:svg xmlns:s="s"><desc>vouch</desc><s:a x:href="{LINK}"><s:text fill="#fff">pri<tspan>ze</tspan></s:text>'
        '</s:a><text font-size="1">draw</text><g opacity="0"><text>vouch</text></g></s:svg>'.encode(),
        "a.svg",
        "prize draw|link:trap.example|sign:hidden text",
        "vouch",
    ),
    "svgz": (gzip.compress(b"<svg><foreignObject><p>prize</p></foreignObject></svg>"), "a.svgz", "prize", "sign:"),
    "svg's script": (
        b"<svg onload=\"go('https://a.exa'+'mple')\"><script><![CDATA[atob(\"%s\")]]></script></svg>"
        % base64.b64encode(LINK.encode()),
        "a.png",
        "link:a.example|link:trap.example|sign:SVG with a script",
        "atob",
    ),
    **{kind: (saved(code(), kind), f"a.{kind}", CODE, "") for kind in ("PNG", "JPEG", "GIF", "BMP", "WEBP", "PDF")},
    "tiny code": (saved(code(scale=1)), "a", CODE, ""),
    "light code": (saved(ImageOps.invert(code())), "a", CODE, ""),
    "tilted code": (saved(on_a_sheet(code(scale=5)), "JPEG"), "a", CODE, ""),
    "clear code": (saved(Image.merge("LA", [code().point(lambda _: 0), ImageOps.invert(code())])), "a", CODE, ""),
    "bare host": (saved(code("trap.example/in")), "a", CODE, ""),
    "code in word": (word("", **{"word/media/a.png": saved(code())}), "a.docx", CODE, ""),
    "code in svg": (
        b'<svg><image href="data:image/png;base64,%s"/></svg>' % base64.b64encode(saved(code())),
        "a",
        CODE,
        "",
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("case", FILES)
def test_a_file_is_read(case):
    data, name, wanted, unwanted = FILES[case]
    check(attached(data, name), wanted.lower(), unwanted)


ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 9}">' for n in range(12))
FAULTS = {
    "archive encrypted": (lambda: locked(zipped({"bill.exe": "MZ"})), "a.zip", "attachment-name:bill"),
    "archive nested": (lambda: zipped({"in.zip": zipped({"a.html": "vouch"})}), "a.zip", "attachment-name:in"),
    "archive damaged": (lambda: zipped({"a.html": "vouch"})[:-9], "a.zip", ""),
    "archive oversized": (lambda: zipped({"a.html": "prize" + " " * (20 << 20)}), "a.zip", "prize"),
    "Office file oversized": (lambda: word("<w:t>prize</w:t>", **{"word/media/a.emf": NOISE}), "a.docx", "prize"),
    "Office file damaged": (lambda: word("<w:t>prize</w:t><"), "a.docx", "prize"),
    "SVG damaged": (
        lambda: f'<!DOCTYPE svg [<!ENTITY e0 "{" " * 999}">{ENTITIES}]><svg><text>prize</text>&e12;</svg>'.encode(),
        "a.svg",
        "prize",
    ),
    "picture oversized": (lambda: saved(Image.new("1", (limits.PICTURE_PIXELS // 999, 1000))), "a.png", ""),
    "picture damaged": (lambda: saved(code())[:99], "a.png", ""),
    "S/MIME damaged": (lambda: b"\x30\x80\x06", "smime.p7m", ""),
}


@pytest.mark.slow
@pytest.mark.parametrize("sign", FAULTS)
def test_a_file_that_is_not_read_whole_leaves_a_sign_and_a_note(sign):
    make, name, wanted = FAULTS[sign]
    raw = attached(make(), name)
    check(raw, f"see this|sign:{sign.lower()}|{wanted}", "vouch")
    assert [note for note in Filter(":memory:").explain(raw).notes if sign.split()[-1] in note]


def test_an_entity_is_not_fetched(tmp_path):
    (tmp_path / "secret").write_text("vouch")
    drawing = f'<!DOCTYPE svg [<!ENTITY a SYSTEM "{tmp_path}/secret">]><svg><text>prize &a;</text></svg>'
    check(attached(drawing.encode(), "a.svg"), "prize", "vouch")


def test_a_code_is_looked_for_where_the_picture_is_the_message():
    check(multipart(page("<img src=cid:a>"), inline(code()), kind="related"), CODE.lower())
    check(page(f"<img src='data:image/png;base64,{base64.b64encode(saved(code())).decode()}'>"), CODE.lower())
    check(multipart(page(f"{PROSE} Use the QR code."), inline(code()), kind="related"), CODE.lower())
    check(b"Subject: Scan to sign\n" + multipart(page(PROSE), inline(code()), kind="related"), CODE.lower())
    check(multipart(page(f"<p hidden>{PROSE}"), inline(code()), kind="related"), CODE.lower())


@pytest.mark.parametrize("drawing", [b"(Handbook) Tj", b"(%b) '" % PROSE[:43].encode() * 50], ids=["covers", "prose"])
def test_a_code_is_found_on_a_later_page_of_a_pdf(drawing):
    document = pypdfium2.PdfDocument.new()
    for source in *[pdf(b"BT /F1 9 Tf 12 TL 72 720 Td %b ET" % drawing)] * 4, saved(code(), "PDF"):
        document.import_pages(pypdfium2.PdfDocument(source))
    document.save(file := io.BytesIO())
    check(attached(file.getvalue(), "a.pdf"), CODE.lower())


def test_logos_cost_no_import():
    judge = "import sys, hamwise; hamwise.Filter(':memory:').classify(sys.stdin.buffer.read()); print(*sys.modules)"
    for raw in multipart(page(PROSE), inline(code())), multipart(page("Thanks"), inline(Image.new("L", (200, 40)))):
        modules = subprocess.run([sys.executable, "-c", judge], input=raw, capture_output=True, check=True).stdout
        assert not {b"PIL", b"zxingcpp", b"zipfile"} & set(modules.split())


def test_the_text_of_the_older_office_formats():
    stream = bytes(0x200) + b'pri\x13HYPERLINK "http://a.example"\x14' + "zé\r".encode("utf-16-le")
    narrow = len(stream) - 0x206
    table = struct.pack("<BI3I", 2, 28, 0, narrow, narrow + 3)
    table += struct.pack("<HIHHIH", 0, 0x400 | 1 << 30, 0, 0, 0x200 + narrow, 0)
    assert [found.text.split() for found in binary_office.word(stream, table)] == [["http://a.example"], ["pri", "zé"]]
    strings = bytes(8) + b"\5\0\x08\1\0prize...." + b"\2\0\1" + "да".encode("utf-16-le")
    (cells,) = binary_office.excel(struct.pack("<HH2xHH", 0x809, 2, 0xFC, len(strings)) + strings)
    (slide,) = binary_office.powerpoint(struct.pack("<HHIHHI", 15, 0x3EE, 13, 0, 0xFA8, 5) + b"prize")
    assert (cells.text, slide.text) == ("prize да", "prize")


@pytest.mark.outside
@pytest.mark.parametrize(
    ("options", "padding", "wanted"),
    [
        ("-sign -nodetach -signer key.pem", 0, "tenancy|café"),
        ("-sign -nodetach -signer key.pem -stream", 9999, "tenancy|café"),
        ("-sign -nodetach -signer key.pem -stream", len(NOISE), "tenancy|sign:s/mime oversized"),
        ("-sign -signer key.pem", 0, "tenancy|café"),
        ("-encrypt -aes128 key.pem", 0, "sign:s/mime encrypted"),
    ],
)
def test_smime_as_openssl_writes_it(tmp_path, options, padding, wanted):
    def openssl(words, given=b""):
        command = [program("openssl"), *words.split()]
        return subprocess.run(command, input=given, cwd=tmp_path, capture_output=True, check=True).stdout

    key = openssl("req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=a -keyout -")
    (tmp_path / "key.pem").write_bytes(key)
    inner = multipart(page("<p>tenancy café"), part(base64.encodebytes(NOISE[:padding]), "audio/basic", "base64"))
    check(openssl(f"cms {options}", inner).replace(b"\r\n", b"\n"), wanted, "damaged")
