"""Answer mail servers and web apps, as spamd, as a milter or over HTTP. An ADDRESS is HOST:PORT or a socket's path."""

import os
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from contextlib import suppress

from hamwise.cli import args
from hamwise.cli.opening import open_filter
from hamwise.errors import StoreError
from hamwise.server.config import DEFAULT_SPAMD, Config, read_config
from hamwise.server.log import log
from hamwise.server.net.daemon import serve
from hamwise.server.service import STORE_TIMEOUT
from hamwise.util.settings import read_settings, settings_path


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--spamd", metavar="ADDRESS", help=f"speak spamd here (if no address is given: {DEFAULT_SPAMD})"
    )
    parser.add_argument("--milter", metavar="ADDRESS", help="speak the milter protocol here")
    parser.add_argument("--http", metavar="ADDRESS", help="serve the JSON API, rspamd's routes and metrics here")
    parser.add_argument(
        "--allow", action="append", metavar="NETWORK", help="who may connect (default: loopback); can be repeated"
    )
    parser.add_argument(
        "--own-network",
        action="append",
        dest="own_networks",
        metavar="NETWORK",
        help="mail from here is the site's own, and is not judged; can be repeated",
    )
    parser.add_argument("--allow-tell", action="store_true", default=None, help="let spamd clients teach and forget")
    parser.add_argument(
        "--reject-above", type=float, metavar="P", help="have the mail server reject spam above this probability"
    )
    parser.add_argument(
        "--journal", action=BooleanOptionalAction, help="keep senders, subjects and verdicts for 'hamwise review'"
    )
    args.add_cutoffs(parser)
    args.add_store(parser, user=False)


def run(given: Namespace) -> int:
    flags = {name: value for name in Config.__struct_fields__ if (value := getattr(given, name, None)) is not None}
    settings = read_settings(given.config)
    config = read_config({"journal": settings.get("journal", False)} | settings.get("serve", {}) | flags)
    _warn_of_tokens(config, settings_path(given.config))
    # A wrong setting ends the command here. A store that is away may come back, so the workers keep trying that.
    with suppress(StoreError):
        open_filter(given, timeout=1).close()
    serve(config, lambda: open_filter(given, timeout=STORE_TIMEOUT))
    return 0


def _warn_of_tokens(config: Config, path: str) -> None:
    if config.tokens and os.stat(path).st_mode & 0o004:
        log("warning", file=path, problem="anyone on this machine can read its tokens; run chmod o-r on it")
    if any(token.is_weak for token in config.bearer_tokens):
        log("warning", file=path, problem="a token is short enough to guess; make one by: openssl rand -hex 16")
