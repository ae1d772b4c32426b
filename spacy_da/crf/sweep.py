"""One pass over the sequences, which either sums the gradient or takes AdaGrad steps.

Most tokens soon have a negligible gradient. Such a token *rests*: until its sequence is next
checked in full, it counts as certain of its label and is not scored. Between two resting
neighbours it does not even enter the lattice.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from .arrays import SOFT, UNKNOWN, Inputs
from .compile import inline, kernel, routine
from .dense import add_dense_gradient, add_dense_scores
from .lattice import Lattice, backward, sequence_gradient, sequence_loss, set_transitions
from .rows import add_row, clear_row, combine, prefetch_row, row_dot
from .simd import LANES, load, prefetch, prefetch_rows, store

# Transitions and dense rows, which every token shares, move once in so many sequences. A move
# takes time by the square of the labels, so with many of those it is rarer.
_BATCH, _LABELS_PER_SEQUENCE = 4, 24
_TOKENS_AHEAD, _IDS_AHEAD = 64, 64  # more would push each other out of the cache
_CERTAIN = 100.0  # the score of a resting token's label


class Targets(NamedTuple):
    codes: ndarray  # (N,) int32
    soft: ndarray  # (any, L) float32
    weights: ndarray  # (N,) float32, per token
    margins: ndarray  # (L,) float32
    free: ndarray  # (L,) bool: the label may follow any other, and may start or end a sequence
    are_sets: bool  # whether `soft` has a yes (1), a no (0) or UNKNOWN for each label by itself


class Update(NamedTuple):
    """Where gradients go. With a rate of 0 they are summed in `into`; else it takes steps."""

    into: ndarray  # (rows, W)
    history: ndarray  # (rows, 2) float32: summed squared gradient norms; penalty met so far
    learnt: ndarray  # (rows, W): 0 where a weight takes no gradient; no rows if all do
    rate: float
    dropout: float
    cutoff: float  # lattice mass below this is ignored
    negligible: float  # a token's gradient norm below this is ignored
    recheck: float  # the share of visits in which no token rests


class Scratch(NamedTuple):
    """Working memory for sequences of up to n tokens."""

    resting: ndarray  # (N,) bool
    tokens: ndarray  # (n,) int64: those of the sequence that enter the lattice
    codes: ndarray  # (n,) int32
    scores: ndarray  # (n, W)
    by_score: ndarray  # (n, W)
    by_shared: ndarray  # (L + D, W)
    ends: ndarray  # (n + 1,) int64: token t keeps rows[ends[t]:ends[t + 1]]
    rows: ndarray  # int32
    values: ndarray
    weights: ndarray  # (n,)
    awake: ndarray  # (n,) int32: the places in `tokens` of those that do not rest
    group: ndarray  # see dense.make_group


@routine
def _look_ahead(
    inputs: Inputs, targets: Targets, visits: ndarray, v: int, scratch: Scratch
) -> None:
    """Start loading what the visits after number v will read.

    Sequences come in random order, so every read would wait for main memory. Each of the three
    stages uses the addresses that the one before it loaded during the previous visit.
    """
    starts, (offsets, ids, _), last = inputs.starts, inputs.sparse, len(visits) - 1
    prefetch(starts, visits[min(v + 3, last)])

    s = visits[min(v + 2, last)]
    first, end = starts[s], starts[s + 1]
    prefetch_rows(offsets, first, end + 1)
    prefetch_rows(scratch.resting, first, end)
    prefetch_rows(targets.codes, first, end)
    prefetch_rows(targets.weights, first, end)
    prefetch_rows(inputs.dense.rows, first, end)

    s = visits[min(v + 1, last)]
    for token in range(starts[s], min(starts[s + 1], starts[s] + _TOKENS_AHEAD)):
        if not scratch.resting[token]:
            prefetch_rows(ids, offsets[token], min(offsets[token + 1], offsets[token] + _IDS_AHEAD))


@routine
def _enter(first: int, end: int, targets: Targets, scratch: Scratch) -> int:
    """List the tokens that enter the lattice, and return their number."""
    resting, codes, free, n = scratch.resting, targets.codes, targets.free, 0
    for token in range(first, end):
        before, after = max(token - 1, first), min(token + 1, end - 1)
        calm = resting[before] and resting[token] and resting[after]
        if not (calm and free[codes[token]] and free[codes[after]]):
            scratch.tokens[n], scratch.codes[n] = token, codes[token]
            n += 1
    return n


@routine
def _score(
    inputs: Inputs, n: int, matrix: ndarray, dropout: float, seed: int, scratch: Scratch
) -> None:
    """Fill the scores, and list the weight rows that survive dropout."""
    offsets, ids, values = inputs.sparse
    shared = len(scratch.by_shared)
    limit, boost = np.uint64(dropout * 2.0**32), 1 / (1 - dropout)
    state = np.uint64(seed)
    kept = 0
    for t in range(n):
        token = scratch.tokens[t]
        for entry in range(offsets[token], offsets[token + 1 - scratch.resting[token]]):
            state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            scratch.rows[kept] = shared + ids[entry]
            scratch.values[kept] = values[entry] * boost if len(values) else boost
            kept += 1 if (state >> np.uint64(32)) >= limit else 0
        scratch.ends[t + 1] = kept
        for slot in range(0 if scratch.resting[token] else inputs.dense.rows.shape[1]):
            prefetch_row(inputs.dense.table, inputs.dense.rows[token, slot])
    n_awake = 0
    for t in range(n):
        begin, end = scratch.ends[t], scratch.ends[t + 1]
        for entry in range(end, scratch.ends[min(t + 2, n)]):
            prefetch_row(matrix, scratch.rows[entry])
        clear_row(scratch.scores, t)
        if scratch.resting[scratch.tokens[t]]:
            scratch.scores[t, scratch.codes[t]] = _CERTAIN
            continue
        combine(
            scratch.scores, t, matrix, scratch.rows[begin:], scratch.values[begin:], end - begin
        )
        scratch.awake[n_awake] = t
        n_awake += 1
    n_dense = scratch.group.shape[1]
    if n_dense > 0:
        awake, tokens, first = scratch.awake, scratch.tokens, shared - n_dense
        add_dense_scores(
            scratch.scores, awake, n_awake, tokens, inputs.dense, matrix, first, scratch.group
        )


@inline
def _apply(update: Update, row: int, value: float, norm: float, source: ndarray, at: int) -> None:
    """Row-wise AdaGrad: w -= g / (sqrt(sum of |g|^2) / rate + penalty met so far)."""
    step = value
    if update.rate > 0:
        squares = update.history[row, 0] + value * value * norm
        update.history[row, 0] = squares
        rate = np.float32(update.rate)
        step = -value * rate / (math.sqrt(squares) + update.history[row, 1] * rate)
    if len(update.learnt) == 0:
        add_row(update.into, row, step, source, at)
        return
    for k in range(0, source.shape[1], LANES):
        change = load(source, at, k) * load(update.learnt, row, k) * step
        store(update.into, row, k, load(update.into, row, k) + change)


@routine
def _apply_tokens(inputs: Inputs, n: int, update: Update, scratch: Scratch) -> None:
    """Step the sparse rows and sum the dense rows' gradient. A token without gradient now rests."""
    by_score, by_shared, n_awake = scratch.by_score, scratch.by_shared, 0
    for t in range(n):
        token, norm = scratch.tokens[t], row_dot(by_score, t, by_score, t)
        if norm <= update.negligible * update.negligible or scratch.resting[token]:
            scratch.resting[token] = scratch.codes[t] > UNKNOWN
            continue
        for entry in range(scratch.ends[t], scratch.ends[t + 1]):
            prefetch(update.history, scratch.rows[entry])
        scratch.awake[n_awake] = t
        n_awake += 1
    for t in scratch.awake[:n_awake]:
        norm = row_dot(by_score, t, by_score, t)
        for entry in range(scratch.ends[t], scratch.ends[t + 1]):
            _apply(update, scratch.rows[entry], scratch.values[entry], norm, by_score, t)
    n_dense = scratch.group.shape[1]
    if n_dense > 0:
        awake, tokens, first = scratch.awake, scratch.tokens, len(by_shared) - n_dense
        add_dense_gradient(
            by_score, awake, n_awake, tokens, inputs.dense, by_shared, first, scratch.group
        )


