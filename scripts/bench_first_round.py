"""The first hundred sentences: chosen by `suggest` without a model, or at random.

python scripts/bench_first_round.py CORPORA [--split dev|test] [--seeds N]

Both sets take their labels from the domain's `train` file, and `baseline` is trained on them alone.
"""

import random

import numpy as np
from pairs import parser, path_of, print_header, print_row

import spacy_da
from spacy_da.formats import read

DOMAINS = ["names/disease", "names/tweets", "names/contracts", "gene/human", "pos/biomedical"]
N = 100


def main() -> None:
    arguments = parser(__doc__, DOMAINS)
    arguments.add_argument("--seeds", type=int, default=3)
    options = arguments.parse_args()
    print_header("domain", "random", "random, as many tokens", "suggested", "tokens, ratio")
    for domain in options.targets:
        task = "pos" if domain.startswith("pos") else "ner"
        train = list(read(path_of(options.corpora, domain, "train"), task))
        if options.split == "test":
            scored = list(read(path_of(options.corpora, domain, "test"), task))
        else:
            train, scored = train[: len(train) * 4 // 5], train[len(train) * 4 // 5 :][:1500]
        runs = [run(task, train, scored, seed) for seed in range(options.seeds)]
        print_row(domain, *np.mean(runs, axis=0).tolist())


def run(task: str, train: list, scored: list, seed: int) -> list[float]:
    pool = random.Random(seed).sample(train, min(len(train) * 4 // 5, 3000))
    by_text = {record.text: record for record in pool}
    suggested = [by_text[doc.text] for doc in spacy_da.suggest(None, pool, N, task=task)]
    totals = np.cumsum([len(record.words) for record in pool])
    tokens = sum(len(record.words) for record in suggested)
    sets = pool[:N], pool[: np.searchsorted(totals, tokens) + 1], suggested
    models = (spacy_da.train(task=task, target=some, method="baseline") for some in sets)
    return [*(100 * spacy_da.evaluate(m, scored)["score"] for m in models), tokens / totals[N - 1]]


if __name__ == "__main__":
    main()
