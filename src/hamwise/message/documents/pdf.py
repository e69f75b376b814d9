"""A PDF's links, first text and QR codes, by PDFium, which is built without JavaScript."""

import ctypes
from collections.abc import Iterator
from itertools import islice

import pypdfium2
from pypdfium2 import raw as pdfium

from hamwise.message import limits
from hamwise.message.documents import Finding
from hamwise.message.documents.qr import codes_in
from hamwise.message.pictures import leaves_room_for_a_code

_LONGEST_ADDRESS = 4096
_DRAWN_SIDE = 1800  # pixels along a page's longer side: about 150 an inch
_FEWEST_STROKES = 40  # that a code can be drawn with


def read(data: bytes, charset: str) -> Iterator[Finding]:
    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        is_locked = error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY)
        yield Finding("fault", "encrypted" if is_locked else "damaged")
        return
    room = limits.DOCUMENT_TEXT_LENGTH
    to_draw: list[pypdfium2.PdfPage] = []
    for number in range(min(len(document), limits.PDF_PAGES)):
        page = document[number]
        yield from (Finding("link", address) for address in _addresses(document, page))
        text = page.get_textpage().get_text_bounded().replace("\x02", "")  # a hyphen at a line's end
        if room > 0:
            yield Finding("text", text[:room])
            room -= len(text)
        if leaves_room_for_a_code(text):
            to_draw.append(page)
    for page in islice(filter(_may_show_a_code, to_draw), limits.PDF_PAGES_DRAWN):
        drawn = page.render(_DRAWN_SIDE / max(page.get_size()), grayscale=True, may_draw_forms=False)
        yield from codes_in(bytes(drawn.buffer), drawn.stride, drawn.height)


def _may_show_a_code(page: pypdfium2.PdfPage) -> bool:
    strokes = 0
    for shape in page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE, pdfium.FPDF_PAGEOBJ_PATH]):
        strokes += max(pdfium.FPDFPath_CountSegments(shape), 0)
        if shape.type == pdfium.FPDF_PAGEOBJ_IMAGE or strokes >= _FEWEST_STROKES:
            return True
    return False


def _addresses(document: pypdfium2.PdfDocument, page: pypdfium2.PdfPage) -> Iterator[str]:
    position, link = ctypes.c_int(0), pdfium.FPDF_LINK()
    address = ctypes.create_string_buffer(_LONGEST_ADDRESS)
    while pdfium.FPDFLink_Enumerate(page, position, link):
        action = pdfium.FPDFLink_GetAction(link)
        if action and 1 < pdfium.FPDFAction_GetURIPath(document, action, address, len(address)) <= len(address):
            yield address.value.decode(errors="replace")
