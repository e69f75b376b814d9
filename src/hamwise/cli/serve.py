"""Answer spamc and Exim as spamd does, and Postfix as a milter. An ADDRESS is HOST:PORT or a Unix socket's path."""

from argparse import ArgumentParser, Namespace
from contextlib import suppress

from hamwise.cli import options
from hamwise.errors import StoreError
from hamwise.server.config import DEFAULT_SPAMD, SERVE_SETTINGS, read_config
from hamwise.server.daemon import serve
from hamwise.server.service import STORE_PATIENCE
from hamwise.settings import read_settings


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--spamd", metavar="ADDRESS", help=f"speak spamd here (default, without --milter: {DEFAULT_SPAMD})"
    )
    parser.add_argument("--milter", metavar="ADDRESS", help="speak the milter protocol here")
    parser.add_argument(
        "--allow", action="append", metavar="NETWORK", help="who may connect (default: loopback); can be repeated"
    )
    parser.add_argument("--allow-tell", action="store_true", default=None, help="let spamd clients teach and forget")
    parser.add_argument(
        "--reject-above", type=float, metavar="P", help="the milter rejects spam above this probability"
    )
    options.add_cutoffs(parser)
    options.add_store(parser, user=False)


def run(given: Namespace) -> int:
    flags = {name: value for name in SERVE_SETTINGS if (value := getattr(given, name, None)) is not None}
    config = read_config(read_settings(given.config).get("serve", {}) | flags)
    # A wrong setting ends the command here. A store that is away may come back, so the workers keep trying that.
    with suppress(StoreError):
        options.open_filter(given, timeout=1).close()
    serve(config, lambda: options.open_filter(given, timeout=STORE_PATIENCE))
    return 0
