"""The peer: python-crfsuite with c2 = 0.1, on string features built in Python."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pycrfsuite

from spacy_da.analysis.scoring import count_matches, match
from spacy_da.data.bio import spans_from_tags
from spacy_da.data.records import Mention, Record
from spacy_da.tasks import get_task
from spacy_da.tasks.task import score

ALGORITHMS = {"lbfgs": {"c2": 0.1, "max_iterations": 100}, "ap": {"max_iterations": 10}}


def features(words: Sequence[str]) -> list[list[str]]:
    lower = ["<s>", "<s>", *(word.lower() for word in words), "</s>", "</s>"]
    rows = []
    for i, word in enumerate(words):
        a, b, own, c, d = lower[i : i + 5]
        row = ["bias", "w-2=" + a, "w-1=" + b, "w=" + own, "w+1=" + c, "w+2=" + d]
        row += ["s1=" + own[-1:], "s2=" + own[-2:], "s3=" + own[-3:], "s4=" + own[-4:]]
        row += ["p1=" + own[:1], "p2=" + own[:2], "p3=" + own[:3], "l=" + b[-3:], "r=" + c[-3:]]
        if word.istitle():
            row.append("title")
        if word.isupper():
            row.append("upper")
        if word.isdigit():
            row.append("digit")
        rows.append(row)
    return rows


class Peer:
    def __init__(self, task: str, records: Sequence[Record], algorithm: str) -> None:
        self.task = get_task(task)
        trainer = pycrfsuite.Trainer(algorithm, ALGORITHMS[algorithm], verbose=False)
        for record in records:
            trainer.append(features(record.words), self.task.tags(record))
        with TemporaryDirectory() as folder:
            trainer.train(f"{folder}/model")
            self._bytes = Path(folder, "model").read_bytes()  # the tagger does not copy them
        self._tagger = pycrfsuite.Tagger()
        self._tagger.open_inmemory(self._bytes)

    def tag(self, words: Sequence[str]) -> list[str]:
        return self._tagger.tag(features(words))

    def _predict(self, record: Record) -> Record:
        tags, starts = self.tag(record.words), record.word_starts()
        if self.task.name == "pos":
            return replace(record, tags=tags)
        ends = [start + len(word) for start, word in zip(starts, record.words, strict=True)]
        found = [Mention(starts[a], ends[b - 1], label) for a, b, label in spans_from_tags(tags)]
        return replace(record, mentions=found)

    def score(self, gold: Sequence[Record]) -> float:
        counts = count_matches(match(self.task, record, self._predict(record)) for record in gold)
        return float(score(counts.sum(axis=0)))
