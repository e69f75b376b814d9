"""Building MIME messages, and checking their tokens."""

import base64
import zlib

from hamwise.message.tokens import TokenisedMessage


def tokens(raw):
    found = set(TokenisedMessage(raw).spelled())
    assert found == set(TokenisedMessage(raw.replace(b"\n", b"\r\n")).spelled()) or len(raw) > 10**5
    return found


def check(raw, wanted, unwanted=""):
    found = tokens(raw)
    assert set(filter(None, wanted.split("|"))) <= found
    assert not [token for token in found for text in filter(None, unwanted.split("|")) if text in token]


def part(body, kind="text/plain; charset=utf-8", encoding="8bit"):
    body = body.encode() if isinstance(body, str) else body
    return f"Content-Type: {kind}\nContent-Transfer-Encoding: {encoding}\n\n".encode() + body


def multipart(*parts, kind="mixed", boundary=b"cut"):
    body = b"".join(b"--%s\n%s\n" % (boundary, one) for one in parts) + b"--%s--\n" % boundary
    return part(body, f'multipart/{kind}; boundary="{boundary.decode()}"')


def attached(data, name="", kind="application/octet-stream"):
    disposition = f'Content-Disposition: attachment; filename="{name}"\n'.encode() if name else b""
    return multipart(part("see this"), disposition + part(base64.encodebytes(data), kind, "base64"))


def page(source):
    return part(source, "text/html; charset=utf-8")


def pdf(drawing=b"BT /F1 9 Tf 72 720 Td (Overdue invoice) Tj ET", trailer=b""):
    packed = zlib.compress(drawing)
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Annots[5 0 R]"
        b"/Resources<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>",
        b"<</Length %d/Filter/FlateDecode>>\nstream\n%s\nendstream" % (len(packed), packed),
        b"<</Subtype/Link/Rect[0 0 9 9]/A<</S/URI/URI(https://pay.example/now)>>>>",
    ]
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % pair for pair in enumerate(objects, 1))
    return b"%%PDF-1.4\n%strailer\n<</Root 1 0 R%s>>\n%%%%EOF\n" % (body, trailer)
