"""The recurrences over one sequence's lattice.

After the backward pass the posterior is a Markov chain that runs left to right:

    P_t(j | i) = T[i, j] * ahead[t, j] / reach[t, i]

where T = exp(transitions). Marginals, losses and gradients all follow from that chain.
Rows are rescaled at each token, so the inner loops take no logarithm.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from .arrays import ENTROPY, SOFT, UNKNOWN, aligned_zeros, padded
from .compile import inline, routine
from .rows import TINY, clear_row, combine, row_dot, row_max, select
from .simd import LANES, floored_exp, load, maximum, store, total

_FIRST, _LAST, _OPEN, _PADDING = range(4)  # rows of Lattice.edges
_ROWS_AT_ONCE = 8  # long rows are read faster from start to end than in strips across many
_MANY_LABELS = 64  # with fewer, a whole row is added as fast as two of its values


class Lattice(NamedTuple):
    """Working memory for sequences of up to n tokens."""

    allowed: ndarray  # (L, W) 1 where label j may follow i
    edges: ndarray  # (4, W) 1 where a label may be first; last; after any other; -1e30 on padding
    forward: ndarray  # (L, W) T
    reverse: ndarray  # (L, W) T transposed
    ahead: ndarray  # (n, W) emission times backward sum, scaled to a maximum of 1
    reach: ndarray  # (n, W) 1 / sum_j T[i, j] ahead[t, j]
    predicted: ndarray  # (n, W) P(y_t | the labels before t)
    known: ndarray  # (n, W) P(y_t | the labels up to t)
    pull: ndarray  # (n, W) -d loss / d predicted[t]
    back: ndarray  # (n + 1, W) -d loss / d known[t - 1]
    spare: ndarray  # (3, W)
    ids: ndarray  # (L,) int32
    scales: ndarray  # (L,)
    inside: ndarray  # (L,) bool: label j may follow only j - 1 and itself, as an I- label does


def make_lattice(allowed: ndarray, n: int, dtype: Any) -> Lattice:
    n_labels = len(allowed) - 1
    heights = (n_labels, 4, n_labels, n_labels, n, n, n, n, n, n + 1, 3)
    matrices = [aligned_zeros(height, padded(n_labels), dtype) for height in heights]
    inside = ~(np.triu(allowed[:-1, :-1], 2) | np.tril(allowed[:-1, :-1], -1)).any(axis=0)
    inside &= (np.arange(n_labels) > 0) & (n_labels > _MANY_LABELS)
    lattice = Lattice._make(
        [*matrices, np.zeros(n_labels, np.int32), np.zeros(n_labels, dtype), inside]
    )
    lattice.allowed[:, :n_labels] = allowed[:-1, :-1]
    lattice.edges[_FIRST, :n_labels] = allowed[-1, :-1]
    lattice.edges[_LAST, :n_labels] = allowed[:-1, -1]
    lattice.edges[_OPEN, :n_labels] = allowed[:-1, :-1].all(axis=0)
    lattice.edges[_PADDING, n_labels:] = -1e30
    return lattice


@routine
def set_transitions(lattice: Lattice, weights: ndarray) -> float:
    """T = exp(transitions - shift) where allowed. Returns the shift."""
    n_labels, width = lattice.forward.shape
    shift = weights[0, 0]
    for i in range(n_labels):
        shift = max(shift, row_max(weights, i))
    for i in range(n_labels):
        for k in range(0, width, LANES):
            value = floored_exp(load(weights, i, k) - shift) * load(lattice.allowed, i, k)
            store(lattice.forward, i, k, value)
    for first in range(0, n_labels, LANES):  # in strips, which stay in the cache
        for j in range(n_labels):
            for i in range(first, min(first + LANES, n_labels)):
                lattice.reverse[j, i] = lattice.forward[i, j]
    return shift


@inline
def _spread(
    lattice: Lattice, out: ndarray, row: int, table: ndarray, vector: ndarray, at: int, count: int
) -> None:
    """out[row] = sum over the selected labels i of vector[at, i] * table[i]"""
    for n in range(count):
        lattice.scales[n] = vector[at, lattice.ids[n]]
    clear_row(out, row)
    combine(out, row, table, lattice.ids, lattice.scales, count)


@inline
def _spread_back(lattice: Lattice, t: int, count: int) -> None:
    """ahead[t - 1, i] = sum over the selected labels j of T[i, j] ahead[t, j]"""
    ahead, ids, whole = lattice.ahead, lattice.ids, 0
    clear_row(ahead, t - 1)
    for n in range(count):
        j = ids[n]
        if lattice.inside[j]:
            ahead[t - 1, j - 1] += lattice.forward[j - 1, j] * ahead[t, j]
            ahead[t - 1, j] += lattice.forward[j, j] * ahead[t, j]
        else:
            ids[whole], lattice.scales[whole] = j, ahead[t, j]
            whole += 1
    group = _ROWS_AT_ONCE if len(ids) > _MANY_LABELS else len(ids)
    for n in range(0, whole, group):
        combine(ahead, t - 1, lattice.reverse, ids[n:], lattice.scales[n:], min(group, whole - n))


@routine
def backward(lattice: Lattice, scores: ndarray, n: int, cutoff: float) -> float:
    """beta[t - 1, i] = sum_j T[i, j] exp(scores[t, j]) beta[t, j]. Returns log Z.

    Labels whose share is below `cutoff` are left out of the sum. That is safe only where the
    likely labels may follow any other, as O and B- may, so that no label is left without a way on.
    """
    n_labels, width = lattice.forward.shape
    ahead, reach, edges = lattice.ahead, lattice.reach, lattice.edges
    for k in range(0, width, LANES):
        store(ahead, n - 1, k, load(edges, _LAST, k))
    log_z, product = 0.0, 1.0
    for t in range(n - 1, -1, -1):
        for k in range(0, width, LANES):
            store(scores, t, k, load(scores, t, k) + load(edges, _PADDING, k))
        top = row_max(scores, t)
        for k in range(0, width, LANES):
            store(ahead, t, k, load(ahead, t, k) * floored_exp(load(scores, t, k) - top))
        scale = max(row_max(ahead, t), TINY)
        for k in range(0, width, LANES):
            store(ahead, t, k, load(ahead, t, k) * (1 / scale))
        log_z += top
        product *= scale
        if not 1e-200 < product < 1e200:
            log_z, product = log_z + math.log(product), 1.0
        if t > 0:
            limit = cutoff if row_dot(edges, _OPEN, ahead, t) > 0.5 else 0.0
            count = select(ahead, t, limit, n_labels, lattice.ids)
            _spread_back(lattice, t, count)
            for k in range(0, width, LANES):
                beta = maximum(load(ahead, t - 1, k), 1e-30)
                store(reach, t, k, (beta * 0.0 + 1.0) / beta)
    return log_z + math.log(product * row_dot(edges, _FIRST, ahead, 0))


@inline
def predict(lattice: Lattice, t: int, previous: int) -> None:
    """predicted[t, j] = sum_i known[t - 1, i] P_t(j | i); `previous` is the code at t - 1."""
    n_labels, width = lattice.forward.shape
    predicted, ahead, spare = lattice.predicted, lattice.ahead, lattice.spare
    if t == 0:
        source, row = lattice.edges, _FIRST
        scale = 1 / max(row_dot(source, row, ahead, t), TINY)
    elif previous >= 0:
        source, row, scale = lattice.forward, previous, lattice.reach[t, previous]
    else:
        for k in range(0, width, LANES):
            store(spare, 0, k, load(lattice.known, t - 1, k) * load(lattice.reach, t, k))
        count = select(lattice.known, t - 1, 1e-20, n_labels, lattice.ids)
        source, row = predicted, t
        _spread(lattice, source, row, lattice.forward, spare, 0, count)
        scale = 1 / max(row_dot(source, row, ahead, t), TINY)
    for k in range(0, width, LANES):
        store(predicted, t, k, load(source, row, k) * load(ahead, t, k) * scale)


@routine
def sequence_loss(lattice: Lattice, codes: ndarray, soft: ndarray, weights: ndarray) -> float:
    """-sum_t weights[t] sum_j q_t(j) log P(y_t = j | the labels before t)

    By the chain rule this is the negative log-likelihood when the weights are 1. An unknown
    token adds no term and is summed out. For an ENTROPY token, q_t is the prediction itself.
    """
    n_labels, width = lattice.forward.shape
    predicted, known, pull = lattice.predicted, lattice.known, lattice.pull
    loss = 0.0
    for t in range(len(codes)):
        predict(lattice, t, codes[max(t - 1, 0)])
        code, weight = codes[t], weights[t]
        clear_row(pull, t)
        if code >= 0:
            clear_row(known, t)
            known[t, code] = 1
            p = max(predicted[t, code], 1e-25)
            loss -= weight * math.log(p)
            pull[t, code] = weight / p
            continue
        for k in range(0, width, LANES):
            store(known, t, k, load(predicted, t, k))
        for j in range(0 if code == UNKNOWN else n_labels):
            p = max(predicted[t, j], 1e-25)
            if code == ENTROPY:
                pull[t, j] = weight * math.log(p)
                loss -= p * pull[t, j]
            else:
                q = known[t, j] = soft[SOFT - code, j]
                if q > 0:
                    loss -= weight * q * math.log(p)
                    pull[t, j] = weight * q / p
    return loss


@routine
def _pull_back(lattice: Lattice, codes: ndarray) -> None:
    """back[t, i] = sum_j P_t(j | i) pull[t, j], which joins pull[t - 1] if that has no label."""
    n_labels, width = lattice.forward.shape
    pull, back, spare = lattice.pull, lattice.back, lattice.spare
    clear_row(back, len(codes))
    for t in range(len(codes) - 1, -1, -1):
        open_label = 1.0 if SOFT < codes[t] < 0 else 0.0
        for k in range(0, width, LANES):
            value = load(pull, t, k) + load(back, t + 1, k) * open_label
            store(pull, t, k, value)
            value = value * load(lattice.ahead, t, k)
            store(spare, 0, k, value)
            store(spare, 1, k, maximum(value, value * -1.0))
        if t > 0:
            count = select(spare, 1, 1e-20, n_labels, lattice.ids)
            _spread(lattice, back, t, lattice.reverse, spare, 0, count)
            for k in range(0, width, LANES):
                store(back, t, k, load(back, t, k) * load(lattice.reach, t, k))


@routine
def sequence_gradient(
    lattice: Lattice, codes: ndarray, cutoff: float, by_score: ndarray, by_pair: ndarray
) -> None:
    """After sequence_loss: set d loss / d scores, and add d loss / d transitions to `by_pair`.

    carry = by_score[t - 1] + known[t - 1] * back[t]
    by_score[t, j] = sum_i carry[i] P_t(j | i) - predicted[t, j] pull[t, j]
    by_pair[i, j] += P_t(j | i) (carry[i] - known[t - 1, i] pull[t, j])
    """
    _pull_back(lattice, codes)
    n_labels, width = lattice.forward.shape
    predicted, pull, ahead, spare = lattice.predicted, lattice.pull, lattice.ahead, lattice.spare
    mass = 0.0
    for k in range(0, width, LANES):
        mass += total(load(predicted, 0, k) * load(pull, 0, k))
    for k in range(0, width, LANES):
        store(by_score, 0, k, load(predicted, 0, k) * (load(pull, 0, k) * -1.0 + mass))
    for t in range(1, len(codes)):
        for k in range(0, width, LANES):
            outflow = load(lattice.known, t - 1, k) * load(lattice.back, t, k)
            carry = load(by_score, t - 1, k) + outflow
            store(spare, 0, k, carry * load(lattice.reach, t, k))
            store(spare, 1, k, carry * carry + outflow * outflow)
            store(by_score, t, k, load(predicted, t, k) * load(pull, t, k) * -1.0)
        for n in range(select(spare, 1, cutoff * cutoff, n_labels, lattice.ids)):
            i = lattice.ids[n]
            carried, held = spare[0, i], -lattice.known[t - 1, i] * lattice.reach[t, i]
            for k in range(0, width, LANES):
                step = load(lattice.forward, i, k) * load(ahead, t, k)
                store(by_score, t, k, load(by_score, t, k) + step * carried)
                store(
                    by_pair, i, k, load(by_pair, i, k) + step * (load(pull, t, k) * held + carried)
                )
