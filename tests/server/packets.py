"""What a mail server sends to a milter."""

import struct


def packet(command, data=b""):
    return struct.pack("!I", len(data) + 1) + command + data


GREETING = packet(b"O", struct.pack("!III", 6, 0x1FF, 0x1FFFFF))


def delivery(message, *recipients, sender=b"sender@example.net", client=b"192.0.2.1", login=None):
    header, _, body = message.partition(b"\n\n")
    macros = b"M{client_addr}\0%s\0" % client + (b"{auth_authen}\0%s\0" % login if login else b"")
    packets = [packet(b"D", macros), packet(b"M", b"<%s>\0" % sender)]
    packets += [packet(b"R", b"<%s>\0" % recipient) for recipient in recipients or [b"bob@example.org"]]
    packets += [packet(b"L", line.replace(b": ", b"\0", 1) + b"\0") for line in header.split(b"\n")]
    return b"".join([*packets, packet(b"N"), packet(b"B", body), packet(b"E")])
