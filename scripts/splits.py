"""The files of one source-to-target pair of token corpora, for the benchmarks of starting points.

`--split test` gives the pair's own files. `--split dev` holds out the last fifth of the target's
train file, and draws the few labels and the unlabelled text from the rest.
"""

import argparse
import csv
import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory


@dataclass(frozen=True)
class Split:
    task: str
    sources: list[Path]
    few: Path
    unlabeled: Path
    train: Path  # all the target's labels that are not scored on
    scored: Path


def parser(description: str | None, targets: list[str]) -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(description=description)
    result.add_argument("corpora", type=Path, help="the folder that holds pairs.tsv")
    result.add_argument("--split", choices=["dev", "test"], default="dev")
    result.add_argument("--targets", nargs="+", default=targets)
    result.add_argument("--seed", type=int, default=0)
    return result


def sentences(path: Path) -> list[str]:
    return path.read_text("utf-8").strip("\n").split("\n\n")


@contextmanager
def open_split(options: argparse.Namespace, target: str) -> Iterator[Split]:
    with (options.corpora / "pairs.tsv").open() as file:
        pairs = {row["target"]: row["sources"] for row in csv.DictReader(file, delimiter="\t")}
    sources = [options.corpora / name / "train.tsv" for name in pairs[target].split(",")]
    task, folder = "pos" if target.startswith("pos") else "ner", options.corpora / target
    names = "few", "unlabeled", "train", "test"
    if options.split == "test":
        yield Split(task, sources, *(folder / f"{name}.tsv" for name in names))
        return
    everything = sentences(folder / "train.tsv")
    train, held = everything[: len(everything) * 4 // 5], everything[len(everything) * 4 // 5 :]
    size = len(sentences(folder / "few.tsv"))
    few = set(random.Random(options.seed).sample(range(len(train)), size))
    rest = (sentence.split("\n") for n, sentence in enumerate(train) if n not in few)
    text = ["\n".join(line.split("\t")[0] for line in lines) for lines in rest]
    with TemporaryDirectory() as scratch:
        paths = [Path(scratch) / f"{name}.tsv" for name in names]
        for path, part in zip(
            paths, [[train[n] for n in sorted(few)], text, train, held], strict=True
        ):
            path.write_text("\n\n".join(part) + "\n", "utf-8")
        yield Split(task, sources, *paths)
