"""How often `drift` is right about 300 sentences, of a target's own domain and of the others.

    python scripts/bench_drift.py CORPORA [--split dev|test] [--few]

Each profile is made as training makes it, from the target's labelled and unlabelled text. Up to
five passages of 300 consecutive records are judged for each domain. With --few, a profile is made
from 100 random records alone, as when training has no unlabelled text.
"""

import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from pairs import parser, path_of, print_header, print_row, read_rows

from spacy_da.analysis.drift import judge
from spacy_da.analysis.word_profile import WordProfile, words_of
from spacy_da.formats import read

NAMES = ["names/contracts", "names/tweets", "names/disease"]
SIZE, PASSAGES, FEW = 300, 5, 100


def known_and_new(corpora: Path, domain: str, split: str) -> tuple[list[str], list[str]]:
    def texts(name: str) -> list[str]:
        return [r.text for r in read(path_of(corpora, domain, name), "ner", labelled=False)]

    if split == "test":
        return texts("few") + texts("unlabeled"), texts("test")
    train = texts("train")
    return train[: len(train) * 4 // 5], train[len(train) * 4 // 5 :]


def passages(texts: list[str]) -> Iterator[Counter[str]]:
    for start in range(0, max(len(texts) - SIZE, 0) + 1, max(SIZE, len(texts) // PASSAGES)):
        yield Counter(words_of(" ".join(texts[start : start + SIZE])))


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--few", action="store_true")
    options = arguments.parse_args()
    domains = [row["target"] for row in read_rows(options.corpora)] + NAMES
    texts = {domain: known_and_new(options.corpora, domain, options.split) for domain in domains}
    new = {domain: list(passages(texts[domain][1])) for domain in domains}
    print_header("adapted to", "own text: false, %", "other domains: true, %", "missed")
    own, others = [], []
    for domain in domains:
        known = texts[domain][0]
        if options.few:
            known = random.Random(0).sample(known, min(FEW, len(known)))
        profile = WordProfile.of(known)
        drifted = {
            name: sum(judge(profile, counts, counts.total())["drifted"] for counts in some)
            / len(some)
            for name, some in new.items()
        }
        own.append(100 * (1 - drifted.pop(domain)))
        others.append(100 * sum(drifted.values()) / len(drifted))
        missed = ", ".join(name for name, share in drifted.items() if share <= 0.5)
        print_row(domain, own[-1], others[-1], missed)
    print_row("mean", sum(own) / len(own), sum(others) / len(others), "")


if __name__ == "__main__":
    main()
