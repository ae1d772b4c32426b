"""How sure a score, or a difference between two scores, is."""

import math

import numpy as np
from numpy import ndarray

from ..crf.arrays import bounds
from ..tasks.task import score
from .findings import Estimate
from .problem import Problem

_MAX_UNITS = 2000  # more are summed in runs first, which bounds the time
MIN_DOCUMENTS = 5  # fewer cannot show how much documents differ
# Without document boundaries, neighbours are resampled together, since they may share a document.
_MAX_RUN, _MIN_RUNS = 5, 20
# New text differs from the sample by more than resampling shows. On development slices, the
# log-odds of its score had this further standard deviation.
_BEYOND_RUNS, _BEYOND_DOCUMENTS = 0.25, 0.1
_Z = 1.96  # standard deviations either side, for 95%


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
    shift: float = 0.0,
) -> Estimate:
    """One system against another, from their (units, 3) counts, by the paired bootstrap.

    The units of one of the `groups` are drawn together. `shift` is uncertainty that resampling
    cannot see. It is a standard deviation: of the score's log-odds, and of the gain as a share of
    half of what the systems disagree on.
    """
    from scipy.special import stdtrit

    both = np.array([counts, baseline], float)
    after, before = score(both.sum(axis=1)).tolist()
    n_items = max(both[0, :, 1:].sum() / 2, 1)
    disagreement = np.abs(both[0, :, 0] - both[1, :, 0]).sum() / n_items
    if groups is not None:
        numbers = np.unique(groups, return_inverse=True)[1]
        order = np.argsort(numbers, kind="stable")
        both = np.add.reduceat(both[:, order], bounds(np.bincount(numbers))[:-1], axis=1)
    scores, others = resampled_scores(both, seed)
    # The bootstrap of a few groups is too narrow, which Student's t makes up for.
    freedom = max(both.shape[1] - 1, 1)
    widening = stdtrit(freedom, 0.975) * math.sqrt(1 + 1 / freedom)

    def margin(samples: ndarray, at_stake: float) -> float:
        return math.hypot(widening * samples.std(), _Z * shift * at_stake)

    gain, reach = after - before, margin(scores - others, disagreement / 2)
    of_gain = max(gain - reach, -1.0), min(gain + reach, 1.0)
    spread = after * (1 - after)
    variance = (margin(scores, spread) / _Z) ** 2
    size = spread / variance if spread and variance else n_items
    return Estimate(before, after, of_gain, _wilson(after, min(size, n_items)), len(counts))


def _wilson(share: float, size: float) -> tuple[float, float]:
    """The interval for a share of so many independent trials. It has a width even at 0 and 1."""
    pull = _Z**2 / max(size, 1e-9)
    centre = (share + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return max(centre - reach, 0.0), min(centre + reach, 1.0)


def enough_documents(documents: ndarray) -> bool:
    return len(np.unique(documents)) >= MIN_DOCUMENTS


def on_new_text(problem: Problem, sequences: ndarray, counts: ndarray, other: ndarray) -> Estimate:
    """One system against another on the rest of the domain, from their (sequences, 3) counts."""
    documents = problem.data.documents_of(sequences)
    texts, numbers = np.unique(problem.data.records[sequences], return_inverse=True)
    if problem.data.task.labels_whole_texts:
        groups = documents if enough_documents(documents) else None
        return estimate(counts, other, problem.seed, groups, _BEYOND_DOCUMENTS)
    # Where each sentence is a document of its own, as in most JSONL, the true bounds are lost.
    if 2 * (documents.max() + 1) <= len(texts) and enough_documents(documents):
        return estimate(counts, other, problem.seed, documents, _BEYOND_DOCUMENTS)
    runs = numbers // np.clip(len(texts) // _MIN_RUNS, 1, _MAX_RUN)
    return estimate(counts, other, problem.seed, runs, _BEYOND_RUNS)
