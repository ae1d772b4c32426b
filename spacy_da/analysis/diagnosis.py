"""How a problem's target differs from its source. docs/diagnosis.md explains the fields."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy import ndarray
from scipy.sparse import csr_array

from ..adapt.corrections import first_copies
from ..adapt.extras import Extra, with_extras
from ..adapt.findings import VectorsCover
from ..adapt.labellers import Labeller
from ..adapt.methods.class_shift import item_rates
from ..adapt.methods.domain_classifier import domain_log_odds
from ..adapt.problem import IGNORED, Problem
from ..crf.arrays import UNKNOWN
from ..features.views import WordVectorView
from .counts import chance_of_same_classes
from .differences import feature_differences
from .domains import Domain

_SHOWN = 12
_USUAL, _HARDLY_EVER, _MIN_COUNT, _CHANCE = 0.3, 0.03, 3, 0.001  # for labelling conventions
_BETWEEN_DOMAINS = (
    *("instances", "unseen_words", "separability", "label_shift", "conventions"),
    *("alike", "types", "general_features", "source_bound_features"),
)


def as_given(problem: Problem) -> Problem:
    """Without the source that a base makes by labelling the target's text: it is no domain."""
    guessed = np.flatnonzero(np.isin(problem.parts, problem.data.guessed_sources))
    return problem.hiding(guessed, IGNORED) if len(guessed) else problem


def can_diagnose(problem: Problem) -> bool:
    return all(len(problem.tokens(side)) for side in (problem.source, problem.target_text))


def diagnose_labeller(problem: Problem, labeller: Labeller | None) -> dict[str, Any]:
    """Where there is no source, a base's labels for the target's texts are all there is to compare.

    Every other field is None.
    """
    found: dict[str, Any] = {"task": problem.data.task.name, **dict.fromkeys(_BETWEEN_DOMAINS)}
    if labeller is None or not len(problem.target):
        return found
    target = Domain.of(problem, problem.target)
    given = np.where(problem.codes >= 0, labeller.codes, UNKNOWN)[problem.tokens(problem.target)]
    theirs = Domain.with_labels(problem, problem.target, given)
    if target.estimated or not len(theirs.labelled):
        return found
    shift, conventions = _label_shift(theirs, target), _conventions(theirs, target)
    return found | {"label_shift": shift, "conventions": conventions}


def diagnose_problem(problem: Problem) -> dict[str, Any]:
    source, target = Domain.of(problem, problem.source), Domain.of(problem, problem.target_text)
    return {
        "task": problem.data.task.name,
        "instances": {
            "source": source.size,
            "target": target.size,
            "target_labelled": 0 if target.estimated else len(np.unique(target.labelled)),
        },
        "unseen_words": _unseen_words(problem),
        "separability": _separability(problem),
        "label_shift": _label_shift(source, target),
        "conventions": _conventions(source, target),
        **feature_differences(source, target),
    }


def vector_coverage(problem: Problem, extras: Sequence[Extra]) -> VectorsCover | None:
    """How much of the target's text has a word vector, if the extras bring any."""
    added = with_extras(problem, extras).featurizer.views[len(problem.featurizer.views) :]
    views = [view for view in added if isinstance(view, WordVectorView)]
    if not views or not (wanted := problem.data.word_counts(problem.target_text)).any():
        return None
    covered = views[0].vectors(problem.data.tokens.words).any(axis=1)
    unseen = wanted * (problem.data.word_counts(problem.labelled) == 0)
    of_unseen = float(unseen[covered].sum() / unseen.sum()) if unseen.any() else None
    return VectorsCover(float(wanted[covered].sum() / wanted.sum()), of_unseen)


def _unseen_words(problem: Problem) -> dict[str, Any]:
    # Several sources may be labellers of the same texts, which then count once.
    holders = problem.parts[first_copies(problem, problem.source)[problem.source]]
    distinct = problem.source[holders == problem.parts[problem.source]]
    seen, wanted = problem.data.word_counts(distinct), problem.data.word_counts(problem.target_text)
    new = wanted * (seen == 0)
    commonest = np.argsort(-new, kind="stable")[: min(_SHOWN, np.count_nonzero(new))]
    return {
        "rate": float(new.sum() / wanted.sum()),
        "rate_in_source": float(np.count_nonzero(seen == 1) / seen.sum()),  # Good-Turing
        "words": [problem.data.tokens.words[word] for word in commonest],
    }


def _separability(problem: Problem) -> float:
    """The area under the ROC curve of a cross-validated domain classifier."""
    source, target = domain_log_odds(problem)
    below, not_above = (np.searchsorted(np.sort(source), target, s) for s in ("left", "right"))
    return float((below + not_above).mean() / (2 * len(source)))


def _label_shift(source: Domain, target: Domain) -> dict[str, Any]:
    in_source, in_target = (item_rates(side.problem, side.codes) for side in (source, target))
    gaps = np.abs(in_source - in_target)
    return {
        "distance": float(gaps.sum() / max((in_source + in_target).sum(), 1e-9)),
        "estimated": target.estimated,
        "labels": [
            {
                "label": source.class_names[c],
                "source": float(in_source[c]),
                "target": float(in_target[c]),
            }
            for c in np.argsort(-gaps, kind="stable")
            if in_source[c] + in_target[c]
        ],
    }


def _spellings(problem: Problem) -> tuple[list[str], ndarray]:
    """The distinct words or mentions, and which of them each instance is."""
    tokens = problem.data.tokens
    if tokens.spans is None:
        return tokens.words, tokens.ids
    numbers: dict[str, int] = {}
    texts = (" ".join(tokens.text(first, end)).lower() for first, end in tokens.spans)
    ids = np.array([numbers.setdefault(text, len(numbers)) for text in texts])
    return list(numbers), ids


def _conventions(source: Domain, target: Domain) -> list[dict[str, Any]] | None:
    """Words that often get a label in one corpus which they hardly ever get in the other."""
    if target.estimated or source.problem.data.task.labels_whole_texts:
        return None
    words, ids = _spellings(source.problem)
    spelt = csr_array((np.ones(len(ids)), ids, np.arange(len(ids) + 1)), (len(ids), len(words)))
    in_source, in_target = (side.count(spelt[side.labelled]) for side in (source, target))
    chances, names = chance_of_same_classes(in_source, in_target), source.class_names
    enough = np.minimum(in_source.by_feature, in_target.by_feature) >= _MIN_COUNT
    differing, found = np.flatnonzero(enough & (chances < _CHANCE)), []
    for word in differing[np.argsort(chances[differing], kind="stable")]:
        rows = np.array([counts.joint[[word]].toarray()[0] for counts in (in_source, in_target)])
        shares = rows / rows.sum(axis=1, keepdims=True)
        if ((shares.max(axis=0) >= _USUAL) & (shares.min(axis=0) <= _HARDLY_EVER)).any():
            first, second = (
                {names[c]: int(row[c]) for c in np.argsort(-row, kind="stable") if row[c]}
                for row in rows
            )
            found.append({"word": words[word], "source": first, "target": second})
    return found
