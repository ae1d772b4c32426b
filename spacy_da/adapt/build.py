"""From records to the problem that every recipe starts from."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from itertools import chain, groupby
from typing import Any

import numpy as np
from numpy import ndarray

from ..crf.arrays import UNKNOWN
from ..data.records import MAX_LABELS, Mention, Record
from ..errors import InputError
from ..features.featurizer import Featurizer
from ..features.spans import find_connectors
from ..model.model import Stages
from ..tasks import Task
from .chains import further_tags
from .corrections import with_corrections
from .counting import idf
from .data import Corpora, Data, document_numbers, tags_of, to_tokens
from .layout import with_layout, with_paired_brackets
from .partial import fill_in_unmarked_types
from .problem import IGNORED, TARGET, UNLABELED, Problem
from .settings import Settings
from .thresholds import with_threshold


def build_problem(
    task: Task,
    corpora: Corpora,
    settings: Settings,
    *,
    seed: int = 0,
    threads: int = 1,
    source_weights: Mapping[str, float] | None = None,
    lang: str = "xx",
) -> Problem:
    records = corpora.records
    tokens, kept, owners = to_tokens(task, records)
    labelled = records[: len(records) - len(corpora.unlabeled)]
    tags, further = tags_of(task, labelled), further_tags(task, labelled)
    labels = _labels(task, Counter(chain(tags, *further)), corpora.further_labels)
    codes, *further_codes = (_padded(task.codes(some, labels), kept) for some in (tags, *further))

    groups = [*corpora.sources.values(), corpora.target, corpora.unlabeled]
    sizes, names = [len(group) for group in groups], list(corpora.sources)
    parts = np.repeat([*range(len(names)), TARGET, UNLABELED], sizes)[owners]
    lambdas = np.repeat([*((source_weights or {}).get(name, 1.0) for name in names), 1, 1], sizes)
    weights = (lambdas * [record.weight for record in records])[owners].astype(np.float32)
    roles = {"source": parts >= 0, "target": parts == TARGET, "unlabelled": parts == UNLABELED}
    for role, members in roles.items():
        if members.any() and not weights[members].any():
            raise InputError(f"Every {role} example has the weight 0. Leave that data out instead.")
    parts[weights == 0] = IGNORED

    templates = list(dict.fromkeys(["bias", *settings.features.templates]))
    featurizer = Featurizer(counts=settings.features.counts)
    if Featurizer.reads_places(templates):
        if tokens.spans is None:
            raise InputError(f"Templates for {task.name} take offsets, as in lower[0], not places.")
        featurizer = replace(featurizer, connectors=frozenset(find_connectors(tokens)))
    featurizer, inputs = featurizer.with_block(templates, None, tokens)
    guessed = tuple(n for n, name in enumerate(names) if name in corpora.guessed_sources)
    tokens = replace(tokens, documents=document_numbers(records))
    given = dict(enumerate(_as_given(corpora), sum(sizes[:-2])))
    problem = Problem(
        Data(
            task, labels, tokens, names, owners, corpora.overflow, guessed, given=given, lang=lang
        ),
        featurizer,
        inputs,
        parts,
        codes,
        weights,
        np.ones(kept.sum(), np.float32),
        settings.fit.make_optimizer(seed, threads),
        settings.fit.penalty,
        settings.fit.margin,
        seed,
        Stages(settings.fit.temperature),
        further=tuple(further_codes),
        after_fit=(with_threshold,) if task.has_sets else (),
    )
    problem = with_paired_brackets(with_layout(problem))
    if task.has_outside and any(record.only_types is not None for record in records):
        problem = fill_in_unmarked_types(problem, [record.only_types for record in records])
    problem = with_corrections(problem, corpora)
    return problem.penalised(idf(problem, problem.labelled) ** -2) if settings.fit.idf else problem


def _as_given(corpora: Corpora) -> list[Record]:
    """The record that each target text was cut from. What is unknown in one is so in both."""
    result: list[Record] = []
    pairs = zip(corpora.given or corpora.target, corpora.target, strict=True)
    for _, group in groupby(pairs, key=lambda pair: id(pair[0])):
        (given, *_), pieces = zip(*group, strict=True)
        unknown, at = [], 0
        for piece in pieces:
            at = max(given.text.find(piece.text, at), at)
            unknown += [Mention(at + start, at + end) for start, end, _ in piece.unknown]
            at += len(piece.text)
        result += [replace(given, unknown=unknown) if unknown else given] * len(pieces)
    return result


def _padded(codes: ndarray, kept: ndarray) -> ndarray:
    """For all the instances that are kept, from the codes of the labelled texts."""
    unknown = np.full((len(kept) - len(codes), *codes.shape[1:]), UNKNOWN, np.int32)
    return np.concatenate([codes, unknown])[kept]


def _labels(task: Task, counts: Counter[Any], further: frozenset[str]) -> list[str]:
    learnt = task.learnt(counts)
    if task.layer.is_text:  # such labels have no end, so the model takes as many as it can
        further = frozenset(sorted(further - learnt)[: MAX_LABELS - len(learnt)])
    labels = task.label_set(further | learnt)
    if len(labels) > MAX_LABELS:
        raise InputError(
            f"The model would need {len(labels):,} labels, past the limit of {MAX_LABELS:,} "
            "(an entity type takes two). Check --column, or join labels with --map."
        )
    if len(labels) < task.min_labels:
        found = f"only the label {labels[0]!r}" if labels else "no labels"
        raise InputError(f"The labelled data has {found}, so there is nothing to tell apart.")
    return labels
