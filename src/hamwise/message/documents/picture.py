"""The QR codes in a picture, which Pillow decodes. Of an animation, the first frame is looked at."""

from collections.abc import Iterator
from io import BytesIO

from PIL import Image, ImageOps, WebPImagePlugin  # noqa: F401  (to find it, Pillow would import every decoder)

from hamwise.message import limits
from hamwise.message.documents import Finding
from hamwise.message.documents.qr import codes_in

# Only those that mail clients show: some of Pillow's other decoders run programs.
_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "WEBP")
_SMALL = 200  # pixels across. A page may show such a picture enlarged.
_MARGIN = 16


def read(data: bytes, charset: str) -> Iterator[Finding]:
    try:
        picture: Image.Image = Image.open(BytesIO(data), formats=_FORMATS)
    except Image.DecompressionBombError:
        yield Finding("fault", "oversized")
        return
    picture.draft("L", (1200, 1200))  # a JPEG can be decoded at a fraction of its size
    if picture.width * picture.height > limits.PICTURE_PIXELS:
        yield Finding("fault", "oversized")
        return
    grey = picture.convert("L")
    if picture.has_transparency_data:  # it is shown on white, unless it is itself white
        opacity = picture.convert("RGBA").getchannel("A")
        grey = Image.composite(grey, Image.new("L", grey.size, 255), opacity)
        grey = opacity if grey.getextrema() == (255, 255) else grey
    if max(grey.size) < _SMALL:
        grey = grey.resize((3 * grey.width, 3 * grey.height), Image.Resampling.NEAREST)
    grey = ImageOps.expand(ImageOps.autocontrast(grey), _MARGIN, 255)
    yield from codes_in(grey.tobytes(), *grey.size)
