"""Suggested target examples against random ones, both labelled from the target's `train` file.

    python scripts/bench_suggest.py CORPORA [--split dev|test] [--method NAME]

A model of the source alone makes the suggestions.
"""

import random
from collections import defaultdict
from dataclasses import replace
from itertools import accumulate

import numpy as np
from pairs import Pair, open_pairs, parser, print_header, print_row

import spacy_da
from spacy_da.data.records import Record

COLUMNS = "random", "random, as many tokens", "suggested", "tokens, suggested / random"


def size(record: Record) -> int:
    return len(record.words or record.text.split())


def run(pair: Pair, method: str, n: int, seed: int) -> list[float]:
    pool = pair.train
    numbers = {"".join(record.text.split()): k for k, record in enumerate(pool)}

    def score(picked: list[int]) -> float:
        rest = [pool[k] for k in sorted(set(range(len(pool))) - set(picked))]
        data = replace(pair, few=[pool[k] for k in picked], unlabeled=rest).data(few=True)
        nlp = spacy_da.train(**data, method=method, seed=seed)
        return 100 * spacy_da.evaluate(nlp, pair.scored)["score"]

    model = spacy_da.train(task=pair.task, source=pair.sources, method="baseline", seed=seed)
    docs = spacy_da.suggest(model, pool, n, seed=seed)
    suggested = [numbers["".join(doc.text.split())] for doc in docs]
    shuffled = random.Random(seed).sample(range(len(pool)), len(pool))
    totals = list(accumulate(size(pool[k]) for k in shuffled))
    tokens = sum(size(pool[k]) for k in suggested)
    sets = shuffled[:n], shuffled[: np.searchsorted(totals, tokens) + 1], suggested
    return [*map(score, sets), tokens / totals[len(sets[0]) - 1]]


def main() -> None:
    arguments = parser(__doc__, ["pos", "gene"])
    arguments.add_argument("--method", default="auto", help="trained on each set")
    arguments.add_argument("--seeds", type=int, default=3)
    arguments.add_argument("-n", type=int, default=100)
    options, families = arguments.parse_args(), defaultdict(list)
    print_header("target", *COLUMNS)
    for pair in open_pairs(options):
        runs = [run(pair, options.method, options.n, seed) for seed in range(options.seeds)]
        families[pair.family].append(np.mean(runs, axis=0).tolist())
        print_row(pair.target, *families[pair.family][-1], digits=2)
    for family, rows in families.items():
        print_row(f"{family}, mean", *np.mean(rows, axis=0).tolist(), digits=2)


if __name__ == "__main__":
    main()
