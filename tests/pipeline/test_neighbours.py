"""A text's labels are its own, whichever texts it is tagged with, and by whichever way."""

import json
import random

import numpy as np
import pytest
import spacy
from fixtures.toy import NAMES, SAVED, sentences

import spacy_da
from spacy_da.data.records import Mention, Record
from spacy_da.data.sentences import sentence_bounds, word_roles
from spacy_da.pipeline.component import Component
from spacy_da.tagging.worker import Order, Worker

MARKS = ['"', "(", ")", ".", ".", ",", ",", "!", "J", "St", "\n\n", "\n", "and"]
WORDS = [*MARKS, *MARKS, "The", "bank", "binds", "Zork", *NAMES["GENE"], *NAMES["CITY"]]
RELEASED = sorted(path for path in (SAVED.parent / "format-2").iterdir() if path.is_dir())


def texts(n, seed):
    chance = random.Random(seed)
    return [" ".join(chance.choices(WORDS, k=chance.randrange(1, 7))) for _ in range(n)]


def test_sentence_bounds_do_not_reach_into_the_next_text():
    def bounds(some):
        roles = word_roles([word for words in some for word in words])
        given = np.cumsum([0, *map(len, some)])
        opens, chains = sentence_bounds(roles, given)
        return opens.tolist(), np.isin(range(len(roles)), chains).tolist()

    batch = [text.split() for text in texts(2000, 0)]
    alone = [bounds([words]) for words in batch]
    assert bounds(batch) == tuple(sum(column, []) for column in zip(*alone, strict=True))


@pytest.fixture(params=[*RELEASED, "consistency", "lexicon"], ids=lambda p: getattr(p, "name", p))
def model(request, tmp_path):
    if not isinstance(request.param, str):
        return request.param
    options = {"method": "consistency", "unlabeled": texts(20, 1)}
    if request.param == "lexicon":
        options = {"method": "baseline", "lexicon": {"CITY": ["Oslo", "Zork The", "bank binds"]}}
    spacy_da.train(tmp_path / "model", task="ner", source=sentences(40), **options)
    return tmp_path / "model"


def test_a_text_gets_the_same_labels_alone_in_a_batch_and_through_tag(model):
    nlp, batch = spacy.load(model), texts(300, 2)
    component = [pipe for _, pipe in nlp.pipeline if isinstance(pipe, Component)][-1]
    component.probabilities, task = True, component.task

    def made(text):
        doc = nlp.make_doc(text)
        if task == "entity-type":
            doc.spans["sc"] = [doc[:1], doc[-2:]]
        return doc

    def labels(doc):
        if task == "textcat":
            return [max(doc.cats, key=doc.cats.get)], list(doc.cats.values())
        if task == "pos":
            return [t.tag_ for t in doc], [t._.da_probability for t in doc]
        spans = doc.spans.get("sc", doc.ents)
        return [[s.start_char, s.end_char, s.label_] for s in spans], [
            s._.da_probability for s in spans
        ]

    def written(line):
        row = json.loads(line)
        if "spans" in row:
            spans = row["spans"]
            return [[s["start"], s["end"], s["label"]] for s in spans], [
                s.get("probability") for s in spans
            ]
        shares = row.get("probabilities", {})
        return row.get("tags") or [row["label"]], list(
            shares.values() if task == "textcat" else shares
        )

    def tagged(probabilities):
        records = [Record(text) for text in batch]
        for record in records if task == "entity-type" else ():
            doc = made(record.text)
            record.mentions = [Mention(s.start_char, s.end_char) for s in doc.spans["sc"]]
        worker = Worker(Order(str(model), output_format="jsonl", probabilities=probabilities))
        return list(map(written, worker.deliver(records).lines.splitlines()))

    alone = [labels(nlp(made(text))) for text in batch]
    expected = [(names, pytest.approx(shares, abs=2e-4)) for names, shares in alone]
    assert list(map(labels, nlp.pipe(map(made, batch)))) == expected
    assert tagged(True) == expected
    assert [names for names, _ in tagged(False)] == [names for names, _ in alone]
