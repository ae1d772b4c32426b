"""Training that starts from a pipeline, and learns to correct it."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from spacy.language import Language

from ...adapt.data import Corpora, to_codes, to_tokens
from ...adapt.findings import BaseLabelsAreSource, BaseOnlyHosts, BaseTypesKept, Finding, Routing
from ...adapt.labellers import Labeller
from ...adapt.problem import Problem
from ...adapt.settings import load_settings, merged, shipped
from ...data.bio import spans_from_tags
from ...data.records import Mention, Record
from ...errors import InputError
from ...features.index import KeyIndex
from ...features.tokens import Tokens
from ...pipeline.model import Model
from ...progress import stage
from ...tasks import Task
from ..start import Build, Draft, Materials, Start
from .follow_step import leaning_on_base
from .host import Base, open_base
from .inheritance import continuing, with_labels
from .router import Router, learn_router
from .saved import ENTITIES, SavedBase
from .view import BASE, TEMPLATES, BaseLabels

_COARSE_SAMPLE = 5000  # tokens of each domain, from which each tag's usual POS is counted


@dataclass(frozen=True)
class BaseStart(Start):
    pipeline: Any  # a Language, or its name or folder
    labels_text = True

    def defaults(self, task: Task) -> Mapping[str, Any]:
        return shipped("starts", "base")

    def arguments(self) -> dict[str, Any]:
        if isinstance(self.pipeline, Language):
            return {"base": f"{self.pipeline.lang}_{self.pipeline.meta['name']}"}
        return {"base": os.fspath(self.pipeline)}

    def host(self) -> Language:
        with stage("loading the base"):
            return open_base(self.pipeline)

    def build(self, materials: Materials, build: Build) -> Draft:
        task, labelled = materials.task, materials.corpora.labelled
        base = Base.of(materials.nlp, task, task.labels_in(labelled))
        if base.doers:
            draft = _correcting(base, materials, build)
        elif labelled:
            draft = replace(build(materials), findings=(BaseOnlyHosts(),))
        else:
            raise InputError(f"The base has no component for {task.name}: add --source PATH.")
        base.add_component()
        return draft


def _correcting(base: Base, materials: Materials, build: Build) -> Draft:
    task, model, corpora = base.task, base.model, materials.corpora
    if BASE in corpora.sources:
        raise InputError(f"With --base, no source may be called {BASE}. Give it another name.")
    labelled, config = corpora.labelled, materials.config
    known, wanted = base.known_words(), task.labels_in(labelled) or base.labels
    # Where the labels bring a new entity type, the base's O does not mean that there is none.
    covers = task.name != "ner" or wanted <= base.labels
    given = base.label_tokens(corpora.records) if base.attribute else []
    if corpora.unlabeled and covers and (model is None or not labelled):
        if given:
            pairs = zip(corpora.unlabeled, given[len(labelled) :], strict=True)
            guessed = [_with_labels(base, *pair, wanted) for pair in pairs]
            # Seen beside the same model's labels, these would teach nothing but to copy them.
            given = [[""] * len(record.words or ()) for record in guessed] + given
        else:
            guessed = base.label_spans(corpora.unlabeled)
        sources = {BASE: guessed, **corpora.sources}
        corpora = replace(corpora, sources=sources, guessed_sources=frozenset([BASE]))
    if covers and base.attribute:
        config = merged(shipped("starts", "base-followed"), config)
    if model is not None:
        usual = load_settings(task.name, config).features.templates
        templates = list(dict.fromkeys([*model.featurizer.blocks[0].templates, *usual]))
        config = merged(config, {"features": {"templates": templates}})

    draft = build(replace(materials, corpora=corpora, config=config))
    problem = draft.problem
    if task.name != "ner":
        own = model.labels if model else []
        problem = with_labels(problem, [*own, *_tag_set(base, given, wanted)])
    if model is not None:
        problem = continuing(problem, model)
    if base.attribute:
        problem = leaning_on_base(_reading(problem, corpora, given))

    router, routing = _route(base, corpora, known)
    findings: list[Finding] = [routing]
    if BASE in corpora.sources and not base.attribute:
        findings.append(BaseLabelsAreSource())
    if task.name == "ner" and (kept := sorted(base.labels - wanted)):
        findings.append(BaseTypesKept(kept))
    saved = SavedBase(base.attribute, router, _coarse_tags(base, problem, corpora))
    return replace(
        draft,
        problem=problem,
        findings=tuple(findings),
        incumbent=_as_labeller(base, problem, corpora),
        finishing=(partial(_linked, saved, model),),
    )


def _linked(saved: SavedBase, earlier: Model | None, model: Model) -> Model:
    """The model with its link to the base. It knows the words that our earlier model knew."""
    words = [known.vocabulary.keys for known in (model, earlier) if known]
    return replace(model, base=saved, vocabulary=KeyIndex(np.concatenate(words)))


def _as_labeller(base: Base, problem: Problem, corpora: Corpora) -> Labeller:
    """The base's labels. One that the model lacks is O for entities, and otherwise unknown."""
    if base.attribute:
        given = problem.data.tokens.given[BASE]
        codes = to_codes(given.words, problem.labels)[given.ids]
        if base.task.name == "ner":
            codes = np.maximum(codes, 0)
    else:
        codes = np.full_like(problem.codes, -1)
        tags = [
            tag for record in base.label_spans(corpora.target) for tag in base.task.tags(record)
        ]
        if len(tags) == len(problem.target):
            codes[problem.target] = to_codes(tags, problem.labels)
    return Labeller("base", base.name, codes)


def _coarse_tags(base: Base, problem: Problem, corpora: Corpora) -> dict[str, str]:
    domains, records = (problem.target, problem.source), corpora.records
    sample = np.union1d(*(problem.sample(s, _COARSE_SAMPLE, in_tokens=True) for s in domains))
    return base.coarse_tags([records[n] for n in problem.data.records[sample]], problem.labels)


def _tag_set(base: Base, given: list[list[str]], wanted: set[str]) -> set[str]:
    """The base's tags, which the target's few labels may not all show, if it shares its tag set."""
    seen = set(chain.from_iterable(given))
    tags = (seen | base.labels if base.attribute == "TAG" else seen) - {"", "_SP", "SPACE"}
    return tags if 2 * len(tags & wanted) >= len(wanted) else set()


def _with_labels(base: Base, record: Record, labels: list[str], wanted: set[str]) -> Record:
    new = Record(record.text, record.words, record.spaces)
    if base.attribute != ENTITIES:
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


def _route(base: Base, corpora: Corpora, known: KeyIndex) -> tuple[Router | None, Routing]:
    def text(records: list[Record]) -> Tokens:
        return Tokens.of(record.words or () for record in records)

    if not (target := corpora.target + corpora.unlabeled):
        return None, Routing(None, {})
    router, share = learn_router(text(target), known, base.nlp.Defaults.stop_words)
    of_sources = {
        name: float(router.accepts(text(records)).mean())
        for name, records in corpora.sources.items()
        if name != BASE
    }
    return router, Routing(share, of_sources)
