"""Maximum likelihood linear regression, or MLLR (Margolis 2011, section 3.3).

The source's model stays fixed, and reads the target's dense features x as x + M (x, 1). The labels
are grouped into *regression classes*, and each class has its own map M. For a class whose labels
have the dense weights W, the map adds M'W to those weights and to the biases, so it costs nothing
when tagging.
"""

from typing import Any

import numpy as np
from numpy import ndarray

from ...crf.arrays import Weights
from ...crf.decode import scores_of
from ..problem import Problem
from ..pseudo_labels import guess, with_guesses
from ..settings import Count, Positive, Share
from ..steps import method
from .representations import context_vectors

_ITERATIONS = 40  # of L-BFGS


def regression_classes(weights: ndarray, counts: ndarray, least: int) -> list[list[int]]:
    """Groups of labels with similar (D, L) weights, which each have at least `least` instances.

    The labels are clustered into a binary tree, which is split as far as the counts allow.
    """
    from scipy.cluster.hierarchy import linkage, to_tree

    def split(node: Any) -> list[list[int]]:
        children = [] if node.is_leaf() else [node.left, node.right]
        if not children or min(counts[child.pre_order()].sum() for child in children) < least:
            return [node.pre_order()]
        return split(node.left) + split(node.right)

    directions = weights / np.maximum(np.linalg.norm(weights, axis=0), 1e-9)
    return split(to_tree(linkage(directions.T, "ward")))


def _label_coupling(weights: ndarray, classes: list[list[int]]) -> ndarray:
    """The (L, L) matrix R that holds the root of W'W for each class.

    The smallest map that changes the weights by U R has the norm of U. So we search for U, which is
    (D + 1, L), and not for a (D, D + 1) map per class.
    """
    coupling = np.zeros((weights.shape[1],) * 2, np.float32)
    for labels in classes:
        _, sizes, axes = np.linalg.svd(weights[:, labels], full_matrices=False)
        coupling[np.ix_(labels, labels)] = axes.T * sizes @ axes
    return coupling


def fit_maps(
    problem: Problem, model: Weights, sequences: ndarray, classes: list[list[int]], penalty: float
) -> Weights:
    """The model under the maps that minimise -log P(the sequences' labels) + penalty |M|^2."""
    from scipy.optimize import minimize

    instances, (table, rows) = problem.tokens(sequences), problem.inputs.dense
    x = np.ones((len(instances), model.n_dense + 1), np.float32)
    x[:, :-1] = table[rows[instances]].reshape(len(instances), -1)
    gold, shape = problem.codes[instances], (x.shape[1], model.n_labels)
    unmapped, starts = scores_of(model, problem.inputs, sequences)
    decoder, coupling = problem.decoder(model.transitions), _label_coupling(model.dense, classes)

    def change(u: ndarray) -> ndarray:
        return u.reshape(shape).astype(np.float32) @ coupling

    def loss(u: ndarray) -> tuple[float, ndarray]:
        scores = unmapped.copy()
        scores[:, : model.n_labels] += x @ change(u)
        free, fixed = decoder.posterior(scores, starts), decoder.posterior(scores, starts, gold)
        by_change = x.T @ (free.marginals - fixed.marginals) / problem.stages.temperature
        value = (free.log_z - fixed.log_z).sum() + penalty * u @ u
        return value, (by_change @ coupling).ravel() + 2 * penalty * u

    start, options = np.zeros(shape).ravel(), {"maxiter": _ITERATIONS}
    best = change(minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x)
    mapped = model.copy()
    mapped.dense[:] += best[:-1]
    mapped.sparse[problem.featurizer.bias] += best[-1]
    return mapped


@method("linear-map", needs=["source", "text", "one label"])
def linear_map(
    problem: Problem,
    penalty: Positive = 3.0,
    per_class: Count = 200,
    share: Share = 0.8,
    sample: Count = 20_000,
) -> Problem:
    """Learn the maps from the target's labels, or else from the surest `share` of its predictions.

    `penalty` holds the maps near the identity. A regression class needs `per_class` labelled
    instances, and about `sample` instances are used in all. A problem without dense features is
    first given context vectors.
    """
    if not problem.inputs.dense.size:
        problem = context_vectors(problem)
    model, sequences = problem.source_model, problem.sample(problem.target, sample)
    taught = problem
    if not len(sequences):
        sequences = problem.sample(problem.unlabeled, sample)
        guesses = guess(problem.solved_by(model), sequences, share)
        taught = with_guesses(problem, sequences, guesses)
    codes = taught.codes[problem.tokens(sequences)]
    counts = np.bincount(codes[codes >= 0], minlength=problem.n_labels)
    classes = regression_classes(model.dense, counts, per_class)
    mapped = fit_maps(taught, model, sequences, classes, penalty)
    # The mapped model is also the prior, so that a later step which refits goes on from it.
    anchored = problem.scaled(problem.source, 0).replace(prior=mapped, specific={})
    return anchored.solved_by(mapped, f"The number of regression classes is {len(classes)}.")
