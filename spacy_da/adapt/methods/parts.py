"""Sharing what is learnt among labels that have parts in common (Müller et al. 2013).

Case=Dat|Number=Plur may be rare, while each of its two features is common.
"""

from dataclasses import replace

import numpy as np

from ...crf.arrays import UNKNOWN, Weights
from ..problem import Problem
from ..settings import Positive
from ..steps import method

_FIT = {"rate": 0.5, "damping": 1.0, "dropout": 0.2, "recheck": 1.0}
_PENALTY = 0.05


@method("parts")
def parts(problem: Problem, scale: Positive = 2.0) -> Problem:
    """Learn each part by itself, and centre a label's prior on `scale` times its parts' weights.

    It changes nothing where the labels have no parts.
    """
    of_labels = [set(problem.data.task.parts(label)) for label in problem.labels]
    names = sorted(set[str]().union(*of_labels))
    if not names:
        return problem
    members = np.array([[name in own for name in names] for own in of_labels], np.int8)
    codes = np.vstack([members, np.full(len(names), UNKNOWN, np.int8)])[
        np.maximum(problem.codes, UNKNOWN)
    ]
    data = replace(problem.data, labels=names)
    fresh = {"prior": None, "start": None, "soft": None, "variants": (), "after_fit": ()}
    of_parts = problem.replace(data=data, codes=codes, margin=0.0, penalty=_PENALTY, **fresh)
    weights = of_parts.with_optimizer(**_FIT).model
    shape = problem.n_labels, weights.n_dense, problem.n_features
    prior = problem.prior.grown(*shape) if problem.prior else Weights.zeros(*shape)
    spread = np.float32(scale) * members.T
    prior.dense[:] += weights.dense @ spread
    prior.sparse[:] += weights.sparse @ spread
    return problem.replace(prior=prior, start=None)
