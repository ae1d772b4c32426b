"""Training that starts from a pipeline, and learns to correct it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np
from spacy.language import Language

from ...adapt.corrections import with_layer
from ...adapt.data import Corpora, to_tokens
from ...adapt.findings import (
    BaseLabelsAreSource,
    BaseMeetsNoCase,
    BaseOnlyHosts,
    BaseTypesFilledIn,
    BaseTypesKept,
    Finding,
    OtherLabelSet,
    Routing,
)
from ...adapt.labellers import Labeller
from ...adapt.problem import Problem
from ...adapt.settings import load_settings, merged
from ...adapt.styles import NOTABLE, Writing
from ...data.records import Record
from ...data.spacy_docs import SPANS_KEY
from ...errors import InputError
from ...features.base_labels import BASE, BaseLabels, LabelsByKind, Spreads, WordKinds
from ...features.index import KeyIndex
from ...features.known_words import KnownWords
from ...features.tokens import Tokens
from ...labellers.base import Base
from ...labellers.marking import propose_map, with_only, with_unmarked_unknown
from ...labellers.pipeline import name_of
from ...model.base_link import BaseLink, holds_spans
from ...model.model import Model
from ...model.router import Router, learn_router
from ...progress import stage
from ...tasks import Task
from ..start import Build, Draft, Materials, Start
from .follow_step import STEP
from .hosting import add_component, open_base
from .inheritance import continuing
from .leaning import PRIOR_TRUST, base_codes, trusting
from .writing import CASED, labelled_anew, readable_texts

_COARSE_SAMPLE = 5000  # tokens of each domain, from which each tag's usual POS is counted


@dataclass(frozen=True)
class BaseStart(Start):
    pipeline: Any  # a Language, or its name or folder
    label_map: Mapping[str, str | None] = field(default_factory=dict)  # renames its labels too
    labels_text = True

    def defaults(self, task: Task) -> Mapping[str, Any]:
        return {"fit": {"max_unlabeled": 150_000}}

    def arguments(self) -> dict[str, Any]:
        return {"base": name_of(self.pipeline)}

    def host(self) -> Language:
        with stage("loading the base"):
            return open_base(self.pipeline)

    def build(self, materials: Materials, build: Build) -> Draft:
        task, labelled = materials.task, materials.corpora.labelled
        base = Base.of(materials.nlp, task, task.labels_in(labelled), self.label_map)
        name, is_followed = name_of(self.pipeline), any(STEP in m for m in materials.methods)
        if base.doers and base.has_only_rules and _shows_outside(labelled) and not is_followed:
            draft = _beside_rules(base, name, build(materials), materials.corpora)
        elif base.doers:
            draft = _correcting(base, name, materials, build)
        elif labelled:
            draft = replace(build(materials), findings=(BaseOnlyHosts(),))
        else:
            raise InputError(f"The base has no component for {task.name}: add --source PATH.")
        settings = {} if base.spans_key == SPANS_KEY else {"spans_key": base.spans_key}
        add_component(base.nlp, task.component, base.before, settings)
        return draft


def _shows_outside(records: list[Record]) -> bool:
    return any(r.outside([*(r.mentions or ()), *r.unknown]) for r in records)


def _beside_rules(base: Base, name: str, draft: Draft, corpora: Corpora) -> Draft:
    """The rules' matches win when tagging, so nothing is left to correct."""
    link = BaseLink(None, None, renamed=base.renamed)
    return replace(
        draft,
        incumbent=_on_target(Labeller("base", name, base.label), draft.problem, corpora),
        finishing=(partial(_linked, link, None),),
    )


