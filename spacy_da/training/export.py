"""From a solved problem to the model that a component saves, and to the pipeline."""

from dataclasses import replace
from typing import Any

import numpy as np
from spacy.language import Language

from ..adapt.held_out import Part
from ..adapt.problem import Problem
from ..adapt.whole_model import whole_model
from ..features.attributes import hash_words
from ..features.index import KeyIndex
from ..model.model import Model
from ..pipeline.saving import blank_pipeline
from ..tokenization.tokenizer import apply_conventions
from .prepare import Job

_NEGLIGIBLE = 0.005  # smaller sparse weights are dropped, which is most of them


def finished_model(job: Job, problem: Problem, held: Part | None = None) -> Model:
    """The problem's model as it is saved, or else the one that was trained without a part."""
    model = whole_model(problem) if held is None else held.model
    learnt = problem.labelled if held is None else np.setdiff1d(problem.labelled, held.sequences)
    words = hash_words(problem.data.tokens.words, "text")
    vocabulary = KeyIndex(words[problem.data.word_counts(learnt) > 0])
    model = replace(_pruned(model.folded()), conventions=job.conventions, vocabulary=vocabulary)
    for finish in job.draft.finishing:
        model = finish(model)
    return model


def finished_pipeline(job: Job, problem: Problem, held: Part | None = None) -> Language:
    """The job's pipeline, with that model in place of any earlier one."""
    nlp, name = job.nlp, job.request.task.component
    component: Any = nlp.get_pipe(name) if name in nlp.pipe_names else nlp.add_pipe(name)
    component.set_model(finished_model(job, problem, held))
    return nlp


def without_host(job: Job) -> Job:
    """The job with a pipeline that has its tokenizer, and none of its components."""
    bare = Language(job.nlp.vocab, create_tokenizer=lambda _: job.nlp.tokenizer)
    return replace(job, nlp=bare, draft=replace(job.draft, finishing=()))


def unused_pipeline(job: Job, problem: Problem, host: Language | None, domain: str) -> Language:
    """The job's pipeline once more, built on a `host` that has read no text.

    A vocabulary keeps every string that it meets, and any component may keep more.
    """
    nlp, name = host or blank_pipeline(job.request.lang), job.request.task.component
    if host is None:
        apply_conventions(nlp, job.conventions)
    job.request.equip(nlp)
    used: Any = finished_pipeline(job, problem)
    names = used.component_names
    for old, new in zip(nlp.component_names, (n for n in names if n != name), strict=True):
        if old != new:
            nlp.rename_pipe(old, new)
    later = next(iter(names[names.index(name) + 1 :]), None)
    settings = {key: value for key, value in used.get_pipe_config(name).items() if key != "factory"}
    component: Any = nlp.add_pipe(name, before=later, config=settings | {"domain": domain})
    component.set_model(used.get_pipe(name).crf)
    nlp.meta = used.meta
    return nlp


def _pruned(model: Model) -> Model:
    featurizer, weights = model.featurizer.joined(model.weights)
    first = weights.n_labels + weights.n_dense
    large: Any = weights.matrix[first:] >= _NEGLIGIBLE
    large |= weights.matrix[first:] <= -_NEGLIGIBLE  # abs would copy all the weights
    kept = large.view(np.uint64).any(axis=1)
    model = replace(model, featurizer=featurizer, weights=weights).keeping(kept)
    model.weights.matrix[first:] *= large[kept]
    return model
