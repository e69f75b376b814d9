"""Measure hamwise beside its peers on labelled corpora. docs/figures/README.md has the method and figures."""

import argparse
from pathlib import Path

import ablation
import accuracy
import modern
import redis_store
import speed
import store
from corpus import read_corpus

ON_THE_FIRST = {"stages": speed.stages, "store": store.costs, "redis": redis_store.sizing}
ON_ALL = {
    "speed": speed.against_peers,
    "accuracy": accuracy.against_peers,
    "modern": modern.against_bogofilter,
    "first-day": accuracy.first_day,
    "histories": accuracy.histories,
    "cap": accuracy.capped,
    "personal": accuracy.personal,
    "ablation": ablation.ablate,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path, help="folders with an index; some parts use only the first")
    parser.add_argument("--only", nargs="+", choices=[*ON_THE_FIRST, *ON_ALL], default=["speed", "accuracy"])
    options = parser.parse_args()
    corpora = {folder.name: read_corpus(folder.resolve()) for folder in options.corpora}
    for part in options.only:
        print(f"\n== {part}")
        if part in ON_ALL:
            ON_ALL[part](corpora)
        else:
            ON_THE_FIRST[part](next(iter(corpora.values())))


if __name__ == "__main__":
    main()