def _correcting(base: Base, name: str, materials: Materials, build: Build) -> Draft:
    task, model, corpora = base.task, base.model, materials.corpora
    if BASE in corpora.sources:
        raise InputError(f"With --base, no source may be called {BASE}. Give it another name.")
    labelled, config = corpora.labelled, materials.config
    known, wanted = base.known_words(), task.labels_in(labelled) or base.labels
    given = []
    if base.attribute:
        given = base.label_tokens(labelled) + base.label_tokens(corpora.unlabeled, quick=True)
    if task.has_outside:
        # Where the labels bring a new type, the base's O does not mean that there is none.
        covers, is_routed = wanted <= base.labels, True
    else:
        own = _label_set(base, given)
        covers = not own or not labelled or task.is_same_label_set(wanted, own)
        # Text that kept the base's labels would bring a second tag set into the output.
        is_routed = covers and not base.renamed
        corpora = replace(corpora, further_labels=frozenset(own if covers else ()))
    findings: list[Finding] = []
    if holds_spans(base.attribute):
        corpora, findings = _as_marked(base, corpora, given, wanted)
    if corpora.unlabeled and covers and (model is None or not labelled):
        corpora, given, warnings = _with_guesses(base, corpora, given, wanted)
        findings += warnings
    # A base that has none of the wanted types tells less than the user's own sources do.
    if base.attribute and (covers or wanted & base.labels or not materials.corpora.sources):
        only = "follow-base" if covers or wanted & base.labels else "follow-base+retype"
        config = merged({"auto": {"only": only}}, config)
    if model is not None:
        usual = load_settings(task.name, config).features.templates
        templates = list(dict.fromkeys([*model.featurizer.blocks[0].templates, *usual]))
        config = merged(config, {"features": {"templates": templates}})

    draft = build(replace(materials, corpora=corpora, config=config))
    problem = draft.problem
    if model is not None:
        problem = continuing(problem, model)
    if base.attribute:
        problem = _reading(problem, base, corpora, given, known)

    router, routing = _route(base, corpora, known) if is_routed else (None, OtherLabelSet())
    findings.append(routing)
    if BASE in corpora.sources and not base.attribute:
        findings.append(BaseLabelsAreSource())
    saved = BaseLink(base.attribute, router, _coarse_tags(base, problem, corpora), base.renamed)
    labeller = Labeller("base", name, base.label)
    if base.attribute:
        labeller = replace(labeller, codes=base_codes(problem))
    else:
        labeller = _on_target(labeller, problem, corpora)
    return replace(
        draft,
        problem=problem,
        findings=tuple(findings),
        incumbent=labeller,
        finishing=(partial(_linked, saved, model),),
    )


def _with_guesses(
    base: Base, corpora: Corpora, given: list[list[str]], wanted: set[str]
) -> tuple[Corpora, list[list[str]], list[Finding]]:
    """With the base's labels for the unlabelled text as a first source."""
    text, name, findings = corpora.unlabeled, BASE, list[Finding]()
    if not given:
        guessed = base.label(text)
    else:
        labels, writing = given[len(corpora.labelled) :], Writing(_text(text))
        if (readable := readable_texts(writing)) is not None:
            text, labels = [text[n] for n in readable], [labels[n] for n in readable]
            name = BASE if corpora.labelled else CASED
        elif not corpora.labelled and writing.caseless_share >= NOTABLE:
            findings.append(BaseMeetsNoCase(writing.caseless_share))
        guessed = list(map(base.decoded, text, labels))
        if base.task.has_outside:
            guessed = [with_only(record, wanted) for record in guessed]
            if not corpora.labelled and not any(record.mentions for record in guessed):
                cause = ", which lacks the capitals that mark names" if findings else ""
                raise InputError(
                    f"The base finds no entity in your text{cause}, so there is nothing to learn "
                    "from. Add --source PATH or --target PATH."
                )
        # Seen beside the same model's labels, these would teach nothing but to copy them. With no
        # other labels, their rewritten copies are all that shows where the base errs.
        given = [[""] * len(some) if name == BASE else some for some in labels] + given
    sources = {name: guessed, **corpora.sources}
    return replace(corpora, sources=sources, guessed_sources=frozenset([name])), given, findings


