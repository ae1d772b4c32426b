"""A logistic regression over a problem's sparse features, for questions other than the label."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy import ndarray

Loss = Callable[[ndarray], tuple[float, ndarray]]  # from scores to a value and its gradient

_ITERATIONS = 30  # enough for instance weights, which need not be exact


def logistic_loss(scores: ndarray, chances: ndarray, weights: ndarray) -> tuple[float, ndarray]:
    """The weighted cross-entropy between `chances` and sigmoid(scores), and its gradient."""
    from scipy.special import expit

    value = weights @ (np.logaddexp(0, scores) - chances * scores)
    return float(value), weights * (expit(scores) - chances)


def fit_linear(features: Any, loss: Loss, penalty: float) -> ndarray:
    """The (F,) weights v that minimise loss(features @ v) + penalty |v|^2."""
    from scipy.optimize import minimize

    counts = np.bincount(features.indices, minlength=features.shape[1])
    seen = np.flatnonzero(counts)
    features = features[:, seen]
    unit = (
        penalty + counts[seen] / 8
    ) ** -0.5  # steps in these units suit rare and common features

    def objective(x: ndarray) -> tuple[float, ndarray]:
        v = x * unit
        value, by_score = loss((features @ v.astype(np.float32)).astype(float))
        gradient = by_score.astype(np.float32) @ features + 2 * penalty * v
        return value + penalty * v @ v, gradient * unit

    options = {"maxiter": _ITERATIONS, "maxcor": 5}
    found = minimize(objective, np.zeros(len(seen)), jac=True, method="L-BFGS-B", options=options)
    weights = np.zeros(len(counts), np.float32)
    weights[seen] = found.x * unit
    return weights
