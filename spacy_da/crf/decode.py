"""From weights to scores, best paths and probabilities."""

from functools import cached_property

import numpy as np
from numpy import ndarray

from .arrays import (
    NO_VALUES,
    UNKNOWN,
    Dense,
    Inputs,
    Sparse,
    Weights,
    aligned_zeros,
    bounds,
    padded,
)
from .compile import inline, kernel, routine
from .dense import add_dense_scores, make_group
from .lattice import Lattice, backward, make_lattice, predict, set_transitions
from .rows import combine, row_max, select
from .simd import LANES, at_least, largest, load, lowest_bit, maximum, prefetch, shifted, store
from .spans import LEAST, Spans, list_spans

_FORBIDDEN = -1e30
# The score of the other labels where one is fixed. It lies far above _FORBIDDEN, so that the path
# obeys the allowed transitions even where the fixed labels do not.
_OVERRULED = -1e12
_CONTESTED = -1  # in place of the leading label, at a token where it has rivals


@kernel
def _add_sparse_scores(
    out: ndarray, sparse: Sparse, tokens: ndarray, weights: ndarray, ones: ndarray
) -> None:
    offsets, ids, values = sparse
    for n in range(len(tokens)):
        begin, end = offsets[tokens[n]], offsets[tokens[n] + 1]
        scales = values[begin:] if len(values) else ones
        combine(out, n, weights, ids[begin:], scales, end - begin)


@kernel
def _add_dense_scores(
    out: ndarray, places: ndarray, tokens: ndarray, dense: Dense, weights: ndarray, group: ndarray
) -> None:
    add_dense_scores(out, places, len(places), tokens, dense, weights, 0, group)


def add_scores(
    out: ndarray, inputs: Inputs, tokens: ndarray, sparse_weights: ndarray, dense_weights: ndarray
) -> None:
    """out[n] += the features of tokens[n] times the weights; all are (any, W) float32."""
    offsets = inputs.sparse.offsets
    ones = np.ones((offsets[tokens + 1] - offsets[tokens]).max(initial=0), np.float32)
    _add_sparse_scores(out, inputs.sparse, tokens, sparse_weights, ones)
    if inputs.dense.size:
        places, group = np.arange(len(tokens), dtype=np.int32), make_group(inputs.dense.size)
        _add_dense_scores(out, places, tokens, inputs.dense, dense_weights, group)


def emission_scores(weights: Weights, inputs: Inputs, tokens: ndarray | None = None) -> ndarray:
    """(tokens, W) float32. The inputs' feature ids must lie within the weights."""
    if inputs.dense.size != weights.n_dense:
        raise ValueError(f"the weights need {weights.n_dense} dense features")
    tokens = np.arange(inputs.starts[-1]) if tokens is None else tokens
    matrix = weights.matrix.astype(np.float32, copy=False)[weights.n_labels :]
    out = aligned_zeros(len(tokens), matrix.shape[1])
    add_scores(out, inputs, tokens, matrix[weights.n_dense :], matrix)
    return out


@inline
def _first_at_least(matrix: ndarray, row: int, limit: float, n_labels: int) -> int:
    for k in range(0, matrix.shape[1], LANES):
        bits = at_least(load(matrix, row, k), limit)
        if bits:
            return min(k + lowest_bit(bits), n_labels - 1)
    return 0


@routine
def _best_before(scores: ndarray, t: int, label: int, reverse: ndarray, spare: ndarray) -> int:
    """The first i that maximises scores[t, i] + reverse[label, i]."""
    for k in range(0, scores.shape[1], LANES):
        store(spare, 0, k, load(scores, t, k) + load(reverse, label, k))
    return _first_at_least(spare, 0, row_max(spare, 0), len(reverse) - 1)


@inline
def _best_of_three(scores: ndarray, t: int, label: int, reverse: ndarray, leader: int) -> int:
    """The same, where i can only be the leader, the label itself, or the one numbered before it."""
    best, top = leader, scores[t, leader] + reverse[label, leader]
    for i in range(max(label - 1, 0), label + 1):
        value = scores[t, i] + reverse[label, i]
        if value > top or (value == top and i < best):
            best, top = i, value
    return best


@inline
def _list_rivals(
    scores: ndarray, t: int, leader: int, slack: ndarray, spare: ndarray, ids: ndarray
) -> int:
    """List in `ids` the labels that trail the leader by no more than their slack."""
    lead, nearest = scores[t, leader], load(scores, t, 0) + load(slack, leader, 0)
    for k in range(LANES, scores.shape[1], LANES):
        nearest = maximum(nearest, load(scores, t, k) + load(slack, leader, k))
    if not at_least(nearest, lead):
        return 0
    for k in range(0, scores.shape[1], LANES):
        store(spare, 0, k, load(scores, t, k) - lead + load(slack, leader, k))
    return select(spare, 0, 0.0, len(ids), ids)


