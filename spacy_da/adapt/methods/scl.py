"""Structural correspondence learning (Blitzer et al. 2006)."""

from typing import Any

import numpy as np
from numpy import ndarray

from ...features.sides import split_features
from ...features.views import Projection
from ..problem import Problem
from ..settings import Count, Positive
from ..steps import method
from ..weighting import subsample

_MIN_COUNT, _RIDGE = 3, 10.0


def _pivot_scores(source: Any, target: Any, labels: ndarray) -> ndarray:
    """A pivot is common in both domains, and tells something about the source's labels."""
    from sklearn.feature_selection import chi2

    both = np.minimum(*(np.bincount(x.indices, minlength=x.shape[1]) for x in (source, target)))
    used, scores = np.flatnonzero(both >= _MIN_COUNT), np.zeros(len(both))
    if len(used):
        scores[used] = np.nan_to_num(chi2(source[:, used], labels)[0]) * np.log(both[used])
    return scores


def ridge(x: Any, y: ndarray, penalty: float, iterations: int = 6) -> ndarray:
    """Minimise |x w - y|^2 + penalty |w|^2 for all columns at once, by conjugate gradients."""
    diagonal = ((x * x).sum(axis=0) + penalty)[:, None]
    residual = x.T @ y
    weights, direction = np.zeros_like(residual), residual / diagonal
    size = (residual * direction).sum(axis=0)
    for _ in range(iterations):
        image = x.T @ (x @ direction) + penalty * direction
        length = size / np.maximum((direction * image).sum(axis=0), 1e-20)
        weights += length * direction
        residual -= length * image
        last, size = size, (residual * residual / diagonal).sum(axis=0)
        direction = residual / diagonal + size / np.maximum(last, 1e-20) * direction
    return weights


@method("scl", needs=["source", "text", "one label"])
def scl(
    problem: Problem,
    pivots: Count = 100,
    size: Count = 16,
    scale: Positive = 1.0,
    sample: Count = 50_000,
) -> Problem:
    """Add dense features under which features that predict the same pivots are close.

    Pivots are features that are common in both domains and say much about the label. Those of a
    word's spelling are predicted from its context, and the other way round, so that none predicts
    itself. Each of the two sides has `pivots` pivots, and gives `size` dimensions with the feature
    scale `scale`. The predictors learn from `sample` instances of each domain.
    """
    from scipy.sparse import vstack

    features, random = problem.features(), problem.random()
    labelled = problem.tokens(problem.source)
    labelled = subsample(labelled[problem.codes[labelled] >= 0], sample, random)
    target = features[subsample(problem.tokens(problem.target_text), sample, random)]
    scores = _pivot_scores(features[labelled], target, problem.codes[labelled])
    both = vstack([features[labelled], target], "csr")
    common = np.bincount(both.indices, minlength=both.shape[1]) >= _MIN_COUNT
    sides = split_features(problem.featurizer, problem.data.tokens)
    theta = np.zeros((problem.n_features, 2, size), np.float32)
    for n, (side, other) in enumerate([sides, sides[::-1]]):
        chosen = np.argsort(-scores * (other & ~side), kind="stable")[:pivots]
        chosen, used = chosen[(scores * other)[chosen] > 0], np.flatnonzero(side & common)
        if not len(chosen) or not len(used):
            continue
        x, y = both[:, used], (both[:, chosen] > 0).toarray().astype(np.float32)
        predictors = ridge(x, (y - y.mean(axis=0)) / np.maximum(y.std(axis=0), 1e-3), _RIDGE)
        axes = np.linalg.svd(predictors, full_matrices=False)[0][:, :size]
        spread = np.sqrt(np.square(x @ axes).sum(axis=1).mean())
        theta[used, n, : axes.shape[1]] = axes * scale / max(spread, 1e-9)
    return problem.with_dense_view(Projection(theta.reshape(len(theta), -1)))
