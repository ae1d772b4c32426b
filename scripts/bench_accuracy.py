"""`auto` within one domain, beside `baseline` and CRFsuite, on tokens and on running text.

    python scripts/bench_accuracy.py CORPORA --split dev|test [--seeds 3]

Running text has no space after ( - / [ and none before ) - / ] , . ; : %. An abstract is ten
such sentences in one Doc. `host` adds the component to spacy.blank("en"), and leaves out the gold
spans that its tokens cannot express, with the predictions over them.
"""

from dataclasses import replace

import numpy as np
import spacy
from pairs import load, parser, print_header, print_row, task_of
from peer import Peer

import spacy_da
from spacy_da.analysis.evaluation import predict_matches
from spacy_da.analysis.scoring import summarise
from spacy_da.data.records import Mention, Record
from spacy_da.data.spacy_docs import token_spans
from spacy_da.tasks import Task, get_task

DOMAINS = [
    "pos/wsj",
    "pos/biomedical",
    "gene/bc2gm",
    "gene/human",
    "gene/mouse",
    "gene/bacteria",
    "ner/news",
]
OPENERS, CLOSERS = set("(-/["), set(")-/],.;:%")


def running_text(sentences: list[Record]) -> Record:
    words, spaces, tags, spans = [], [], [], []
    for one in sentences:
        found = token_spans(one, one.mentions or ())
        spans += [(len(words) + a, len(words) + b, label) for a, b, label in found]
        neighbours = zip(one.words, one.words[1:], strict=False)
        spaces += [a not in OPENERS and b not in CLOSERS for a, b in neighbours] + [True]
        words, tags = words + one.words, tags + (one.tags or [])
    record = Record.from_words(words, [*spaces[:-1], False], tags=tags or None)
    starts = record.word_starts()
    mentions = [Mention(starts[a], starts[b - 1] + len(words[b - 1]), x) for a, b, x in spans]
    return replace(record, mentions=mentions)


def expressible(record: Record, host: spacy.Language) -> Record:
    doc = host.tokenizer(record.text)
    lost = [m for m in record.mentions if doc.char_span(m.start, m.end) is None]
    return replace(record, mentions=[m for m in record.mentions if m not in lost], unknown=lost)


def our_scores(task: Task, train: list[Record], gold: list[Record], seed: int) -> list[float]:
    plain = spacy_da.train(task=task.name, source=train, method="baseline", seed=seed)
    nlp = spacy_da.train(task=task.name, source=train, seed=seed)
    sentences = [running_text([record]) for record in gold]
    abstracts = [running_text(gold[n : n + 10]) for n in range(0, len(gold), 10)]
    runs = [(plain, gold), (nlp, gold), (nlp, sentences), (nlp, abstracts)]
    if task.name == "ner":
        host = spacy.blank("en", vocab=nlp.vocab)
        host.add_pipe("da_ner", source=nlp)
        runs.append((host, [expressible(record, host) for record in sentences]))
    return [summarise(predict_matches(p, task, records))["score"] for p, records in runs]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--seeds", type=int, default=3)
    options = arguments.parse_args()
    print_header("corpus", "CRFsuite", "baseline", "auto", "running text", "abstracts", "host")
    for domain in (name for name in DOMAINS if name.startswith(tuple(options.targets))):
        task, train = get_task(task_of(domain)), load(options.corpora, domain, "train")
        if options.split == "test":
            gold = load(options.corpora, domain, "test")
        else:
            train, gold = train[: len(train) * 4 // 5], train[len(train) * 4 // 5 :]
        ours = np.mean([our_scores(task, train, gold, n) for n in range(options.seeds)], axis=0)
        scores = [100 * float(s) for s in (Peer(task.name, train, "ap").score(gold), *ours)]
        print_row(domain, *scores, *[""] * (6 - len(scores)), digits=2)


if __name__ == "__main__":
    main()
