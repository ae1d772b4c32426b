"""Latent semantic analysis: words that occur together share weights (Deerwester et al. 1990)."""

from functools import partial

import numpy as np

from ...crf.arrays import padded
from ...features.views import Projection
from ..counting import idf
from ..problem import Problem
from ..settings import Count, Positive
from ..steps import method
from .representations import Size


@method("topics", needs=["text"])
def topics(
    problem: Problem, size: Size = 48, scale: Positive = 2.0, sample: Count = 1_000_000
) -> Problem:
    """Add each text's place on the `size` main axes of about `sample` tokens of all the texts.

    `scale` is the feature scale. It changes nothing unless the task classifies whole texts.
    """
    if not problem.data.task.labels_whole_texts:
        return problem
    entry = problem.shared_results.entry(("topics", size, scale, sample), [problem.inputs])
    view = entry.get(partial(_main_axes, problem, size, scale, sample))
    return problem if view is None else problem.with_dense_view(view)


def _main_axes(problem: Problem, size: int, scale: float, sample: int) -> Projection | None:
    from sklearn.utils.extmath import randomized_svd

    texts = problem.sample(np.arange(len(problem.parts)), sample, in_tokens=True)
    bags = problem.features()[texts]
    shared = np.flatnonzero(np.bincount(bags.indices) > 1)
    if len(shared) < 2:
        return None
    rarity = idf(problem, texts)[shared].astype(np.float32)
    bags = (bags[:, shared] * rarity).tocsr()
    axes = randomized_svd(bags, size, n_iter=3, random_state=problem.seed)[2].T
    length = np.sqrt(np.square(bags @ axes).sum(axis=1).mean())
    matrix = np.zeros((problem.n_features, padded(size)), np.float32)
    matrix[shared, : axes.shape[1]] = axes * rarity[:, None] * scale / max(length, 1e-9)
    return Projection(matrix)
