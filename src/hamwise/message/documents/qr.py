"""What the QR codes among some pixels say, by zxing-cpp."""

from collections.abc import Iterator

import zxingcpp

from hamwise.message import limits
from hamwise.message.documents import Finding


def codes_in(grey: bytes, width: int, height: int) -> Iterator[Finding]:
    """`grey` has a byte for each pixel."""
    pixels = memoryview(grey).cast("B", (height, width))
    for code in zxingcpp.read_barcodes(pixels, zxingcpp.BarcodeFormats(zxingcpp.BarcodeFormat.QRCode)):
        text = code.text.strip()[: limits.DOCUMENT_TEXT_LENGTH]
        yield Finding("sign", "QR code")
        if "://" in text or text.lower().startswith("mailto:"):
            yield Finding("link", text)
        elif "." in text.partition("/")[0] and len(text.split()) == 1:  # a phone opens a bare host too
            yield Finding("link", f"//{text}")
        else:
            yield Finding("text", text)
