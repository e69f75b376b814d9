"""Where a picture is likely to be the message, and so worth a search for a QR code."""

import re
import struct

from hamwise.message import limits

# In any language that does not call it QR, and for those who avoid the word.
_SPEAKS_OF_A_CODE = r"(?i)(?<![a-z])qr|\bscan\b|\bscanne[nrz]\b|\bescane[ae]|二维码|二維碼"
_SMALLEST_CODE = 21  # pixels, at one for each module
_LOGO_HEIGHT = 100


def leaves_room_for_a_code(text: str) -> bool:
    """Whether this text is too short to be the whole message, or else points to a code."""
    words = " ".join(text[: limits.TEXT_LENGTH].split())
    return len(words) < limits.TEXT_BESIDE_A_PICTURE or re.search(_SPEAKS_OF_A_CODE, words) is not None


def is_ornament(data: bytes) -> bool:
    """Whether a PNG or GIF says that it is a speck or a low strip, which spares most logos the decoder's import."""
    if len(data) < 24 or not data.startswith((b"\x89PNG", b"GIF8")):
        return False
    size = struct.unpack_from("<HH", data, 6) if data.startswith(b"GIF8") else struct.unpack_from(">II", data, 16)
    short, long = sorted(size)
    return bool(short < _SMALLEST_CODE or (short < _LOGO_HEIGHT and long > 1.5 * short))
