"""Weighting each source instance by how much it looks like the target.

The weight is the thesis's alpha, P_t(x) / P_s(x). A classifier that tells the two domains apart
estimates it (Jiang 2008, equation 3.9; Zadrozny 2004).
"""

import numpy as np
from numpy import ndarray

from ...crf.adagrad import AdaGrad
from ...crf.arrays import Inputs, any_order
from ...crf.decode import emission_scores
from ...crf.objective import Objective
from ..problem import Problem
from ..settings import Positive
from ..steps import step
from ..weighting import reweighted, subsample

_FOLDS = 3
_SAMPLE = 50_000  # the most instances of each domain that a classifier learns from


def domain_log_odds(problem: Problem, penalty: float = 3.0) -> tuple[ndarray, ndarray]:
    """log P_t(x) / P_s(x) for the source's instances, and for the target's.

    Each instance is scored by a classifier that saw no part of its text.
    """
    inputs, random = problem.inputs, problem.random()
    singly = Inputs(np.arange(inputs.starts[-1] + 1), inputs.sparse)
    domains = problem.tokens(problem.source), problem.tokens(problem.target_text)
    is_target = np.zeros(len(problem.codes), np.int32)
    is_target[domains[1]] = 1
    folds = np.repeat(problem.data.records % _FOLDS, problem.lengths)
    odds = np.zeros(len(folds))
    for fold in range(_FOLDS):
        seen = [subsample(domain[folds[domain] != fold], _SAMPLE, random) for domain in domains]
        weights, fewest = np.zeros(len(folds)), min(map(len, seen))
        for some in seen:  # with classes of equal weight, the odds are the density ratio
            weights[some] = fewest / max(len(some), 1)
        objective = Objective(
            singly, problem.n_features, any_order(2), is_target, None, 1.0, weights, penalty=penalty
        )
        model = AdaGrad(3, 20_000, rate=0.2, seed=problem.seed).fit(objective).shared
        scores = emission_scores(model, singly, np.flatnonzero(folds == fold))
        odds[folds == fold] = scores[:, 1] - scores[:, 0]
    return odds[domains[0]], odds[domains[1]]


@step("alpha", needs=["source", "text"])
def alpha(problem: Problem, penalty: Positive = 3.0) -> Problem:
    """Multiply the source's weights by alpha. `penalty` is the domain classifier's L2 penalty."""
    odds = domain_log_odds(problem, penalty)[0]
    return reweighted(problem, np.exp(odds - odds.max()))
