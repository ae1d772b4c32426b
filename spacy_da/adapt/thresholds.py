"""Where a text has any number of classes: the score above which it gets one.

A fit leans towards no, and the more so the fewer labels it has. So each fit is cross-validated, and
its biases are moved until a score of 0 gives the best F1.
"""

import numpy as np
from numpy import ndarray

from ..crf.arrays import UNKNOWN, Weights
from ..crf.decode import scores_of
from .folds import MIN_LABELLED, folds_of
from .problem import IGNORED, Problem

_FOLDS = 4
_ENOUGH = 2000  # held-out texts; further folds would add little
_BLUR = 0.3  # in log-odds. The F1 is smoothed over so much, or a chance peak would win.
_STEPS = 60


def with_threshold(problem: Problem, weights: Weights) -> Weights:
    is_learnt = problem.has_label(problem.codes) & (problem.sequence_weights > 0)
    judged = problem.target[is_learnt[problem.target]]
    if len(judged) < MIN_LABELLED:
        judged = problem.labelled[is_learnt[problem.labelled]]
    folds = folds_of(problem, judged, _FOLDS)
    if len(folds) < 2:
        return weights
    folds = folds[: 1 + _ENOUGH // len(folds[0])]
    scores = [scores_of(problem.hiding(f, IGNORED).fit.shared, problem.inputs, f)[0] for f in folds]
    gold = problem.codes[np.concatenate(folds)]
    known = gold != UNKNOWN
    shifted = weights.copy()
    held_out = np.vstack(scores)[:, : problem.n_labels]
    shifted.sparse[problem.featurizer.bias] -= best_threshold(held_out[known], gold[known] == 1)
    return shifted


def best_threshold(scores: ndarray, are_right: ndarray) -> float:
    """One for all the classes, since a few labels cannot settle one for each."""
    if are_right.all() or not are_right.any():
        return 0.0
    low, high = np.quantile(scores[are_right], [0.02, 0.9])
    thresholds = np.linspace(low - 2, high, _STEPS)

    def f1(threshold: float) -> float:
        found = 0.5 + 0.5 * np.tanh((scores - threshold) / (2 * _BLUR))
        return 2 * found[are_right].sum() / (found.sum() + are_right.sum())

    return float(max(thresholds, key=f1))
