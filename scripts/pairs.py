"""The benchmark corpora: a folder per domain, and pairs.tsv, which lists source-to-target pairs.

The `test` split uses a target's own few, unlabeled and test files. The `dev` split holds out a
fifth of its train file, and draws the few labels and the unlabelled text from the rest.
"""

import argparse
import csv
import logging
import random
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from spacy_da.data.records import Record
from spacy_da.formats import read


def parser(description: str | None, targets: Iterable[str] = ("",)) -> argparse.ArgumentParser:
    logging.getLogger("spacy_da").setLevel(logging.ERROR)
    result = argparse.ArgumentParser(description=description)
    result.add_argument("corpora", type=Path, help="the folder that holds pairs.tsv")
    result.add_argument("--split", choices=["dev", "test"], default="dev")
    result.add_argument("--targets", nargs="+", default=targets, help="such as pos, or pos/blog")
    return result


def task_of(domain: str) -> str:
    family = domain.split("/")[0]
    return "ner" if family in ("gene", "names", "noisy") else family


def path_of(corpora: Path, domain: str, name: str) -> Path:
    return next((corpora / domain).glob(f"{name}.*"))


@cache
def load(corpora: Path, domain: str, name: str) -> list[Record]:
    labelled = name != "unlabeled"
    return list(read(path_of(corpora, domain, name), task_of(domain), labelled=labelled))


@dataclass(frozen=True)
class Pair:
    target: str
    sources: dict[str, list[Record]]
    few: list[Record]
    unlabeled: list[Record]
    train: list[Record]  # all the target's labels that are not scored on
    scored: list[Record]
    peer: dict[str, str]  # the row of pairs.tsv

    @property
    def task(self) -> str:
        return task_of(self.target)

    @property
    def family(self) -> str:
        return self.target.split("/")[0]

    def data(self, few: bool) -> dict:
        """Arguments for `spacy_da.train`."""
        target = self.few if few else None
        return {
            "task": self.task,
            "source": self.sources,
            "target": target,
            "unlabeled": self.unlabeled,
        }

    def redrawn(self, train: list[Record], seed: int) -> "Pair":
        picked = set(random.Random(seed).sample(range(len(train)), len(self.few)))
        rest = [record for n, record in enumerate(train) if n not in picked]
        return replace(self, few=[train[n] for n in sorted(picked)], unlabeled=rest, train=train)


def open_pair(
    corpora: Path, target: str, sources: Iterable[str], split: str, seed: int = 0
) -> Pair:
    """On `dev`, the seed draws the few labels and picks the fifth: 0 the last, 1 the first."""
    rows = {row["target"]: row for row in read_rows(corpora)}
    few, unlabeled, train = (load(corpora, target, n) for n in ("few", "unlabeled", "train"))
    named = {name: load(corpora, name, "train") for name in sources}
    pair = Pair(target, named, few, unlabeled, train, [], rows.get(target, {}))
    if split == "test":
        return replace(pair, scored=load(corpora, target, "test"))
    first, end = (len(train) * ((seed - 1) % 5 + k) // 5 for k in (0, 1))
    return replace(pair.redrawn(train[:first] + train[end:], seed), scored=train[first:end])


def read_rows(corpora: Path) -> list[dict[str, str]]:
    with open(corpora / "pairs.tsv", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def open_pairs(options: argparse.Namespace, seed: int = 0) -> Iterable[Pair]:
    for row in read_rows(options.corpora):
        if row["target"].startswith(tuple(options.targets)):
            sources = row["sources"].split(",")
            yield open_pair(options.corpora, row["target"], sources, options.split, seed)


def print_row(*cells: object, digits: int = 1) -> None:
    shown = (f"{cell:.{digits}f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(shown), "|", flush=True)


def print_header(*titles: str) -> None:
    print_row(*titles)
    print("|---" * len(titles) + "|")
