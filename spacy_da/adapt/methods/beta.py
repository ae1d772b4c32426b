"""Beta: trusting a source label as far as a target model agrees (Jiang 2008, 3.3.2)."""

import numpy as np
from numpy import ndarray

from ..problem import Problem
from ..settings import Share
from ..steps import method
from ..weighting import reweighted


def _source_label_shares(problem: Problem, learnt_from: ndarray) -> tuple[ndarray, ndarray]:
    """Each source label's probability under a model of some sequences, and whether it loses."""
    gold = problem.codes[problem.tokens(problem.source)]
    marginals = problem.only(learnt_from).marginals(problem.source)
    shares = np.where(gold >= 0, marginals[np.arange(len(gold)), np.maximum(gold, 0)], 1)
    return shares, (gold >= 0) & (marginals.argmax(axis=1) != gold)


@method("beta", needs=["source", "target"])
def beta(problem: Problem) -> Problem:
    """P_t(y | x) / P_s(y | x), equation 3.11."""
    by_target, by_source = (
        _source_label_shares(problem, s)[0] for s in (problem.target, problem.source)
    )
    return reweighted(problem, by_target / np.maximum(by_source, 0.01))


@method("prune", needs=["source", "target"])
def prune(problem: Problem, share: Share = 0.5) -> Problem:
    """Remove the least likely `share` of the source instances that the target model gets wrong."""
    shares, wrong = _source_label_shares(problem, problem.target)
    ranked = np.flatnonzero(wrong)[np.argsort(shares[wrong], kind="stable")]
    kept = np.ones(len(shares))
    kept[ranked[: round(share * len(ranked))]] = 0
    return reweighted(problem, kept)
