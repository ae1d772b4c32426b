"""Boosting that drops the source instances which fit the target badly (Dai et al. 2007)."""

import math

import numpy as np

from ..problem import Problem
from ..settings import Count
from ..steps import method


@method("tradaboost", needs=["source", "target", "one label"])
def tradaboost(problem: Problem, rounds: Count = 5) -> Problem:
    """Lower the weights of the source's errors and raise the target's, `rounds` times.

    Each round's weak learner makes one pass over the data. The last weights then train one model,
    where the paper lets the learners vote.
    """
    source, target = problem.tokens(problem.source), problem.tokens(problem.target)
    both = np.concatenate([problem.source, problem.target])
    instances = problem.tokens(both)
    gold, total = problem.codes[instances], problem.token_weights[instances].sum()
    shrink = 1 / (1 + math.sqrt(2 * math.log(len(source) + 1) / rounds))
    for _ in range(rounds):
        weak = problem.with_optimizer(epochs=1, min_visits=0)
        wrong = (weak.predict(both) != gold) & (gold >= 0)
        missed, weights = wrong[len(source) :], problem.token_weights.copy()
        error = np.clip(weights[target] @ missed / max(weights[target].sum(), 1e-9), 0.1, 0.5)
        weights[source[wrong[: len(source)]]] *= shrink
        weights[target[missed]] *= (1 - error) / error
        weights[instances] *= total / weights[instances].sum()
        problem = problem.replace(token_weights=weights)
    return problem
