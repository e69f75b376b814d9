"""Building MIME messages, and checking their tokens."""

import base64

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