@kernel
def _viterbi(
    scores: ndarray,
    starts: ndarray,
    forward: ndarray,
    reverse: ndarray,
    slack: ndarray,
    near: ndarray,
    spare: ndarray,
    ids: ndarray,
    path: ndarray,
) -> None:
    """delta[t, j] = scores[t, j] + max_i delta[t - 1, i] + forward[i, j], in place of scores.

    The terms i = j and i = j - 1 are always taken, since they are the only ways into an I- label.
    Otherwise label i cannot matter if it trails the leader by more than slack[leader, i], the most
    that any next label could favour it. The leader seldom has such a rival, so a token costs
    about L operations and not L^2, and the result stays exact.
    """
    edge, width = len(ids), scores.shape[1]
    for s in range(len(starts) - 1):
        first, end = starts[s], starts[s + 1]
        if first == end:
            continue
        for k in range(0, width, LANES):
            store(scores, first, k, load(scores, first, k) + load(forward, edge, k))
        lead = row_max(scores, first)
        for t in range(first + 1, end):
            leader = _first_at_least(scores, t - 1, lead, edge)
            count = _list_rivals(scores, t - 1, leader, slack, spare, ids)
            path[t - 1] = _CONTESTED if count else leader  # a note for the way back
            before = load(scores, t - 1, 0) - lead
            top = before * 0.0 - np.inf  # a vector
            for k in range(0, width, LANES):
                prefetch(scores[t + 1], k)
                own = load(scores, t - 1, k) - lead
                best = maximum(load(near, 0, k) + own, load(near, 1, k) + shifted(before, own))
                best, before = maximum(best, load(forward, leader, k)), own
                for n in range(count):
                    best = maximum(best, load(forward, ids[n], k) + (scores[t - 1, ids[n]] - lead))
                best = load(scores, t, k) + best
                store(scores, t, k, best)
                top = maximum(top, best)
            lead = largest(top)
        label, path[end - 1] = edge, _CONTESTED
        for t in range(end - 1, first - 1, -1):
            if path[t] == _CONTESTED:
                label = path[t] = _best_before(scores, t, label, reverse, spare)
            else:
                label = path[t] = _best_of_three(scores, t, label, reverse, path[t])


@kernel
def _posterior(
    scores: ndarray,
    starts: ndarray,
    transitions: ndarray,
    path: ndarray,
    lattice: Lattice,
    links: ndarray,
    log_z: ndarray,
) -> None:
    """Replace scores by marginals. links[t] = P(path[t] | path[t - 1]), if there is a path."""
    shift = set_transitions(lattice, transitions)
    for s in range(len(starts) - 1):
        first, n = starts[s], starts[s + 1] - starts[s]
        if n == 0:
            continue
        log_z[s] = backward(lattice, scores[first:], n, 0.0) + shift * (n - 1)
        for t in range(n):
            predict(lattice, t, UNKNOWN)
            for k in range(0, scores.shape[1], LANES):
                store(lattice.known, t, k, load(lattice.predicted, t, k))
                store(scores, first + t, k, load(lattice.predicted, t, k))
            if len(path) and t > 0:
                i, j = path[first + t - 1], path[first + t]
                links[first + t] = lattice.forward[i, j] * lattice.ahead[t, j] * lattice.reach[t, i]


class Posterior:
    """Probabilities of tokens, and of stretches of one given path."""

    def __init__(self, marginals: ndarray, log_z: ndarray, path: ndarray, links: ndarray) -> None:
        self.marginals = marginals  # (N, L)
        self.log_z = log_z  # (S,)
        self._path, self._links = path, links

    def relabelled(self, path: ndarray, marginals: ndarray) -> "Posterior":
        """For a path that has other labels over the same stretches."""
        return Posterior(marginals, self.log_z, path, self._links)

    def of_spans(self, firsts: ndarray, ends: ndarray) -> ndarray:
        """The probability that tokens first:end all have the path's labels."""
        logs = np.concatenate([[0], np.cumsum(np.log(np.maximum(self._links, 1e-30)))])
        chain = np.exp(logs[ends] - logs[firsts + 1])
        return np.minimum(self.marginals[firsts, self._path[firsts]] * chain, 1)


