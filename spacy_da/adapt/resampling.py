"""How sure a difference between two scores is."""

import numpy as np
from numpy import ndarray

from ..tasks.task import Task, score

_MAX_UNITS = 2000  # more are summed in runs first, which bounds the time

# Other documents differ from a sample's by more than its sentences do from each other. On
# development slices, the error of an estimated gain was 1.9 times its bootstrap deviation.
_BETWEEN_DOCUMENTS = 2.0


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


def on_new_documents(task: Task, gain: float, low: float, high: float) -> tuple[float, float]:
    """A bootstrap interval from a few labelled texts, made to hold for the rest of the domain."""
    factor = 1.0 if task.units == "documents" else _BETWEEN_DOCUMENTS
    return max(gain + factor * (low - gain), -1.0), min(gain + factor * (high - gain), 1.0)
