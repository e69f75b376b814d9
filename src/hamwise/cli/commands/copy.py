"""Copy a whole model, with every user and lesson, between any two stores. The source may be in use."""

from argparse import ArgumentParser, Namespace

from hamwise.engine.copying import copy_store
from hamwise.util.text import counted


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("source", metavar="FROM", help="a file's path or a redis:// URL")
    parser.add_argument("target", metavar="TO", help="likewise")
    parser.add_argument("--force", action="store_true", help="replace all that TO holds")


def run(given: Namespace) -> int:
    models, lessons = copy_store(given.source, given.target, overwrite=given.force)
    print(f"{lessons} lessons copied, in {counted(models, 'model')}")
    return 0
