"""A CRF computed by listing every path, to check the engine against."""

import itertools

import numpy as np

from spacy_da.crf.arrays import Dense, Inputs, Sparse, Weights, any_order, bounds


def random_inputs(random, lengths, n_features=6, n_dense=0, values=False):
    counts = random.integers(1, 4, sum(lengths))
    ids = random.integers(n_features, size=counts.sum()).astype(np.int32)
    sparse = Sparse(bounds(counts), ids)
    if values:
        sparse = sparse._replace(values=random.normal(size=len(ids)).astype(np.float32))
    inputs = Inputs(bounds(lengths), sparse)
    if n_dense:
        table = random.normal(size=(5, n_dense // 2)).astype(np.float32)
        rows = random.integers(5, size=(sum(lengths), 2)).astype(np.int32)
        inputs = inputs._replace(dense=Dense(table, rows))
    return inputs


def random_weights(random, n_labels, n_dense=0, n_features=6, dtype=np.float32):
    weights = Weights.zeros(n_labels, n_dense, n_features, dtype)
    weights.matrix[:, :n_labels] = random.normal(size=(len(weights.matrix), n_labels))
    return weights


def bio_order():
    """Labels O, B, I."""
    allowed = any_order(3)
    allowed[0, 2] = allowed[3, 2] = False
    return allowed


def plain_scores(weights, inputs):
    scores = inputs.sparse.matrix(len(weights.sparse)).toarray() @ weights.sparse.astype(float)
    if weights.n_dense:
        scores += inputs.dense.table[inputs.dense.rows].reshape(len(scores), -1) @ weights.dense
    return scores


def paths(scores, transitions, allowed):
    """Every allowed path, and its score."""
    n, n_labels = scores.shape
    every = np.array(list(itertools.product(range(n_labels), repeat=n)))
    framed = np.pad(every, ((0, 0), (1, 1)), constant_values=n_labels)
    every = every[allowed[framed[:, :-1], framed[:, 1:]].all(axis=1)]
    totals = scores[np.arange(n), every].sum(axis=1)
    return every, totals + transitions[every[:, :-1], every[:, 1:]].sum(axis=1)
