"""Suggested target examples against random ones, both labelled from the target's `train` file.

    python scripts/bench_suggest.py CORPORA [--split dev|test] [--method NAME] [--family pos ...]

CORPORA holds pairs.tsv and a folder for each domain. `dev` scores on the last fifth of the
target's `train`, and picks from the rest. A model of the source alone makes the suggestions.
"""

import argparse
import csv
import logging
import random
from itertools import accumulate
from pathlib import Path

import numpy as np

import spacy_da
from spacy_da.api.job import Request, prepare
from spacy_da.api.solving import solve
from spacy_da.formats import read
from spacy_da.records import Record
from spacy_da.tasks import get_task

COLUMNS = ("random", "random, same tokens", "suggested")


def load(folder: Path, split: str, task: str) -> list[Record]:
    return list(read(next(folder.glob(f"{split}.*")), task))


def size(record: Record) -> int:
    return len(record.words or record.text.split())


def run_pair(options: argparse.Namespace, target: str, sources: list[str]) -> np.ndarray:
    """(methods, columns + 1): mean scores, then suggested tokens as a share of random ones."""
    family = target.split("/")[0]
    task = "ner" if family == "gene" else family
    source = {name: load(options.corpora / name, "train", task) for name in sources}
    pool = load(options.corpora / target, "train", task)
    if options.split == "dev":
        pool, gold = pool[: len(pool) * 4 // 5], pool[len(pool) * 4 // 5 :]
    else:
        gold = load(options.corpora / target, "test", task)
    numbers = {"".join(record.text.split()): n for n, record in enumerate(pool)}

    def scores(picked: list[int], seed: int) -> list[float]:
        rest = [pool[n] for n in sorted(set(range(len(pool))) - set(picked))]
        few, kind = [pool[n] for n in picked], get_task(task)
        job = prepare(Request(task=kind, sources=source, target=few, unlabeled=rest, seed=seed))
        solved = (solve(job, job.problem, method).problem for method in options.method)
        return [100 * spacy_da.evaluate(job.pipeline(p), gold)["score"] for p in solved]

    results = []
    for seed in range(options.seeds):
        model = spacy_da.train(task=task, source=source, method="baseline", seed=seed)
        docs = spacy_da.suggest(model, pool, options.n, seed=seed)
        suggested = [numbers["".join(doc.text.split())] for doc in docs]
        shuffled = random.Random(seed).sample(range(len(pool)), len(pool))
        totals = list(accumulate(size(pool[n]) for n in shuffled))
        tokens = sum(size(pool[n]) for n in suggested)
        sets = shuffled[: options.n], shuffled[: np.searchsorted(totals, tokens) + 1], suggested
        ratio = tokens / totals[len(sets[0]) - 1]
        results.append([*(scores(s, seed) for s in sets), [ratio] * len(options.method)])
    return np.mean(results, axis=0).T


def print_rows(name: str, methods: list[str], rows: np.ndarray) -> None:
    for method, row in zip(methods, rows, strict=True):
        print(f"| {name} | {method} |", " | ".join(f"{x:.2f}" for x in row), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--split", choices=["dev", "test"], default="dev")
    parser.add_argument("--method", nargs="+", default=["auto"], help="trained on each set")
    parser.add_argument("--family", nargs="+", default=["pos", "gene"])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("-n", type=int, default=100)
    options = parser.parse_args()
    logging.getLogger("spacy_da").setLevel(logging.ERROR)
    with open(options.corpora / "pairs.tsv", encoding="utf-8") as file:
        pairs = list(csv.DictReader(file, delimiter="\t"))
    print("| target | method |", " | ".join(COLUMNS), "| tokens, suggested / random |")
    print("|---" * (len(COLUMNS) + 3) + "|")
    for family in options.family:
        results = []
        for pair in (pair for pair in pairs if pair["target"].startswith(f"{family}/")):
            results.append(run_pair(options, pair["target"], pair["sources"].split(",")))
            print_rows(pair["target"], options.method, results[-1])
        print_rows(f"{family}, mean", options.method, np.mean(results, axis=0))


if __name__ == "__main__":
    main()
