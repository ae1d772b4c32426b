"""The problem of correcting a base pipeline."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from ...adapt.data import Corpora, to_tokens
from ...adapt.problem import Problem
from ...data.bio import spans_from_tags
from ...data.records import Mention, Record
from ...errors import InputError
from ...features.index import KeyIndex
from ...features.tokens import Tokens
from .correction import ENTITIES, Base
from .follow_step import leaning_on_base
from .inheritance import continuing, with_labels
from .pipeline import BasePipeline
from .router import Router, learn_router
from .view import BASE, TEMPLATES, BaseLabels

_COARSE_SAMPLE = 5000  # tokens


@dataclass(frozen=True, eq=False)
class Basis:
    pipeline: BasePipeline
    saved: Base | None  # None where the base does not do the task, and only hosts our component
    can_be_followed: bool  # whether it labels tokens, and knows every entity type
    notes: list[str]


def based_problem(
    pipeline: BasePipeline, corpora: Corpora, build: Callable[[Corpora], Problem]
) -> tuple[Problem, Basis]:
    task, model = pipeline.task, pipeline.model
    labelled = [*chain.from_iterable(corpora.sources.values()), *corpora.target]
    if not pipeline.doers:
        if not labelled:
            raise InputError(f"The base has no component for {task.name}: add --source PATH.")
        note = f"The base has no component for {task.name}, so ours is added to it for all text."
        return build(corpora), Basis(pipeline, None, False, [note])
    if BASE in corpora.sources:
        raise InputError(f"With --base, no source may be called {BASE}. Give it another name.")

    known, wanted = pipeline.known_words(), task.labels_in(labelled) or pipeline.labels
    # Where the labels bring a new entity type, the base's O does not mean that there is none.
    covers = task.name != "ner" or wanted <= pipeline.labels
    given = pipeline.label_tokens(corpora.records) if pipeline.attribute else []
    if corpora.unlabeled and covers and (model is None or not labelled):
        if given:
            pairs = zip(corpora.unlabeled, given[len(labelled) :], strict=True)
            guessed = [_with_labels(pipeline, *pair, wanted) for pair in pairs]
            # Seen beside the same model's labels, these would teach nothing but to copy them.
            given = [[""] * len(record.words or ()) for record in guessed] + given
        else:
            guessed = pipeline.label_spans(corpora.unlabeled)
        corpora = replace(corpora, sources={BASE: guessed, **corpora.sources})

    problem = build(corpora)
    if task.name != "ner":
        own = model.labels if model else []
        problem = with_labels(problem, [*own, *_tag_set(pipeline, given, wanted)])
    if model is not None:
        problem = continuing(problem, model)
    if pipeline.attribute:
        problem = leaning_on_base(_reading(problem, corpora, given))

    router, notes = _route(pipeline, corpora, known)
    if BASE in corpora.sources and not pipeline.attribute:
        notes.append("The source includes the base's own labels for the unlabelled text.")
    if task.name == "ner" and (kept := sorted(pipeline.labels - wanted)):
        notes.append(
            f"The labels never mention {', '.join(kept)}, so the base's entities of these types "
            "are kept, except where an adapted entity overlaps one."
        )
    records = corpora.records
    domains = problem.target, problem.source
    sample = np.union1d(*(problem.sample(s, _COARSE_SAMPLE, in_tokens=True) for s in domains))
    coarse = pipeline.coarse_tags(
        [records[n] for n in problem.data.records[sample]], problem.data.labels
    )
    saved = Base(pipeline.attribute, router, coarse)
    return problem, Basis(pipeline, saved, covers and bool(pipeline.attribute), notes)


def _tag_set(pipeline: BasePipeline, given: list[list[str]], wanted: set[str]) -> set[str]:
    """The base's tags, which the target's few labels may not all show, if it shares its tag set."""
    seen = set(chain.from_iterable(given))
    tags = (seen | pipeline.labels if pipeline.attribute == "TAG" else seen) - {"", "_SP", "SPACE"}
    return tags if 2 * len(tags & wanted) >= len(wanted) else set()


def _with_labels(
    pipeline: BasePipeline, record: Record, labels: list[str], wanted: set[str]
) -> Record:
    new = Record(record.text, record.words, record.spaces)
    if pipeline.attribute != ENTITIES:
        words = zip(record.words or (), labels, strict=True)
        new.tags = [None if word.isspace() or tag in ("", "_SP") else tag for word, tag in words]
        return new
    starts, words_ = record.word_starts(), record.words or []
    new.mentions = []
    for first, end, kind in spans_from_tags(labels):
        where = starts[first], starts[end - 1] + len(words_[end - 1])
        if kind in wanted:
            new.mentions.append(Mention(*where, kind))
        else:
            new.unknown.append(Mention(*where))
    return new


def _reading(problem: Problem, corpora: Corpora, given: list[list[str]]) -> Problem:
    """With the base's labels as features."""
    kept = to_tokens(problem.data.task, corpora.records)[1]
    labels = Tokens.of(given)
    words = labels.words + [label for label in problem.data.labels if label not in labels.words]
    tokens = replace(problem.data.tokens, given={BASE: labels.respelt(words, labels.ids[kept])})
    problem = problem.replace(data=replace(problem.data, tokens=tokens))
    return problem.with_codes_view(BaseLabels(), TEMPLATES)


def _route(
    pipeline: BasePipeline, corpora: Corpora, known: KeyIndex
) -> tuple[Router | None, list[str]]:
    def text(records: list[Record]) -> Tokens:
        return Tokens.of(record.words or () for record in records)

    if not (target := corpora.target + corpora.unlabeled):
        return None, ["With no target text to tell Docs apart by, all get the adapted model."]
    router, share = learn_router(text(target), known, pipeline.nlp.Defaults.stop_words)
    notes = [
        f"Docs that resemble the target get the adapted model ({share:.0%} of held-out target "
        "texts do); others stay as the base annotates them."
    ]
    for name, records in corpora.sources.items():
        if name != BASE:
            taken = router.accepts(text(records)).mean()
            notes.append(f"{taken:.0%} of the texts in {name} get the adapted model too.")
    if len(notes) == 1:
        notes.append(
            "No other text was given, so what the base loses there is not measured: check it with "
            "`spacy-da evaluate`, or pin the component's `domain`."
        )
    return router, notes
