"""How sure a difference between two scores is."""

import numpy as np
from numpy import ndarray

from ..tasks.base import score

_MAX_UNITS = 2000  # more are summed in runs first, which bounds the time


def resampled_scores(counts: ndarray, seed: int = 0, samples: int = 2000) -> ndarray:
    """(systems, samples) scores from (systems, units, 3) counts, all on the same resamples."""
    if counts.shape[1] > _MAX_UNITS:
        edges = np.linspace(0, counts.shape[1], _MAX_UNITS, endpoint=False).astype(int)
        counts = np.add.reduceat(counts, edges, axis=1)
    n = counts.shape[1]
    draws = np.random.default_rng(seed).multinomial(n, np.full(n, 1 / n), samples)
    return score(draws.astype(float) @ counts)


def paired_gain(counts: ndarray, baseline: ndarray, seed: int = 0) -> tuple[float, float, float]:
    """The gain of one system's (units, 3) counts over another's, and its 95% bootstrap interval."""
    ours, theirs = resampled_scores(np.array([counts, baseline]), seed)
    low, high = np.quantile(ours - theirs, [0.025, 0.975])
    return float(score(counts.sum(axis=0)) - score(baseline.sum(axis=0))), float(low), float(high)
