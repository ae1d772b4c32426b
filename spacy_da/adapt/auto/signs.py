"""Evidence that needs no target labels."""

import numpy as np
from numpy import ndarray

from ..findings import SharesUndecided
from ..folds import folds_of
from ..methods.class_shift import TOLERANCE, item_rates, labelled_and_predicted_rates, moved_share
from ..methods.recall import recall
from ..problem import Problem

_BLOCKS, _SAMPLE = 6, 50_000


def _divergence(first: ndarray, second: ndarray) -> float:
    """Jensen-Shannon, in bits: from 0 for equal frequencies to 1 for no word in common."""
    from scipy.spatial.distance import jensenshannon

    return float(jensenshannon(first, second, base=2) ** 2)


def word_shift(problem: Problem) -> float | None:
    """How much further the target's words are from the source's than the source's two halves
    are from each other, as a share of the most that it could be. All samples are of one size."""
    blocks = [folds_of(problem, sequences, _BLOCKS) for sequences in problem.sources.values()]
    halves = [[block for some in blocks for block in some[side::2]] for side in (0, 1)]
    if not all(halves) or not len(problem.target_text):
        return None
    counts = [
        problem.data.word_counts(s) for s in (*map(np.concatenate, halves), problem.target_text)
    ]
    size, random = min(_SAMPLE, *(some.sum() for some in counts)), problem.random()
    if not size:
        return None
    first, second, target = (random.multivariate_hypergeometric(some, size) for some in counts)
    within = _divergence(first, second)
    between = (_divergence(first, target) + _divergence(second, target)) / 2
    return max(0.0, (between - within) / max(1 - within, 1e-9))


def entity_reserve(baseline: Problem, represented: Problem) -> float:
    """How many times more entities a model bent on recall finds than the baseline does.

    It is near 1 where the baseline is at home, whether the text has many entities or few.
    """
    text = baseline.sample(baseline.unlabeled, _SAMPLE)
    size = baseline.inputs.lengths[text].sum()
    few, many = (
        item_rates(p, p.predict(text)).sum() for p in (baseline, recall(represented, 6.0, 0.0))
    )
    return float((many * size + 1) / (few * size + 1))


def undecided_shares(baseline: Problem) -> SharesUndecided | None:
    """Text alone cannot tell a real shift of the classes from a model that is biased on it."""
    if not baseline.data.task.has_one_class:
        return None
    labelled, found = labelled_and_predicted_rates(baseline)
    if moved_share(labelled, found) <= TOLERANCE:
        return None
    most = int((found - labelled).argmax())
    return SharesUndecided(baseline.labels[most], float(found[most]), float(labelled[most]))


def agreement(first: Problem, second: Problem) -> float:
    """The share of the unlabelled instances on which two models agree."""
    text = first.sample(first.unlabeled, _SAMPLE)
    return float(np.mean(first.predict(text) == second.predict(text))) if len(text) else 1.0
