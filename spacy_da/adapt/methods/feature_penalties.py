"""Penalties on features that behave differently in the two domains (Satpal and Sarawagi 2007)."""

import numpy as np
from numpy import ndarray

from ..problem import Problem
from ..pseudo_labels import text_sample
from ..settings import Amount, Count
from ..steps import step


def _rates(problem: Problem, sequences: ndarray, labels: ndarray) -> ndarray:
    """(F, classes): how often each feature meets each class, per instance."""
    from scipy.sparse import csr_array

    known = np.flatnonzero(labels >= 0)
    values = np.full(len(known), 1 / max(len(known), 1), np.float32)
    places = problem.tokens(sequences)[known], problem.classes[labels[known]]
    members = csr_array((values, places), shape=(len(problem.codes), problem.classes.max() + 1))
    return (members.T.tocsr() @ problem.features()).T.tocsr()


def feature_distances(problem: Problem, target: ndarray, predicted: ndarray) -> ndarray:
    """(F,) from 0 to 1: how much more a feature's uses weigh in the source than in the target."""
    ours = _rates(problem, problem.source, problem.codes[problem.tokens(problem.source)])
    theirs = _rates(problem, target, predicted)
    return (
        abs(ours - theirs).sum(axis=1)
        / np.maximum((ours + theirs).sum(axis=1), 1e-12)
        * (ours.sum(axis=1) > 0)
    )


@step("feature-penalties", needs=["source", "unlabeled"])
def feature_penalties(
    problem: Problem, strength: Amount = 1000.0, rounds: Count = 1, sample: Count = 300_000
) -> Problem:
    """A feature's penalty is multiplied by 1 + strength * distance^2."""
    sequences, current = text_sample(problem, sample), problem
    for _ in range(rounds):
        distances = feature_distances(problem, sequences, current.predict(sequences))
        current = problem.penalised(1 + strength * distances**2)
    return current
