"""A PDF's links and first text, by PDFium. It is built without JavaScript, and no page is drawn."""

import ctypes
from collections.abc import Iterator

import pypdfium2
from pypdfium2 import raw as pdfium

from hamwise.message import limits
from hamwise.message.documents import Finding

_LONGEST_ADDRESS = 4096


def read(data: bytes, charset: str) -> Iterator[Finding]:
    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        is_locked = error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY)
        yield Finding("fault", "encrypted" if is_locked else "damaged")
        return
    room = limits.PDF_TEXT_LENGTH
    for number in range(min(len(document), limits.PDF_PAGES)):
        page = document[number]
        yield from (Finding("link", address) for address in _addresses(document, page))
        if room > 0:
            text = page.get_textpage().get_text_bounded()[:room].replace("\x02", "")  # a hyphen at a line's end
            room -= len(text)
            yield Finding("text", text)


def _addresses(document: pypdfium2.PdfDocument, page: pypdfium2.PdfPage) -> Iterator[str]:
    position, link = ctypes.c_int(0), pdfium.FPDF_LINK()
    address = ctypes.create_string_buffer(_LONGEST_ADDRESS)
    while pdfium.FPDFLink_Enumerate(page, position, link):
        action = pdfium.FPDFLink_GetAction(link)
        if action and 1 < pdfium.FPDFAction_GetURIPath(document, action, address, len(address)) <= len(address):
            yield address.value.decode(errors="replace")
