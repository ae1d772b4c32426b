"""Making uneven source weights steadier (Shimodaira 2000; Cortes et al. 2010)."""

import numpy as np

from ..problem import Problem
from ..settings import Count, Positive, Share
from ..steps import step
from ..weighting import source_weights, with_source_weights


@step("flatten", needs=["source"])
def flatten(problem: Problem, power: Share = 0.5) -> Problem:
    """Raise each weight to a `power`. The power 0 makes them equal, and 1 changes nothing."""
    return with_source_weights(problem, source_weights(problem) ** power)


@step("clip", needs=["source"])
def clip(problem: Problem, limit: Positive = 10.0) -> Problem:
    """Cap the weights at `limit`, and scale them back to a mean of 1."""
    return with_source_weights(problem, np.minimum(source_weights(problem), limit))


@step("bin", needs=["source"])
def quantile_bins(problem: Problem, bins: Count = 5) -> Problem:
    """Sort the weights into `bins` groups of equal size, and give each its group's mean."""
    weights = source_weights(problem)
    which = np.searchsorted(np.quantile(weights, np.arange(1, bins) / bins), weights)
    means = np.bincount(which, weights) / np.maximum(np.bincount(which), 1)
    return with_source_weights(problem, means[which])
