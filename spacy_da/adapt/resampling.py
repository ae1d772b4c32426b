"""How sure a score, or a difference between two scores, is."""

import numpy as np
from numpy import ndarray

from ..crf.arrays import bounds
from ..tasks.task import score
from .findings import Estimate

_MAX_UNITS = 2000  # more are summed in runs first, which bounds the time


def resampled_scores(counts: ndarray, seed: int = 0, samples: int = 2000) -> ndarray:
    """(systems, samples) scores from (systems, units, 3) counts, all on the same resamples."""
    if counts.shape[1] > _MAX_UNITS:
        edges = np.linspace(0, counts.shape[1], _MAX_UNITS, endpoint=False).astype(int)
        counts = np.add.reduceat(counts, edges, axis=1)
    n = counts.shape[1]
    draws = np.random.default_rng(seed).multinomial(n, np.full(n, 1 / n), samples)
    return score(draws.astype(float) @ counts)


def estimate(
    counts: ndarray,
    baseline: ndarray,
    seed: int = 0,
    groups: ndarray | None = None,
    widening: float = 1.0,
) -> Estimate:
    """One system against another, from their (units, 3) counts, by the paired bootstrap.

    The units of one of the `groups` are drawn together. Both intervals grow by `widening`.
    """
    both = np.array([counts, baseline], float)
    after, before = score(both.sum(axis=1)).tolist()
    if groups is not None:
        numbers = np.unique(groups, return_inverse=True)[1]
        order = np.argsort(numbers, kind="stable")
        both = np.add.reduceat(both[:, order], bounds(np.bincount(numbers))[:-1], axis=1)
    scores, others = resampled_scores(both, seed)

    def interval(samples: ndarray, centre: float, least: float) -> tuple[float, float]:
        ends = centre + widening * (np.quantile(samples, [0.025, 0.975]) - centre)
        return max(float(ends[0]), least), min(float(ends[1]), 1.0)

    of_gain, of_score = interval(scores - others, after - before, -1.0), interval(scores, after, 0)
    return Estimate(before, after, of_gain, of_score, len(counts))
