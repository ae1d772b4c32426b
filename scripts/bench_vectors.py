"""What word vectors and retyping cost in speed and size, and what they add within one domain.

    python scripts/bench_vectors.py CORPORA --split test [--vectors en_core_web_lg]

The speeds are of a freshly loaded pipeline on raw text, in turns, as medians of CPU times.
`bench_auto.py --vectors` has the scores across domains.
"""

import time
from collections import deque
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import spacy
from bench_engine import in_turns
from pairs import load, open_pair, parser, print_header, print_row

import spacy_da

PLAIN = "context-vectors+fine-tune"
COSTS = [
    ("pos/blog", "pos/wsj", PLAIN),
    ("ner/ai", "ner/news", PLAIN),
    ("ner/ai", "ner/news", f"{PLAIN}+retype"),
]


def tokens_per_second(model: Path, texts: list[str]) -> float:
    nlp = spacy.load(model)
    nlp("Kernels load on the first call.")
    began = time.process_time()
    lengths = deque(map(len, nlp.pipe(texts)))
    return sum(lengths) / (time.process_time() - began)


def megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def bench_costs(corpora: Path, vectors: str, scratch: Path) -> None:
    domains = "ner/news", "pos/wsj", "gene/human"
    texts = [record.text for domain in domains for record in load(corpora, domain, "train")]
    print_header("target", "recipe", "tokens/s", "without", "share", "MB", "without")
    plain, full = scratch / "plain", scratch / "full"
    for target, source, method in COSTS:
        data = open_pair(corpora, target, [source], "dev").data(few=True)
        spacy_da.train(plain, **data, method=PLAIN)
        spacy_da.train(full, **data, method=method, vectors=vectors)
        ours, without = in_turns([partial(tokens_per_second, m, texts) for m in (full, plain)], 5)
        speeds = round(ours), round(without), f"{ours / without:.0%}"
        print_row(target, method, *speeds, megabytes(full), megabytes(plain))


def bench_news(corpora: Path, split: str, vectors: str, seeds: int) -> None:
    train, gold = load(corpora, "ner/news", "train"), load(corpora, "ner/news", "test")
    if split == "dev":
        train, gold = train[: len(train) * 4 // 5], train[len(train) * 4 // 5 :]
    print_header("ner/news", "F1")
    for name, table in [("without vectors", None), ("with vectors", vectors)]:
        models = (
            spacy_da.train(task="ner", source=train, vectors=table, seed=n) for n in range(seeds)
        )
        scores = [100 * spacy_da.evaluate(nlp, gold)["score"] for nlp in models]
        print_row(name, float(np.mean(scores)), digits=2)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--vectors", default="en_core_web_lg")
    arguments.add_argument("--seeds", type=int, default=3)
    arguments.add_argument(
        "--parts", nargs="+", choices=["news", "costs"], default=["news", "costs"]
    )
    options = arguments.parse_args()
    if "news" in options.parts:
        bench_news(options.corpora, options.split, options.vectors, options.seeds)
    if "costs" in options.parts:
        with TemporaryDirectory() as scratch:
            bench_costs(options.corpora, options.vectors, Path(scratch))


if __name__ == "__main__":
    main()
