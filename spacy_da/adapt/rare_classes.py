"""Classes of documents that are so rare that accuracy says nothing of them."""

import numpy as np
from numpy import ndarray

from .problem import Problem

_RARE = 5  # the commonest class has so many times more examples
_SMOOTHING = 2  # examples, so that a class with a single one does not decide everything


def class_sizes(problem: Problem, sequences: ndarray) -> ndarray:
    """(L,)"""
    codes = problem.codes[problem.tokens(sequences)]
    return np.bincount(codes[codes >= 0], minlength=problem.n_labels)


def _users_sizes(problem: Problem) -> ndarray:
    return class_sizes(problem, problem.target if len(problem.target) else problem.source)


def rare_classes(problem: Problem) -> list[str]:
    """By the target's labels, or else by the sources'."""
    if not problem.data.task.has_one_class:
        return []
    sizes = _users_sizes(problem)
    return [problem.labels[n] for n in np.flatnonzero((sizes > 0) & (_RARE * sizes < sizes.max()))]


def class_worth(problem: Problem) -> dict[str, float] | None:
    """What an item of each class counts for in a decision, if some class is rare.

    With these weights, the F1 of all the items is nearly the mean of the classes' own F1.
    """
    if not rare_classes(problem):
        return None
    sizes = _users_sizes(problem)
    worth = 1 / (sizes + _SMOOTHING)
    return dict(zip(problem.labels, (worth * sizes.sum() / (worth @ sizes)).tolist(), strict=True))