@routine
def _logistic_loss(targets: Targets, n: int, scratch: Scratch) -> float:
    """sum_t weights[t] sum_j log(1 + exp(-+scores[t, j])), and its gradient in `by_score`."""
    loss = 0.0
    for t in range(n):
        clear_row(scratch.by_score, t)
        row = SOFT - scratch.codes[t]
        for j in range(len(targets.margins) if row >= 0 else 0):
            answer = targets.soft[row, j]
            if answer >= 0:
                sign = 1.0 - 2.0 * answer
                wrong = sign * scratch.scores[t, j] + answer * targets.margins[j]
                small = math.exp(-abs(wrong))
                loss += scratch.weights[t] * (max(wrong, 0.0) + math.log1p(small))
                chance = (1.0 if wrong > 0 else small) / (1.0 + small)
                scratch.by_score[t, j] = scratch.weights[t] * sign * chance
    return loss


@kernel
def sweep(
    inputs: Inputs,
    targets: Targets,
    visits: ndarray,
    visit_weights: ndarray,
    seeds: ndarray,
    matrix: ndarray,
    update: Update,
    lattice: Lattice,
    scratch: Scratch,
) -> float:
    """Visit some sequences, none of them empty, and return their summed loss."""
    by_shared, one = scratch.by_shared, scratch.values.dtype.type(1)
    set_transitions(lattice, matrix)
    summed, waiting = 0.0, 0
    batch = max(_BATCH, len(targets.margins) // _LABELS_PER_SEQUENCE)
    for v in range(len(visits)):
        _look_ahead(inputs, targets, visits, v, scratch)
        first, end = inputs.starts[visits[v]], inputs.starts[visits[v] + 1]
        if seeds[v] % 1024 < update.recheck * 1024:
            for token in range(first, end):
                scratch.resting[token] = False
        n = _enter(first, end, targets, scratch)
        codes, loss = scratch.codes[:n], 0.0
        if n > 0:
            _score(inputs, n, matrix, update.dropout, seeds[v], scratch)
            for t in range(n):
                scratch.weights[t] = visit_weights[v] * targets.weights[scratch.tokens[t]]
                if codes[t] >= 0:
                    scratch.scores[t, codes[t]] -= targets.margins[codes[t]]
            if targets.are_sets:
                loss = _logistic_loss(targets, n, scratch)
            else:
                backward(lattice, scratch.scores, n, update.cutoff)
                loss = sequence_loss(lattice, codes, targets.soft, scratch.weights)
            summed += loss
        if n > 0 and (loss >= update.negligible or update.negligible == 0):
            if not targets.are_sets:
                cutoff = update.negligible / 16
                sequence_gradient(lattice, codes, cutoff, scratch.by_score, by_shared)
            _apply_tokens(inputs, n, update, scratch)
            waiting += 1
        else:
            for t in range(n):
                scratch.resting[scratch.tokens[t]] = codes[t] > UNKNOWN
        if waiting == batch or v == len(visits) - 1:
            for row in range(len(targets.margins) * targets.are_sets, len(by_shared)):
                _apply(update, row, one, row_dot(by_shared, row, by_shared, row), by_shared, row)
                clear_row(by_shared, row)
            if not targets.are_sets:
                set_transitions(lattice, matrix)
            waiting = 0
    return summed
