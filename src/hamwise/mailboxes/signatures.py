"""Name the files that are not mail.

Real messages hold NUL bytes and lack headers, so only a known signature counts. Where a format's magic could begin a
sentence ("BM", "MZ", "GIF89a"), the binary fields after it must fit too.
"""

import re

_UNPACK = "unpack it and give the mail inside"
_LEAVE_OUT = "leave it out, or give the message that it came with"

# (possible first bytes, pattern at the start of the file, what it is, what to do)
_SIGNATURES = (
    (b"!", rb"!BDN.{4}S[MO]|!BDN.{0,28}\0", "an Outlook .pst or .ost file", "convert it with `readpst -r`"),
    (b"\xd0", rb"\xd0\xcf\x11\xe0", "an Outlook .msg or Office file", "save it as .eml or convert it with msgconvert"),
    (b"\xcf", rb"\xcf\xad\x12\xfe", "an Outlook Express .dbx file", "convert it with undbx"),
    (b"x", rb"x\x9f>\x22", "an Outlook winmail.dat attachment", _LEAVE_OUT),
    (b"P", rb"PK(?:\x03\x04|\x05\x06|\x07\x08)", "a zip archive or a document packed as one", _UNPACK),
    (b"7", rb"7z\xbc\xaf\x27\x1c", "a 7z archive", _UNPACK),
    (b"R", rb"Rar!\x1a\x07", "a RAR archive", _UNPACK),
    (b"B", rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)", "a bzip2 file", _UNPACK),
    (b"\xfd", rb"\xfd7zXZ\0", "an xz file", _UNPACK),
    (b"(", rb"\(\xb5/\xfd", "a Zstandard file", _UNPACK),
    (b"\x04", rb"\x04\x22M\x18", "an LZ4 file", _UNPACK),
    (b"L", rb"LZIP\x01", "an lzip file", _UNPACK),
    (b"\x1f", rb"\x1f\x9d[\x89-\x90]", "a compress (.Z) file", _UNPACK),
    (b"\x1f", rb"\x1f\x8b\x08", "a gzip file inside a gzip file", _UNPACK),
    (b"%", rb"%PDF-\d\.\d[ \t]*(?:[\r\n%\0]|\Z)", "a PDF document", _LEAVE_OUT),
    (b"S", rb"SQLite format 3\0", "an SQLite database", "leave it out, or export the mail in it as mbox"),
    (b"\x89", rb"\x89PNG\r?\n", "a PNG image", _LEAVE_OUT),
    (b"\xff", rb"\xff\xd8\xff", "a JPEG image", _LEAVE_OUT),
    (b"G", rb"GIF8[79]a.{0,7}[\0-\x08]", "a GIF image", _LEAVE_OUT),
    (b"B", rb"BM.{4}\0{4}.{4}[\x0c\x28\x34\x38\x40\x6c\x7c]\0{3}", "a BMP image", _LEAVE_OUT),
    (b"IM", rb"II\*\0|MM\0\*", "a TIFF image", _LEAVE_OUT),
    (b"R", rb"RIFF.{4}(?:WEBP|WAVE|AVI )", "an image, sound or video file", _LEAVE_OUT),
    (b"\0", rb"\0\0\0.ftyp", "an image, sound or video file", _LEAVE_OUT),
    (b"IOf", rb"ID3[\x02-\x04]\0|OggS\0|fLaC\0", "a sound file", _LEAVE_OUT),
    (b"\x7f", rb"\x7fELF", "a program", _LEAVE_OUT),
    (b"M", rb"MZ.{60}\0\0.{0,1024}PE\0\0", "a Windows program", _LEAVE_OUT),
    (b"\xff\xfe\0", rb"\xff\xfe|\xfe\xff|\0\0\xfe\xff", "text saved as UTF-16 or UTF-32", "save it again as UTF-8"),
)
_FIRST_BYTES = frozenset(b"".join(signature[0] for signature in _SIGNATURES))


def why_not_mail(head: bytes) -> str | None:
    """What a file that starts with `head` is and what to do about it, or None if it may be mail."""
    if head[257:265] in (b"ustar\x0000", b"ustar  \0"):
        return f"a tar archive, not mail; {_UNPACK}"
    if head and head[0] in _FIRST_BYTES:
        for first_bytes, pattern, what, cure in _SIGNATURES:
            if head[0] in first_bytes and re.match(pattern, head, re.DOTALL):
                return f"{what}, not mail; {cure}"
    return None