class Decoder:
    """Finds best paths and probabilities from (N, W) float32 scores, given the transitions."""

    def __init__(self, transitions: ndarray, allowed: ndarray, temperature: float = 1.0) -> None:
        self._sharpness = np.float32(1 / temperature)  # of probabilities; the best path is the same
        n = self.n_labels = len(transitions)
        self.allowed = allowed
        self._transitions = aligned_zeros(n, padded(n))
        self._transitions[:, :n] = transitions

    @cached_property
    def _tables(self) -> tuple[ndarray, ndarray, ndarray, ndarray]:
        """Forward, reverse and slack, each (L + 1, W), in which row L is the sequence's edge.

        Then near, (2, W): the transitions into each label from itself and from the label before.
        """
        n = self.n_labels
        table = np.zeros((n + 1, n + 1), np.float32)
        table[:n, :n] = self._transitions[:, :n]
        table[~self.allowed] = _FORBIDDEN
        forward, reverse, slack = (aligned_zeros(n + 1, padded(n)) for _ in range(3))
        forward[:] = reverse[:] = 4 * _FORBIDDEN
        forward[:, :n], reverse[:, :n] = table[:, :n], table.T[:, :n]
        near = np.full((2, padded(n)), 4 * _FORBIDDEN, np.float32)
        near[0, :n], near[1, 1:n] = table.diagonal()[:n], table.diagonal(1)[: n - 1]
        far = np.where(self.allowed, table, -np.inf)[:n, :n]
        far[np.eye(n, dtype=bool) | np.eye(n, k=1, dtype=bool)] = -np.inf
        reached = np.flatnonzero(np.isfinite(far).any(axis=0))
        far = np.ascontiguousarray(far[:, reached].T)
        for leader in range(n):
            slack[leader, :n] = (far - table[leader, reached, None]).max(axis=0, initial=-np.inf)
        np.fill_diagonal(slack[:n, :n], -np.inf)  # the leader is not its own rival
        return forward, reverse, slack, near

    def _working_copy(
        self, scores: ndarray, starts: ndarray, fixed: ndarray | None, overwrite: bool = False
    ) -> ndarray:
        if scores.shape != (starts[-1], padded(self.n_labels)):
            raise ValueError("scores must hold one padded row per token")
        scores = scores.astype(np.float32, order="C", copy=not overwrite)
        if fixed is not None:
            tokens = np.flatnonzero(fixed >= 0)
            kept = scores[tokens, fixed[tokens]]
            scores[tokens] = _OVERRULED
            scores[tokens, fixed[tokens]] = kept
        return scores

    def viterbi(
        self,
        scores: ndarray,
        starts: ndarray,
        fixed: ndarray | None = None,
        overwrite: bool = False,
    ) -> ndarray:
        """The best allowed path that has the label fixed[t] wherever that is not UNKNOWN."""
        scores = self._working_copy(scores, starts, fixed, overwrite)
        path = np.empty(len(scores), np.int32)
        spare, ids = np.empty((1, scores.shape[1]), np.float32), np.empty(self.n_labels, np.int32)
        _viterbi(scores, starts, *self._tables, spare, ids, path)
        return path

    def posterior(
        self,
        scores: ndarray,
        starts: ndarray,
        fixed: ndarray | None = None,
        path: ndarray | None = None,
    ) -> Posterior:
        """Each label's probability at each token, given the `fixed` labels as in `viterbi`.

        With a `path`, the result also gives the probabilities of that path's spans.
        """
        scores = self._working_copy(scores, starts, fixed)
        path = np.empty(0, np.int32) if path is None else path
        links, log_z = np.ones(len(path)), np.zeros(len(starts) - 1)
        lattice = make_lattice(self.allowed, int(np.diff(starts).max(initial=1)), np.float32)
        scores *= self._sharpness
        transitions = self._transitions * self._sharpness
        _posterior(scores, starts, transitions, path, lattice, links, log_z)
        return Posterior(scores[:, : self.n_labels], log_z, path, links)

    def spans(self, scores: ndarray, starts: ndarray) -> Spans:
        """The likely spans of BIO labels. The scores are overwritten."""
        room = len(scores) * round(1 / LEAST)  # unused pages stay virtual
        out = Spans._make(np.empty(room, kind) for kind in (*[np.int32] * 3, np.float32))
        lattice = make_lattice(self.allowed, int(np.diff(starts).max(initial=1)), np.float32)
        scores = self._working_copy(scores, starts, None, overwrite=True)
        scores *= self._sharpness
        count = list_spans(scores, starts, self._transitions * self._sharpness, lattice, out)
        return Spans(*(column[:count] for column in out))


class SetDecoder(Decoder):
    """Each label is decided by itself. A path is then (N, L), with 1 for a yes and 0 for a no."""

    def viterbi(
        self,
        scores: ndarray,
        starts: ndarray,
        fixed: ndarray | None = None,
        overwrite: bool = False,
    ) -> ndarray:
        return (scores[:, : self.n_labels] > 0).astype(np.int32)

    def posterior(
        self,
        scores: ndarray,
        starts: ndarray,
        fixed: ndarray | None = None,
        path: ndarray | None = None,
    ) -> Posterior:
        marginals = np.exp(-np.logaddexp(0, -self._sharpness * scores[:, : self.n_labels]))
        return Posterior(marginals, NO_VALUES, NO_VALUES, NO_VALUES)


def chances_of(path: ndarray, marginals: ndarray) -> ndarray:
    """The probability of each label of a path, or of each yes and no."""
    if path.ndim == 2:
        return np.where(path, marginals, 1 - marginals)
    return marginals[np.arange(len(path)), path]


def scores_of(weights: Weights, inputs: Inputs, sequences: ndarray) -> tuple[ndarray, ndarray]:
    """The scores of some sequences, and where each starts among them."""
    scores = emission_scores(weights, inputs, inputs.tokens_of(sequences))
    return scores, bounds(inputs.starts[sequences + 1] - inputs.starts[sequences])
