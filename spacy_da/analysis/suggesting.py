"""Which unlabelled examples to label next."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy import ndarray
from scipy.sparse import csr_array
from spacy.language import Language
from spacy.tokens import Doc

from ..crf.arrays import bounds, ranges
from ..data.records import Record
from ..data.spacy_docs import doc_for, tokenize
from ..errors import InputError
from ..formats import ReadOptions, read
from ..formats.inputs import Reader
from ..pipeline.component import Component
from ..pipeline.saving import blank_pipeline, load_pipeline
from ..progress import stage
from ..tagging.annotate import bare_doc, batches, find_task, tag_records
from ..tasks import CHOICES, Task, get_task
from .passages import cut_into_sentences
from .prefilling import Prefilling
from .selection import Pool, choose, distinct_sample, leanings
from .target_record import labelled_keys, text_key, text_keys

logger = logging.getLogger("spacy_da")

# A longer input is sampled down to so many characters, but keeps so many candidates per pick.
_POOL_CHARACTERS, _POOL_PER_PICK = 2_000_000, 5
_DOCUMENT_TOKENS = 100  # few sentences are longer


def suggest(
    model: str | os.PathLike[str] | Language | None,
    unlabeled: Any,
    n: int = 100,
    *,
    task: str | None = None,
    seed: int = 0,
    exclude: Any = None,
    sentences: bool = False,
    universal: bool = False,
    lang: str = "en",
    lexicon: Any = None,
    rules: Any = None,
    **reading: Any,
) -> list[Doc]:
    """Choose the examples that are most worth labelling.

    Args:
        model: A pipeline, or its folder or installed name. One from `train` steers the choice
            towards what it doubts. Any other only supplies labels to correct. With None, the
            examples have no labels yet.
        unlabeled: The text to choose from: a path, a Dataset, or an iterable of strings, Docs
            or dicts.
        n: How many examples to choose.
        task: One of `train`'s tasks. It is needed unless the model is ours.
        seed: Decides which part of a very long input is considered.
        exclude: A corpus, or a list of paths, whose texts are never offered. What the model had
            as its `target` is left out anyway.
        sentences: Whether to choose sentences out of the documents. Each Doc's `user_data` then
            has `origin_file`, `origin_line` and `origin_start`.
        universal: For "pos", whether to offer the pipeline's `pos_` rather than its `tag_`.
        lang: spaCy's code for the language, if there is no model.
        lexicon: Term lists, as for `train`. Their matches are among the labels to correct.
        rules: Patterns of spaCy's EntityRuler, as for `train`. Their matches win.
        **reading: How files are read, such as `format`, `encoding` and `skip_bad`.

    Returns:
        Docs with the model's labels, the most useful first.
    """
    options, docs = ReadOptions.of(reading), []
    nlp, chosen = open_model(model, task, lang, has_matches=bool(lexicon or rules))
    matching = Prefilling.of(nlp, lexicon, rules, options)
    records = suggest_records(
        nlp, chosen, unlabeled, n, seed, options, matching, exclude, sentences, universal
    )
    for record in records:
        docs.append(doc_for(nlp, tokenize(record, nlp.tokenizer), chosen.layer))
        docs[-1].user_data.update(record.fields)
    return docs


def open_model(
    model: str | os.PathLike[str] | Language | None, task: str | None, lang: str, has_matches: bool
) -> tuple[Language, Task]:
    task = task or ("ner" if has_matches else None)
    if has_matches and not get_task(str(task)).has_outside:
        raise InputError(f"--lexicon and --rules suggest entities, and do not apply to {task}.")
    if model is None and task is None:
        raise InputError(f"Without a model, name the task: --task {CHOICES}.")
    nlp = blank_pipeline(lang) if model is None else load_pipeline(model)
    return nlp, find_task(nlp, task)[0]


def suggest_records(
    nlp: Language,
    task: Task,
    unlabeled: Any,
    n: int,
    seed: int,
    options: ReadOptions,
    prefilling: Prefilling,
    exclude: Any = None,
    sentences: bool = False,
    universal: bool = False,
) -> Iterator[Record]:
    """Lazy, so that a writer can refuse its destination before the work is done."""
    if n < 1:
        raise InputError(f"-n must be 1 or more, not {n}.")
    if not 0 <= seed < 2**32:
        raise InputError(f"--seed must be from 0 to {2**32 - 1}, not {seed}.")
    if sentences and task.layer.kind == "classes":
        raise InputError(f"--sentences does not apply to {task.name}, which labels whole texts.")
    if universal and not task.layer.has_two_tag_sets:
        raise InputError(f"--universal applies to --task pos, not {task.name}.")
    with stage("reading"):
        labelled = labelled_keys(nlp, task.name)
        if exclude:
            labelled.update(text_keys(nlp, Reader(task, options).unlabeled(exclude)))

        def sample_of(records: Iterable[Record]) -> list[Record]:
            new = (r for r in records if r.mentions != [] and text_key(r.text) not in labelled)
            return distinct_sample(new, _POOL_CHARACTERS, _POOL_PER_PICK * n, seed)

        sample = sample_of(read(unlabeled, task.name, labelled=False, options=options))
        if sentences:
            sample = sample_of(s for record in sample for s in cut_into_sentences(nlp, record))
    with stage("choosing"):
        if task.layer.is_given:  # an earlier component may have to find the mentions
            sample = [record for record in tag_records(nlp, sample, task) if record.mentions]
        if not sample:
            lacking = "marked mentions" if task.layer.is_given else "examples"
            also = " that are not labelled already" if labelled else ""
            raise InputError(f"The text holds no {lacking}{also}, so none can be suggested.")
        pool = _pool(nlp, task, sample)
        chosen = choose(task, pool, n)
    if len(chosen) < n:
        logger.warning("The text holds only %s new, distinct examples, not %s.", len(chosen), n)
    if (
        not sentences
        and task.layer.kind != "classes"
        and np.median(pool.lengths) > _DOCUMENT_TOKENS
    ):
        logger.warning("These are whole documents. --sentences would pick sentences out of them.")
    if (
        task.layer.has_two_tag_sets
        and nlp.pipe_names
        and not (universal or find_task(nlp, task.name)[1])
    ):
        logger.info("The tags are the pipeline's own. For universal ones, add --universal.")
    picked = (sample[number] for number in chosen)
    tagged = tag_records(nlp, picked, task, attribute="POS" if universal else None)
    for record in prefilling(list(tagged), sample):
        # A pipeline may have no labels to offer, but a file needs a column.
        if task.layer.is_exhaustive:
            record.mentions = record.mentions or []
        elif task.layer.kind == "words" and record.get(task.layer) is None:
            record = task.decoded(record, task.tags(record))
        yield record


def _predict(
    nlp: Language, component: Component | None, task: Task, records: Sequence[Record]
) -> tuple[list[str], ndarray, ndarray, ndarray]:
    """The words, the bounds of the texts, each instance's range of words, and its marginals."""
    records = [tokenize(record, nlp.tokenizer) for record in records]
    words = [word for record in records for word in record.words or ()]
    starts = bounds([len(record.words or ()) for record in records])
    places = np.arange(len(words))[:, None] + [0, 1]
    if task.classifies_spans:
        spans = [task.spans(record) for record in records]
        places = np.array(
            [np.add(span, starts[n]) for n, some in enumerate(spans) for span in some]
        )
    if component is None:  # everything is equally in doubt, so what is typical decides
        return words, starts, places, np.full((len(places), 2), 0.5)
    bare = (bare_doc(nlp, record) for record in records)
    docs = list(nlp.pipe(bare, disable=nlp.pipe_names[nlp.pipe_names.index(component.name) :]))
    if task.classifies_spans:
        return words, starts, places, component.predictor.label_spans(docs, spans)
    batch, (_, posterior, *_) = component.predictor.label_tokens(docs, probabilities=True)
    words = batch.tokens.text(0, len(batch.tokens.ids))
    return words, batch.tokens.starts, np.arange(len(words))[:, None] + [0, 1], posterior.marginals


