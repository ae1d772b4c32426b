"""Gene tagging with and without --lexicon.

The list is made, not found: half of the distinct names in the target's train file, and for every
five of those one wrong entry, a word that is outside any name there. Also times a million names.
"""

import random
import string
import time
from pathlib import Path

from splits import open_split, parser

import spacy_da
from spacy_da.features.lexicon import Lexicon
from spacy_da.features.tokens import Tokens
from spacy_da.formats import read


def noisy_list(train: Path, chance: random.Random) -> list[str]:
    records = list(read(train, "ner"))
    names = {r.text[m.start : m.end] for r in records for m in r.mentions}
    words = {word for record in records for word in record.words if word.isalpha()}
    others = words - {word for name in names for word in name.split()}
    kept = chance.sample(sorted(names), len(names) // 2)
    return kept + chance.sample(sorted(others), len(kept) // 5)


def time_a_million(text: Path, chance: random.Random) -> None:
    words = ["".join(chance.choices(string.ascii_letters, k=6)) for _ in range(20_000)]
    names = [" ".join(chance.choices(words, k=chance.randint(2, 4))) for _ in range(1_000_000)]
    tokens = Tokens.of(record.words for record in read(text, "ner"))
    began = time.process_time()
    lexicon = Lexicon.of({"NAME": names})
    built = time.process_time()
    lexicon.find(tokens)
    rate = len(tokens.ids) / (time.process_time() - built)
    print(f"a million names: indexed in {built - began:.1f} s, matched at {rate:,.0f} tokens/s")


def main() -> None:
    arguments = parser(__doc__, ["gene/human", "gene/mouse", "gene/bacteria"])
    arguments.add_argument("--method", default="auto")
    options = arguments.parse_args()
    chance = random.Random(options.seed)
    print("target\tentries\tno labels\t+ list\tfew\t+ list")
    for target in options.targets:
        with open_split(options, target) as split:
            entries, scores = noisy_list(split.train, chance), []
            data = {"task": "ner", "source": split.sources, "unlabeled": split.unlabeled}
            data |= {"method": options.method, "seed": options.seed}
            for few in None, split.few:
                for lexicon in None, {"GENE": entries}:
                    nlp = spacy_da.train(target=few, lexicon=lexicon, **data)
                    scores.append(100 * spacy_da.evaluate(nlp, split.scored)["score"])
        print(target, len(entries), *(f"{score:.1f}" for score in scores), sep="\t", flush=True)
    time_a_million(options.corpora / options.targets[0] / "train.tsv", chance)


if __name__ == "__main__":
    main()
