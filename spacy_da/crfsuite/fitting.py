"""CRFsuite's penalised likelihood as the engine's objective."""

import numpy as np
from numpy import ndarray
from scipy.sparse import csr_array

from ..crf.arrays import Dense, Inputs, Sparse, Weights, any_order
from ..crf.objective import Fit, Objective
from ..features.dicts import Vocabulary
from .options import Options

_SMALLEST_WEIGHT = 1e-3  # smaller ones are dropped, or every attribute would list every label
_ARRAY_NORM = 2.0  # longer arrays are scaled down to this, or their steps would overshoot


def fit_weights(
    inputs: Inputs,
    vocabulary: Vocabulary,
    codes: ndarray,
    n_labels: int,
    sequence_weights: ndarray,
    domains: ndarray | None,
    earlier: Weights | None,
    options: Options,
) -> Fit:
    """The penalties are on the distance from the `earlier` weights, if there are any.

    Large features are divided by a scale, so that one learning rate suits them all. Their
    penalties change to match, and the weights are scaled back at the end.
    """
    n_attributes, n_dense = len(vocabulary.attributes), inputs.dense.size
    learnt = _learnt_weights(inputs, n_attributes, codes, n_labels, options)
    sparse, sparse_scales = _scaled_sparse(inputs.sparse, n_attributes)
    dense, dense_scales = _scaled_dense(inputs.dense, list(vocabulary.arrays.values()))
    scales = np.concatenate([np.ones(n_labels, np.float32), dense_scales, sparse_scales])
    prior = None
    if earlier is not None:
        prior = earlier.grown(n_labels, n_dense, n_attributes)
        prior.matrix[:] *= scales[:, None]
    objective = Objective(
        Inputs(inputs.starts, sparse, dense),
        n_attributes,
        any_order(n_labels),
        codes,
        sequence_weights=sequence_weights,
        domains=domains,
        penalty=options.c2,
        feature_penalties=options.c2 / sparse_scales**2,
        dense_penalties=options.c2 / dense_scales**2,
        specific={} if domains is None else dict.fromkeys(np.unique(domains).tolist(), options.c2),
        prior=prior,
        l1=options.c1 / scales.astype(float),
        learnt=learnt,
    )
    fit = options.optimiser.fit(objective)
    fit.shared.dense[:] /= dense_scales[:, None]
    for ids, rows in [(np.arange(n_attributes), fit.shared.sparse), *fit.specific.values()]:
        rows *= np.abs(rows) >= _SMALLEST_WEIGHT
        rows /= sparse_scales[ids, None]
    return fit


def _learnt_weights(
    inputs: Inputs, n_attributes: int, codes: ndarray, n_labels: int, options: Options
) -> ndarray | None:
    """(L + D + F, L): the weights that the options leave in the model, or None for all.

    An attribute's frequency under a label is the sum of its absolute values there. CRFsuite sums
    the signed values, and so loses the features that are mostly negative.
    """
    if options.all_states and options.all_transitions and not options.min_freq:
        return None
    transitions = np.ones((n_labels, n_labels), bool)
    if not options.all_transitions:
        follows = np.setdiff1d(np.arange(len(codes)), inputs.starts)
        counts = np.zeros((n_labels, n_labels))
        np.add.at(counts, (codes[follows - 1], codes[follows]), 1)
        transitions = counts >= max(options.min_freq, 1)
    by_label = csr_array((np.ones(len(codes)), codes, np.arange(len(codes) + 1)))
    by_label.resize(len(codes), n_labels)
    frequencies = (abs(inputs.sparse.matrix(n_attributes).copy()).T @ by_label).toarray()
    states = (frequencies > 0) & (frequencies >= options.min_freq)
    if options.all_states:
        states[:] = states.any(axis=1, keepdims=True)
    return np.concatenate([transitions, np.ones((inputs.dense.size, n_labels), bool), states])


def _scaled_sparse(sparse: Sparse, n_attributes: int) -> tuple[Sparse, ndarray]:
    """Divide large values, such as lengths, by their root mean square."""
    _, ids, values = sparse
    if not len(values):
        return sparse, np.ones(n_attributes, np.float32)
    squares = np.bincount(ids, np.square(values, dtype=float), n_attributes)
    counts = np.maximum(np.bincount(ids, minlength=n_attributes), 1)
    scales = np.sqrt(np.maximum(squares / counts, 1)).astype(np.float32)
    return sparse._replace(values=values / scales[ids]), scales


def _scaled_dense(dense: Dense, sizes: list[int]) -> tuple[Dense, ndarray]:
    """Give each column of an array at most an equal share of _ARRAY_NORM."""
    if not dense.size:
        return dense, np.ones(0, np.float32)
    squares = np.einsum("td,td->d", dense.table, dense.table, dtype=float) / len(dense.table)
    scales = np.sqrt(np.maximum(squares * np.repeat(sizes, sizes) / _ARRAY_NORM**2, 1))
    return Dense.of(dense.table / scales.astype(np.float32)), scales.astype(np.float32)
