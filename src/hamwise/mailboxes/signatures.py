"""Tell the files that are not mail, and name those whose signature is known.

Where a format's magic could begin a sentence ("BM", "MZ", "GIF89a"), the binary fields after it must fit too.
"""

import re

from hamwise.mailboxes.envelopes import starts_like_mail

# Text has tabs, line ends and the shifts of ISO 2022. The other controls are a tenth of compressed or encrypted bytes,
# and more of a database's. Real messages hold a few, and some lack a header.
_CONTROLS = bytes(set(range(32)) - set(b"\t\n\v\f\r\x0e\x0f\x1b"))
_FEWEST_CONTROLS = 4
_BYTES_FOR_EACH_CONTROL = 40
_SAMPLE_BYTES = 512
_BERKELEY_DB = (b"b1\x05\0", b"\0\x051b", b"a\x15\x06\0", b"\0\x06\x15a")  # trees and hashes, in both byte orders

_UNPACK = "unpack it and give the mail inside"
_FROM_DOVECOT = "use 'hamwise imap', or make a plain Maildir with `doveadm backup`, compression and encryption off"
_RETRAIN = "if it is another filter's word list, train on the mail that it was made from"
_LEAVE_OUT = "leave it out, or give the message that it came with"

# (possible first bytes, pattern at the start of the file, what it is, what to do)
_SIGNATURES = (
    (b"!", rb"!BDN.{4}S[MO]|!BDN.{0,28}\0", "an Outlook .pst or .ost file", "convert it with `readpst -r -t e`"),
    (b"\xd0", rb"\xd0\xcf\x11\xe0", "an Outlook .msg or Office file", "save it as .eml or convert it with msgconvert"),
    (b"C", rb"CRYPTED\x03\x07", "a file that Dovecot has encrypted", _FROM_DOVECOT),
    (b"D", rb"Dovecot-LZ4\r\*\x9b\xc5", "a file that Dovecot has compressed with LZ4", _FROM_DOVECOT),
    (b"2", rb"2 M[0-9a-f]+ C[0-9a-f]+\n\x01\x02", "a file of Dovecot's dbox store", _FROM_DOVECOT),
    (b"TK", rb"ToKyO CaBiNeT\n|KC\n\0", "a Tokyo or Kyoto Cabinet database", _RETRAIN),
    (b"B", rb"BEGIN:V(?:CALENDAR|CARD|EVENT|JOURNAL)\r?\n", "a calendar or an address book", _LEAVE_OUT),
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
    if not _is_binary(head):
        return None
    if head[12:16] in _BERKELEY_DB:
        return f"a Berkeley DB database, not mail; {_RETRAIN}"
    return "binary data, not mail; leave it out, or have the program that wrote it export mbox or .eml"


def _is_binary(head: bytes) -> bool:
    """A body may hold anything, so of what starts like mail only the header counts."""
    sample = head[:_SAMPLE_BYTES]
    controls = len(sample) - len(sample.translate(None, _CONTROLS))
    if controls >= _FEWEST_CONTROLS and starts_like_mail(start := head.lstrip(b"\0\r\n")):  # a crash leaves zeros
        sample = re.split(rb"\n\r?\n", start[:_SAMPLE_BYTES])[0]
        controls = len(sample) - len(sample.translate(None, _CONTROLS))
    return controls >= max(_FEWEST_CONTROLS, len(sample) // _BYTES_FOR_EACH_CONTROL)
