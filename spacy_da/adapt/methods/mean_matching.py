"""Source weights under which its mean is the target's (Jiang 2008, 3.3.1; Huang et al. 2007)."""

from typing import Any

import numpy as np
from numpy import ndarray

from ..problem import Problem
from ..settings import Amount, Count, Positive
from ..steps import method
from ..weighting import embed_domains, kernel_width, reweighted


def match_means(source: Any, goal: ndarray, ridge: float, bound: float) -> ndarray:
    """Minimise |mean(a x) - goal|^2 + ridge mean((a - 1)^2), with 0 <= a <= bound, mean(a) = 1.

    Only products with the (N, any) matrix are needed, never the N by N one of the quadratic
    program. The mean of a is held by a penalty.
    """
    from scipy.optimize import Bounds, minimize

    n = source.shape[0]

    def loss(a: ndarray) -> tuple[float, ndarray]:
        gap, excess = a.astype(np.float32) @ source / n - goal, a.mean() - 1
        value = n * (gap @ gap + 10 * excess**2) + ridge * ((a - 1) ** 2).sum()
        return value, 2 * (source @ gap.astype(np.float32) + 10 * excess + ridge * (a - 1))

    options = {"maxiter": 40, "maxcor": 5}
    return minimize(loss, np.ones(n), jac=True, bounds=Bounds(0, bound), options=options).x


@method("mean-matching", needs=["source", "text"])
def mean_matching(problem: Problem, ridge: Amount = 0.003, bound: Positive = 20.0) -> Problem:
    """Match the features' means. `ridge` holds the weights near 1, and `bound` is the largest."""
    features = problem.features()
    goal = features[problem.tokens(problem.target_text)].mean(axis=0)
    source = features[problem.tokens(problem.source)]
    return reweighted(problem, match_means(source, goal, ridge, bound))


@method("kmm", needs=["source", "text"])
def kernel_mean_matching(
    problem: Problem, features: Count = 128, ridge: Amount = 0.001, bound: Positive = 20.0
) -> Problem:
    """Match the means under a Gaussian kernel, approximated by random Fourier `features`.

    `ridge` holds the weights near 1, and `bound` is the largest weight.
    """
    from sklearn.kernel_approximation import RBFSampler

    source, target = embed_domains(problem)
    gamma = kernel_width(source, problem.random()) ** -2
    lift = RBFSampler(gamma=gamma, n_components=features, random_state=problem.seed).fit(source)
    goal = lift.transform(target).mean(axis=0)
    return reweighted(problem, match_means(lift.transform(source), goal, ridge, bound))
