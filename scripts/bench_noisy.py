"""Learning from a labeller's noisy labels and a hundred corrections, on noisy/news.

    python scripts/bench_noisy.py CORPORA --split test [--seeds 3] [--vectors en_core_web_lg]

The `dev` split holds out a fifth of the sentences, and scores on their clean labels.
"""

import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from pairs import Pair, load, parser, print_header, print_row

import spacy_da

DOMAIN = "noisy/news"


def open_noisy(corpora: Path, labeller: str, split: str, seed: int) -> Pair:
    noisy, clean, few = (load(corpora, DOMAIN, name) for name in (labeller, "clean", "few"))
    pair = Pair(DOMAIN, {labeller: noisy}, few, [], clean, [], {})
    if split == "test":
        return replace(pair, scored=load(corpora, DOMAIN, "test"))
    first, end = (len(clean) * ((seed - 1) % 5 + k) // 5 for k in (0, 1))
    drawn = pair.redrawn(clean[:first] + clean[end:], seed)
    sources = {labeller: noisy[:first] + noisy[end:]}
    return replace(drawn, sources=sources, unlabeled=[], scored=clean[first:end])


def main() -> None:
    arguments = parser(__doc__, ["llm", "distant", "crowd"])
    arguments.add_argument("--seeds", type=int, default=3)
    arguments.add_argument("--vectors")
    options = arguments.parse_args()
    print_header("labeller", "`baseline`", "`auto`", "CPU seconds")
    rows = []
    for labeller in options.targets:
        runs = []
        for seed in range(options.seeds):
            pair = open_noisy(options.corpora, labeller, options.split, seed)
            data = {"task": "ner", "source": pair.sources, "target": pair.few, "seed": seed}
            began = time.process_time()
            adapted = spacy_da.train(**data, vectors=options.vectors, test=pair.scored)
            on_test = adapted.meta["spacy_da"]["verdict"]["test"]
            runs.append(
                [100 * on_test["before"], 100 * on_test["after"], time.process_time() - began]
            )
        rows.append(np.mean(runs, axis=0).tolist())
        print_row(labeller, *rows[-1], digits=2)
    print_row("mean", *np.mean(rows, axis=0).tolist(), digits=2)


if __name__ == "__main__":
    main()
