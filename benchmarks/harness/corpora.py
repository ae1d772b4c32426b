"""The benchmark corpora: a folder for each domain, and pairs.tsv, which gives targets' sources.

The `test` split uses a target's own few, unlabeled and test files. The `dev` split holds out a
fifth of its train file, and draws the few labels and the unlabelled text from the rest.
"""

import csv
import random
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from .examples import Example, as_input, read, without_labels

TASKS = dict.fromkeys(["gene", "names", "noisy", "documents", "transcript"], "ner")
TASKS |= {"rare": "textcat", "spans": "spancat", "multilabel": "textcat-multilabel"}
TASKS |= {"treebank": "morph"}
SOURCES = {  # of the targets that pairs.tsv lacks
    "transcript/calls": ["ner/news"],
    "transcript/news": ["ner/news"],
    "treebank/de-wiki": ["treebank/de-news"],
    "treebank/ru-wiki": ["treebank/ru-news"],
}
NOISY = "noisy/news"  # the same sentences from each labeller, which makes a target of its own
LABELLERS = ["noisy/llm", "noisy/distant", "noisy/crowd"]


def family_of(domain: str) -> str:
    return domain.split("/")[0]


def task_of(domain: str) -> str:
    return TASKS.get(family_of(domain), family_of(domain))


def path_of(corpora: Path, domain: str, name: str) -> Path:
    found = next((corpora / domain).glob(f"{name}.*"), None)
    return found or sys.exit(f"{corpora / domain} has no {name} file.")


@cache
def load(corpora: Path, domain: str, name: str) -> list[Example]:
    """A domain that is only ever a source has no `few` and no `unlabeled`."""
    if name in ("few", "unlabeled") and not any((corpora / domain).glob(f"{name}.*")):
        return []
    return read(path_of(corpora, domain, name))


@cache
def listed_pairs(corpora: Path) -> dict[str, dict[str, str]]:
    with open(corpora / "pairs.tsv", encoding="utf-8") as file:
        return {row["target"]: row for row in csv.DictReader(file, delimiter="\t")}


def find_targets(corpora: Path, wanted: Iterable[str]) -> list[str]:
    """Each of `wanted` is a domain, a family or "pairs". A family's sources are left out."""
    listed = list(listed_pairs(corpora))
    folders = sorted(path.relative_to(corpora).as_posix() for path in corpora.glob("*/*/"))
    paired = [*listed, *SOURCES, *LABELLERS]

    def named(name: str) -> list[str]:
        if name == "pairs":
            return listed
        found = [target for target in paired if name in (target, family_of(target))]
        found = found or [folder for folder in folders if name in (folder, family_of(folder))]
        return found or sys.exit(f"{corpora} has no family or domain {name}.")

    return [target for name in wanted for target in named(name)]


@dataclass(frozen=True)
class Pair:
    target: str
    task: str
    sources: dict[str, list[Example]]
    few: list[Example]
    unlabeled: list[Example]
    train: list[Example]  # all the target's labels that are not scored on
    scored: list[Example]

    @property
    def family(self) -> str:
        return family_of(self.target)

    @property
    def source(self) -> list[Example]:
        return [example for some in self.sources.values() for example in some]

    def data(self, labels: str = "few") -> dict[str, Any]:
        """Arguments for `spacy_da.train`, with "none", "few" or "all" of the target's labels."""
        data = {
            "task": self.task,
            "source": {name: as_input(some) for name, some in self.sources.items()} or None,
            "target": as_input({"none": [], "few": self.few, "all": self.train}[labels]),
            "unlabeled": None if labels == "all" else as_input(self.unlabeled),
        }
        return data | ({"lang": self.target.split("/")[1][:2]} if self.family == "treebank" else {})

    def labelling(self, picked: Iterable[int]) -> "Pair":
        """With these examples of `train` as the few labels, and the rest as unlabelled text."""
        few = {n: self.train[n] for n in picked}
        rest = [without_labels(e, self.task) for n, e in enumerate(self.train) if n not in few]
        return replace(self, few=list(few.values()), unlabeled=rest if self.unlabeled else [])

    def redrawn(self, train: list[Example], seed: int) -> "Pair":
        picked = random.Random(seed).sample(range(len(train)), min(len(self.few), len(train)))
        return replace(self, train=train).labelling(sorted(picked))


def held_out_fifth(examples: list[Example], seed: int) -> tuple[list[Example], list[Example]]:
    """The rest, and the fifth: the last for seed 0, the first for seed 1, and so on."""
    first, end = (len(examples) * ((seed - 1) % 5 + k) // 5 for k in (0, 1))
    return examples[:first] + examples[end:], examples[first:end]


def open_pair(
    options: Namespace, target: str, seed: int = 0, sources: Iterable[str] | None = None
) -> Pair:
    """On `dev`, the seed picks the fifth and draws the few labels."""
    corpora, folder = options.corpora, NOISY if target in LABELLERS else target
    if target in LABELLERS:
        noisy = load(corpora, NOISY, labeller := target.split("/")[1])
        named = {labeller: noisy if options.split == "test" else held_out_fifth(noisy, seed)[0]}
        unlabeled, train = [], load(corpora, NOISY, "clean")
    else:
        if sources is None:
            row = listed_pairs(corpora).get(target)
            sources = row["sources"].split(",") if row else SOURCES.get(target, [])
        named = {name: load(corpora, name, "train") for name in sources}
        unlabeled, train = (load(corpora, target, name) for name in ("unlabeled", "train"))
    pair = Pair(target, task_of(target), named, load(corpora, folder, "few"), unlabeled, train, [])
    if options.split == "test":
        return replace(pair, scored=load(corpora, folder, "test"))
    rest, fifth = held_out_fifth(train, seed)
    return replace(pair.redrawn(rest, seed), scored=fifth)


def targets(options: Namespace) -> list[str]:
    return find_targets(options.corpora, options.targets)


def open_pairs(options: Namespace) -> Iterator[Pair]:
    return (open_pair(options, target) for target in targets(options))
