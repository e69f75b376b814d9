"""Copy a whole model, with every user and lesson, between any two stores. The source may be in use."""

import os
from argparse import ArgumentParser, Namespace
from contextlib import closing

from hamwise.errors import InputError
from hamwise.mail.tokens import TOKENISER_VERSION
from hamwise.store import open_store
from hamwise.store.copy import copy_models


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("source", metavar="FROM", help="a file's path or a redis:// URL")
    parser.add_argument("target", metavar="TO", help="likewise")
    parser.add_argument("--force", action="store_true", help="replace all that TO holds")


def run(given: Namespace) -> int:
    if "://" not in given.source and not os.path.exists(given.source):
        raise InputError(f"there is no model at {given.source}; 'hamwise status' shows where yours is")
    with closing(open_store(given.source, TOKENISER_VERSION)) as source:
        source.users()  # a source that is away must not leave an empty backup behind
        with closing(open_store(given.target, TOKENISER_VERSION)) as target:
            models, lessons = copy_models(source, target, overwrite=given.force)
    print(f"{lessons} lessons copied, in {models} {'model' if models == 1 else 'models'}")
    return 0
