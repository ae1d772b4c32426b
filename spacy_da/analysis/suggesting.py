"""Which unlabelled examples to label next."""

import logging
import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy import ndarray
from scipy.sparse import csr_array
from spacy.language import Language
from spacy.tokens import Doc

from ..crf.arrays import bounds, ranges
from ..data.records import Record
from ..data.spacy_docs import to_doc, tokenize
from ..errors import InputError
from ..formats import ReadOptions, read
from ..pipeline.component import Component
from ..pipeline.saving import load_pipeline
from ..progress import stage
from ..tagging.annotate import batches, find_task, tag_records
from ..tasks import Task
from .selection import Pool, choose, distinct_sample, leanings

logger = logging.getLogger("spacy_da")

_POOL_CHARACTERS, _POOL_PER_PICK = 2_000_000, 5


def suggest(
    model: str | os.PathLike[str] | Language,
    unlabeled: Any,
    n: int = 100,
    *,
    task: str | None = None,
    seed: int = 0,
    **reading: Any,
) -> list[Doc]:
    """The n examples most worth labelling, best first, with the model's labels to correct."""
    nlp = load_pipeline(model)
    chosen = find_task(nlp, task)[0]
    records = suggest_records(nlp, chosen, unlabeled, n, seed, ReadOptions.of(reading))
    return [to_doc(tokenize(record, nlp.tokenizer), nlp.vocab, chosen.name) for record in records]


def suggest_records(
    nlp: Language, task: Task, unlabeled: Any, n: int, seed: int, options: ReadOptions
) -> Iterator[Record]:
    """Lazy, so that a writer can refuse its destination before the work is done."""
    component = find_task(nlp, task.name)[1]
    if component is None:
        raise InputError(
            f"The pipeline has no {task.component}, whose probabilities guide the choice. "
            "Give the OUT of `spacy-da train`."
        )
    if n < 1:
        raise InputError(f"-n must be 1 or more, not {n}.")
    if not 0 <= seed < 2**32:
        raise InputError(f"--seed must be from 0 to {2**32 - 1}, not {seed}.")
    with stage("reading"):
        stream = read(unlabeled, task.name, labelled=False, options=options)
        if task.name == "entity-type":
            stream = (record for record in stream if record.mentions != [])
        sample = distinct_sample(stream, _POOL_CHARACTERS, _POOL_PER_PICK * n, seed)
    with stage("choosing"):
        if task.name == "entity-type":  # an earlier component may have to find the mentions
            sample = [record for record in tag_records(nlp, sample, task) if record.mentions]
        if not sample:
            lacking = "marked mentions" if task.name == "entity-type" else "examples"
            raise InputError(f"The unlabelled text holds no {lacking}, so none can be suggested.")
        chosen = choose(task, _pool(nlp, component, task, sample), n)
    if len(chosen) < n:
        logger.warning("The text holds only %s distinct examples, not %s.", len(chosen), n)
    yield from tag_records(nlp, (sample[number] for number in chosen), task)


def _predict(
    nlp: Language, component: Component, task: Task, records: Sequence[Record]
) -> tuple[list[str], ndarray, ndarray, ndarray]:
    """The words, the bounds of the texts, each instance's range of words, and its marginals."""
    records = [tokenize(record, nlp.tokenizer) for record in records]
    bare = (to_doc(Record(r.text, r.words, r.spaces), nlp.vocab, task.name) for r in records)
    docs = list(nlp.pipe(bare, disable=nlp.pipe_names[nlp.pipe_names.index(component.name) :]))
    if task.classifies_spans:
        spans, starts = [task.spans(r) for r in records], bounds([len(doc) for doc in docs])
        found = [np.add(span, starts[n]) for n, some in enumerate(spans) for span in some]
        words = [word for record in records for word in record.words or ()]
        return words, starts, np.array(found), component.predictor.label_spans(docs, spans)
    batch, _, posterior = component.predictor.label_tokens(docs, probabilities=True)
    assert posterior is not None
    words = batch.tokens.text(0, len(batch.tokens.ids))
    return words, batch.tokens.starts, np.arange(len(words))[:, None] + [0, 1], posterior.marginals


def _pool(nlp: Language, component: Component, task: Task, records: Sequence[Record]) -> Pool:
    numbers: dict[str, int] = {}
    parts = []
    for batch in batches(records):
        words, starts, spans, marginals = _predict(nlp, component, task, batch)
        ids = np.array([numbers.setdefault(word, len(numbers)) for word in words], int)
        sizes = spans[:, 1] - spans[:, 0]
        counts = np.bincount(
            np.searchsorted(starts, spans[:, 0], "right") - 1, minlength=len(batch)
        )
        guesses = np.maximum(1 - marginals.max(axis=1), 0), leanings(task, marginals)
        parts.append((np.diff(starts), counts, sizes, ids[ranges(spans[:, 0], sizes)], *guesses))
    lengths, counts, sizes, ids, doubts, leaning = map(np.concatenate, zip(*parts, strict=True))
    lower: dict[str, int] = {}
    folded = np.array([lower.setdefault(word.lower(), len(lower)) for word in numbers])
    known = component.crf.knows(list(numbers))
    held = csr_array((np.ones(len(ids)), folded[ids], bounds(sizes)))
    held.sum_duplicates()
    unseen = np.bincount(np.repeat(np.arange(len(sizes)), sizes), ~known[ids], len(sizes))
    owners = np.repeat(np.arange(len(lengths)), counts)
    return Pool(lengths, owners, held.sign(), unseen / np.maximum(sizes, 1), doubts, leaning)
