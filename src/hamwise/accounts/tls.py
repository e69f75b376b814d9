"""Whom to trust."""

import ssl

from hamwise.errors import InputError


def tls_context(ca_file: str | None, *, system_too: bool = False) -> ssl.SSLContext:
    """The authorities in `ca_file`, else the system's."""
    try:
        context = ssl.create_default_context(cafile=ca_file)
    except OSError as error:
        why = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise InputError(f"{ca_file} cannot be used ({why}); check --ca-file") from error
    if ca_file:
        # Python 3.13 demands extensions that `openssl req -x509` leaves out. Chain, dates and name are still checked.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        if system_too:
            context.load_default_certs()
    return context
