"""A student of dslim/bert-base-NER on names/tweets: its scores, and its speed against the teacher.

The first run labels the tweets, which takes minutes. Later runs find the labels in the cache.
"""

import time
from collections.abc import Sequence

import numpy as np
from bench_base import name_scores
from bert_teacher import bert_teacher
from pairs import open_pair, parser, print_header, print_row
from spacy.language import Language

import spacy_da

TIMED_TEXTS = 128  # for the teacher


def tokens_per_second(nlp: Language, texts: Sequence[str]) -> float:
    began = time.process_time()
    return sum(map(len, nlp.pipe(texts))) / (time.process_time() - began)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--vectors", default="en_core_web_lg")
    arguments.add_argument("--seeds", type=int, default=3)
    options, teacher, rows = arguments.parse_args(), bert_teacher(), []
    for seed in range(options.seeds):
        pair = open_pair(options.corpora, "names/tweets", (), options.split, seed)
        data = pair.data(few=True) | {"source": None, "vectors": options.vectors}
        student = spacy_da.train(**data, base=teacher, distill=True, seed=seed)
        scores = name_scores(student, pair)
        texts = [record.text for record in pair.unlabeled]  # raw, and not yet tagged by the student
        rows.append([*scores, tokens_per_second(student, texts)])
    f1, unseen, fast = np.mean(rows, axis=0).tolist()
    slow = tokens_per_second(teacher, texts[:TIMED_TEXTS])
    print_header("F1", "unseen recall", "student's tokens/s", "teacher's", "ratio")
    print_row(f1, unseen, round(fast), round(slow), round(fast / slow))


if __name__ == "__main__":
    main()
