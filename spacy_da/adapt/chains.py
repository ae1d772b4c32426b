"""Further chains of labels, for the spans that the first chain cannot hold.

Each is fitted with the adapted first chain as its prior. So it keeps what any method has
taught that one, and the search among methods needs to know of one chain only.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
from numpy import ndarray

from ..crf.arrays import UNKNOWN, Weights
from ..crf.spans import COINCIDES, CROSSES, NESTS, Spans, mark_overlaps
from ..data.records import Record
from ..model.model import Model
from ..model.span_choice import BACKWARDS, SpanChoice
from ..tasks import Task
from ..tasks.entities import OUTSIDE, find_entities
from .problem import Problem

_SOURCE_TOKENS = 200_000
_BACKWARD_TRUST = 0.5
_MIN_SHARE = 0.02  # of the first chain's spans; fewer of a kind bring more false finds than true


def further_tags(task: Task, records: Sequence[Record]) -> list[list[str | None]]:
    """Each chain's tags for all the records. Where nothing nests, the innermost are the first's."""
    if not task.has_chains:
        return []
    given = [task.further_tags(record) for record in records]
    firsts = list(map(task.tags, records))
    pairs = list(zip(firsts, given, strict=True))
    chains = [list(chain.from_iterable(own[0] if own else first for first, own in pairs))]
    least = _MIN_SHARE * sum(map(_count_spans, firsts))
    for n in range(1, max(map(len, given), default=0)):
        if sum(_count_spans(own[n]) for own in given if own[n:]) >= least:
            rows = (own[n] if own[n:] else [tag and "O" for tag in first] for first, own in pairs)
            chains.append(list(chain.from_iterable(rows)))
    return chains


def _count_spans(tags: Sequence[str | None]) -> int:
    return sum(tag.startswith("B-") for tag in tags if tag)


def labelled_spans(problem: Problem, sequences: ndarray) -> Spans:
    """Those of all the chains, by their places among the sequences' tokens."""
    instances, found = problem.tokens(sequences), []
    for codes in problem.codes, *problem.further:
        firsts, ends = find_entities(problem.labels, np.maximum(codes[instances], UNKNOWN))
        found.append([firsts, ends, codes[instances[firsts]]])
    firsts, ends, labels = np.unique(np.hstack(found), axis=1).astype(np.int32).copy()
    return Spans(firsts, ends, labels, np.ones(len(firsts), np.float32))


def with_heads(solved: Problem) -> Model:
    """The problem's model, with a head for each chain."""
    first = solved.model.grown(solved.n_labels, solved.inputs.dense.size, solved.n_features)
    taught, heads = _taught(solved), [first]
    for codes in solved.further:
        problem = taught.replace(codes=codes, prior=first)
        heads.append((_backwards(problem) if len(heads) == BACKWARDS else problem).model)
    spans = labelled_spans(solved, np.flatnonzero(taught.sequence_weights))
    least, beaten = _MIN_SHARE * len(spans.firsts), np.zeros(len(spans.firsts), bool)
    never = [
        way for way in (NESTS, CROSSES, COINCIDES) if mark_overlaps(spans, way, beaten) <= least
    ]
    model = solved.as_model(Weights.side_by_side(heads))
    return model.staged(spans=SpanChoice(solved.span_threshold, sum(never)))


def _taught(solved: Problem) -> Problem:
    """The labels as they were given. A flat source is no evidence against nested spans."""
    target = solved.target[solved.sequence_weights[solved.target] > 0]
    sources = list(solved.sources.values())
    if any(_nests(solved, some) for some in [target, *sources]):
        sources = [some for some in sources if _nests(solved, some)]
    source = solved.sample(np.concatenate([target[:0], *sources]), _SOURCE_TOKENS)
    weights = np.zeros_like(solved.sequence_weights)
    weights[source] = min(1, len(target) / len(source)) if len(target) and len(source) else 1
    weights[target] = 1
    plain = solved.replace(start=None, soft=None, specific={}, after_fit=())
    return plain.replace(sequence_weights=weights, token_weights=np.ones_like(solved.token_weights))


def _nests(problem: Problem, sequences: ndarray) -> bool:
    instances = problem.tokens(sequences)
    first, innermost = problem.codes[instances], problem.further[0][instances]
    return bool(((first != innermost) & (innermost > OUTSIDE)).any())


def _backwards(problem: Problem) -> Problem:
    """To be read from right to left. Its prior tells only of the types."""
    assert problem.prior is not None
    prior = problem.prior.copy()
    rows = prior.matrix[problem.n_labels :, 1 : problem.n_labels]
    rows[:] = np.repeat((rows[:, ::2] + rows[:, 1::2]) * _BACKWARD_TRUST / 2, 2, axis=1)
    prior.matrix[problem.n_labels :, OUTSIDE] *= _BACKWARD_TRUST
    prior.transitions[:] = 0
    return problem.replace(data=replace(problem.data, backwards=True), prior=prior)
