"""Trading bias for variance in any source weights (Shimodaira 2000; Cortes et al. 2010)."""

import numpy as np

from ..problem import Problem
from ..settings import Count, Positive, Share
from ..steps import step
from ..weighting import source_weights, with_source_weights


@step("flatten", needs=["source"])
def flatten(problem: Problem, power: Share = 0.5) -> Problem:
    return with_source_weights(problem, source_weights(problem) ** power)


@step("clip", needs=["source"])
def clip(problem: Problem, limit: Positive = 10.0) -> Problem:
    return with_source_weights(problem, np.minimum(source_weights(problem), limit))


@step("bin", needs=["source"])
def quantile_bins(problem: Problem, bins: Count = 5) -> Problem:
    """Each weight becomes the mean of its quantile."""
    weights = source_weights(problem)
    which = np.searchsorted(np.quantile(weights, np.arange(1, bins) / bins), weights)
    means = np.bincount(which, weights) / np.maximum(np.bincount(which), 1)
    return with_source_weights(problem, means[which])