def _pool(nlp: Language, task: Task, records: Sequence[Record]) -> Pool:
    component = find_task(nlp, task.name)[1]
    numbers: dict[str, int] = {}
    parts = []
    for batch in batches(records):
        words, starts, spans, marginals = _predict(nlp, component, task, batch)
        ids = np.array([numbers.setdefault(word, len(numbers)) for word in words], int)
        sizes = spans[:, 1] - spans[:, 0]
        counts = np.bincount(
            np.searchsorted(starts, spans[:, 0], "right") - 1, minlength=len(batch)
        )
        leaning = leanings(task, marginals) if component else marginals[:, :0]
        doubts = np.maximum(1 - marginals.max(axis=1), 0)
        if task.has_sets:  # the chance that some class is wrong
            doubts = 1 - np.maximum(marginals, 1 - marginals).prod(axis=1)
        guesses = doubts, leaning
        parts.append((np.diff(starts), counts, sizes, ids[ranges(spans[:, 0], sizes)], *guesses))
    lengths, counts, sizes, ids, doubts, leaning = map(np.concatenate, zip(*parts, strict=True))
    lower: dict[str, int] = {}
    folded = np.array([lower.setdefault(word.lower(), len(lower)) for word in numbers])
    known = component.crf.knows(list(numbers)) if component else np.zeros(len(numbers), bool)
    held = csr_array((np.ones(len(ids)), folded[ids], bounds(sizes)))
    held.sum_duplicates()
    unseen = np.bincount(np.repeat(np.arange(len(sizes)), sizes), ~known[ids], len(sizes))
    owners = np.repeat(np.arange(len(lengths)), counts)
    unseen_shares, had_labels = unseen / np.maximum(sizes, 1), bool(labelled_keys(nlp, task.name))
    return Pool(lengths, owners, held.sign(), unseen_shares, doubts, leaning, had_labels)