def _as_marked(
    base: Base, corpora: Corpora, given: list[list[str]], wanted: set[str]
) -> tuple[Corpora, list[Finding]]:
    """The corpora, in which the base's entities are unknown where their type was not marked."""
    found = (record.mentions or [] for record in map(base.decoded, corpora.labelled, given))
    types, groups, counts = wanted & base.labels, [], Counter[str]()
    for records in [*corpora.sources.values(), corpora.target]:
        finds = list(islice(found, len(records)))
        propose_map(records, finds, wanted)
        records, unknown = with_unmarked_unknown(records, finds, types)
        groups.append(records)
        counts += unknown
    findings: list[Finding] = [BaseTypesFilledIn(dict(counts))] if counts else []
    if kept := sorted(base.labels - wanted):
        findings.append(BaseTypesKept(kept))
    sources = dict(zip(corpora.sources, groups, strict=False))
    return replace(corpora, sources=sources, target=groups[-1]), findings


def _linked(saved: BaseLink, earlier: Model | None, model: Model) -> Model:
    """The model with its link to the base. It knows the words that our earlier model knew."""
    words = [known.vocabulary.keys for known in (model, earlier) if known]
    return replace(model, base=saved, vocabulary=KeyIndex(np.concatenate(words)))


def _on_target(labeller: Labeller, problem: Problem, corpora: Corpora) -> Labeller:
    first = len(corpora.labelled) - len(corpora.target)
    return with_layer(problem, labeller, labeller.label(corpora.target), first)


def _coarse_tags(base: Base, problem: Problem, corpora: Corpora) -> dict[str, str]:
    domains, records = (problem.target, problem.source), corpora.records
    sample = np.union1d(*(problem.sample(s, _COARSE_SAMPLE, in_tokens=True) for s in domains))
    return base.coarse_tags([records[n] for n in problem.data.records[sample]], problem.labels)


def _label_set(base: Base, given: list[list[str]]) -> set[str]:
    """The base's tags or classes, which the target's few labels may not all show."""
    seen = base.task.learnt(Counter(chain.from_iterable(given)))
    return (seen if base.attribute == "POS" else seen | base.labels) - {"", "_SP", "SPACE"}


def _target_text(corpora: Corpora) -> Tokens:
    return _text(corpora.target + corpora.unlabeled)


def _text(records: list[Record]) -> Tokens:
    return Tokens.of(record.words or () for record in records)


def _reading(
    problem: Problem, base: Base, corpora: Corpora, given: list[list[str]], known: KnownWords
) -> Problem:
    """With the base's labels as features, and a prior that repeats them."""
    kept = to_tokens(problem.data.task, corpora.records)[1]
    labels = Tokens.of(given)
    words = labels.words + [label for label in problem.data.labels if label not in labels.words]
    tokens = replace(problem.data.tokens, given={BASE: labels.respelt(words, labels.ids[kept])})
    data = replace(problem.data, tokens=tokens, annotate=partial(labelled_anew, base))
    problem = problem.replace(data=data)
    views: list[Any] = [BaseLabels()]
    if problem.data.task.has_outside:
        spreads = Spreads.of(_target_text(corpora))
        views += [LabelsByKind(spreads), WordKinds(spreads, known)]
    for view in views:
        problem = problem.with_codes_view(view, view.TEMPLATES)
    return problem.replace(prior=trusting(problem, PRIOR_TRUST, problem.prior))


def _route(base: Base, corpora: Corpora, known: KnownWords) -> tuple[Router | None, Routing]:
    if not corpora.target and not corpora.unlabeled:
        return None, Routing(None, {})
    router, share = learn_router(_target_text(corpora), known, base.nlp.Defaults.stop_words)
    of_sources = {
        name: float(router.accepts(_text(records)).mean())
        for name, records in corpora.sources.items()
        if name not in (BASE, CASED)
    }
    return router, Routing(share, of_sources)
