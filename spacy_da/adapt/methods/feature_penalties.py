"""Penalties on features that behave differently in the two domains (Satpal and Sarawagi 2007)."""

import numpy as np
from numpy import ndarray

from ..problem import Problem
from ..settings import Amount, Count
from ..steps import method


def _rates(problem: Problem, sequences: ndarray, labels: ndarray) -> ndarray:
    """(F, classes): how often each feature meets each class, per instance."""
    from scipy.sparse import csr_array

    known = np.flatnonzero(labels >= 0)
    values = np.full(len(known), 1 / max(len(known), 1), np.float32)
    places = problem.tokens(sequences)[known], problem.classes[labels[known]]
    members = csr_array((values, places), shape=(len(problem.codes), problem.classes.max() + 1))
    return (members.T.tocsr() @ problem.features()).T.tocsr()


def feature_distances(problem: Problem, target: ndarray, predicted: ndarray) -> ndarray:
    """How differently the domains use each feature, from 0 (alike) to 1, as an (F,) array.

    It compares how often a feature occurs with each class in the source, and with each `predicted`
    class in the `target` sequences. A feature that the source lacks gets 0.
    """
    in_source = _rates(problem, problem.source, problem.codes[problem.tokens(problem.source)])
    in_target = _rates(problem, target, predicted)
    return (
        abs(in_source - in_target).sum(axis=1)
        / np.maximum((in_source + in_target).sum(axis=1), 1e-12)
        * (in_source.sum(axis=1) > 0)
    )


@method("feature-penalties", needs=["source", "unlabeled", "one label"])
def feature_penalties(
    problem: Problem, strength: Amount = 1000.0, rounds: Count = 1, sample: Count = 300_000
) -> Problem:
    """Multiply each feature's L2 penalty by 1 + strength * distance^2.

    The distances are measured `rounds` times, each with the last model's predictions for about
    `sample` instances of the unlabelled text.
    """
    sequences, current = problem.sample(problem.unlabeled, sample), problem
    for _ in range(rounds):
        distances = feature_distances(problem, sequences, current.predict(sequences))
        current = problem.penalised(1 + strength * distances**2)
    return current
