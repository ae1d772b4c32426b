"""Trusting a source label as far as a model of the target agrees with it (Jiang 2008, 3.3.2)."""

import numpy as np

from ..problem import Problem
from ..settings import Share
from ..steps import method
from ..weighting import label_chances, reweighted

_LEAST_CHANCE = 0.01  # a floor under P_s(y | x), so that no weight passes 100


@method("beta", needs=["source", "target", "one label"])
def beta(problem: Problem) -> Problem:
    """Multiply each source instance's weight by P_t(y | x) / P_s(y | x), as in equation 3.11."""
    by_target, by_source = (
        label_chances(problem, problem.source, problem.only(domain).marginals(problem.source))
        for domain in (problem.target, problem.source)
    )
    return reweighted(problem, by_target / np.maximum(by_source, _LEAST_CHANCE))


@method("prune", needs=["source", "target", "one label"])
def prune(problem: Problem, share: Share = 0.5) -> Problem:
    """Remove the least likely `share` of the source labels that a model of the target disputes."""
    gold = problem.codes[problem.tokens(problem.source)]
    marginals = problem.only(problem.target).marginals(problem.source)
    disputed = np.flatnonzero((gold >= 0) & (marginals.argmax(axis=1) != gold))
    ranked = disputed[np.argsort(marginals[disputed, gold[disputed]], kind="stable")]
    kept = np.ones(len(gold))
    kept[ranked[: round(share * len(ranked))]] = 0
    return reweighted(problem, kept)
