"""The objective that every method minimises.

    sum_s weight_s sum_t weight_t loss_t(shared + specific[domain_s])
    + sum_rows penalty_row |shared_row - prior_row|^2 + sum_d mu_d |specific_d|^2
    + sum_rows l1_row (|shared_row - prior_row|_1 + sum_d |specific_d,row|_1)

Here s is a sequence, t a token and d a domain. loss_t is given in lattice.sequence_loss.
Where a token has a set of labels, it is the sum of a logistic loss for each label.
"""

from dataclasses import dataclass, field
from itertools import pairwise, starmap
from typing import Any

import numpy as np
from numpy import ndarray

from .arrays import (
    SOFT,
    UNKNOWN,
    Inputs,
    Weights,
    aligned_zeros,
    padded,
    require_finite,
)
from .dense import make_group
from .domains import add_specific_features, mark_features
from .lattice import make_lattice
from .sweep import Scratch, Targets, Update, sweep

FROZEN = 1e12  # a penalty that holds a row at its prior
_PORTION = 5e9  # multiplications, which take about half a second
_SPARSE_COST = 4  # of a sparse feature's row, against a dense one's


@dataclass(frozen=True, eq=False)
class Objective:
    """The data and the penalties of one fit. Shapes are named as in arrays.py."""

    inputs: Inputs
    n_features: int
    allowed: ndarray  # (L + 1, L + 1) bool, as in arrays.any_order
    codes: ndarray  # (N,) a label, UNKNOWN, ENTROPY or SOFT - r; for sets, (N, L) 1, 0 or UNKNOWN
    soft: ndarray | None = None  # (any, L); rows sum to 1
    token_weights: ndarray | float = 1.0  # (N,); a weight of 0 makes the label unknown
    sequence_weights: ndarray | float = 1.0  # (S,)
    domains: ndarray | None = None  # (S,); all 0 if not given
    penalty: float = 0.0  # on transitions, and on dense and sparse rows by default
    feature_penalties: ndarray | None = None  # (F,)
    specific: dict[int, float] = field(default_factory=dict)  # mu of domains with own weights
    prior: Weights | None = None
    margins: ndarray | float = 0.0  # (L,): how far each gold label must lead (softmax-margin)
    l1: ndarray | float = 0.0  # (L + D + F,); only AdaGrad can meet it
    dense_penalties: ndarray | None = None  # (D,)
    learnt: ndarray | None = None  # (L + D + F, L) bool: where false, the data moves no weight


@dataclass(frozen=True, eq=False)
class Fit:
    """What an optimiser returns: the shared weights, and what each domain adds to them."""

    shared: Weights
    specific: dict[int, tuple[ndarray, ndarray]]  # domain: feature ids, their (any, L) weights
    loss: float  # the objective's value; from AdaGrad, the data term during the last pass
    stopped: str  # why the optimiser ended, in words

    def for_domain(self, domain: int) -> Weights:
        """The shared weights plus the domain's own."""
        if domain not in self.specific:
            return self.shared
        weights = self.shared.copy()
        ids, rows = self.specific[domain]
        weights.sparse[ids] += rows
        return weights


def _per_item(name: str, values: Any, size: int) -> ndarray:
    """A checked float32 array, from one value for each item or one for them all."""
    if np.ndim(values) and np.shape(values) != (size,):
        raise ValueError(f"{name} must hold {size} values, not {np.shape(values)}")
    require_finite(name, values, non_negative=True)
    return np.array(np.broadcast_to(values, size), np.float32)


def _targets(objective: Objective) -> Targets:
    n_labels, starts = len(objective.allowed) - 1, objective.inputs.starts
    soft = np.zeros((0, n_labels)) if objective.soft is None else objective.soft
    require_finite("soft labels", soft, non_negative=True)
    if soft.shape[1:] != (n_labels,) or not np.allclose(soft.sum(axis=1), 1, atol=1e-3):
        raise ValueError(f"each soft label must hold {n_labels} probabilities that sum to 1")
    codes, are_sets = objective.codes, objective.codes.ndim == 2
    if are_sets:
        if codes.shape[1] != n_labels or ((codes < UNKNOWN) | (codes > 1)).any():
            raise ValueError("a set must hold a yes, a no or UNKNOWN for each label")
        soft, codes = codes, np.where((codes >= 0).any(1), SOFT - np.arange(len(codes)), UNKNOWN)
    if codes.shape != (starts[-1],) or ((codes >= n_labels) | (codes <= SOFT - len(soft))).any():
        raise ValueError("there must be one label per token, each within the label set")
    weights = _per_item("token weights", objective.token_weights, len(codes))
    codes = np.where(weights > 0, codes, UNKNOWN).astype(np.int32)
    margins = _per_item("margins", objective.margins, n_labels)
    free = np.all(objective.allowed[:, :-1] & objective.allowed[:-1, -1].all(), axis=0)
    return Targets(codes, np.ascontiguousarray(soft, np.float32), weights, margins, free, are_sets)


class Layout:
    """An objective, checked and laid out for the kernels.

    A domain's own weights become further sparse rows, which only its tokens point to.
    """

    def __init__(self, objective: Objective) -> None:
        inputs, n_sequences = objective.inputs, len(objective.inputs.starts) - 1
        inputs.check(objective.n_features)
        self.objective = objective
        self.targets = _targets(objective)
        domains = np.zeros(n_sequences, int) if objective.domains is None else objective.domains
        weights = _per_item("sequence weights", objective.sequence_weights, n_sequences)
        labelled = np.concatenate([[0], np.cumsum(self.targets.codes != UNKNOWN)])[inputs.starts]
        self.sequences = np.flatnonzero((weights > 0) & (np.diff(labelled) > 0))
        self.sequence_weights = weights[self.sequences]

        members = {d: self.sequences[domains[self.sequences] == d] for d in objective.specific}
        self.inputs, self.own = add_specific_features(inputs, objective.n_features, members)
        self.n_labels, self.n_dense = len(objective.allowed) - 1, inputs.dense.size
        self.n_shared = self.n_labels + self.n_dense
        dense, sparse = objective.dense_penalties, objective.feature_penalties
        parts = [
            (objective.penalty, self.n_labels),
            (objective.penalty if dense is None else dense, self.n_dense),
            (objective.penalty if sparse is None else sparse, objective.n_features),
            *((objective.specific[domain], len(ids)) for domain, ids in self.own.items()),
        ]
        self.penalties = np.concatenate([_per_item("penalties", *part) for part in parts])
        l1 = _per_item("l1", objective.l1, self.n_shared + objective.n_features)
        self.l1 = self._with_own_rows(l1)
        self.learnt = np.zeros((0, padded(self.n_labels)), np.float32)
        if objective.learnt is not None:
            if objective.learnt.shape != (len(l1), self.n_labels):
                raise ValueError("learnt must hold one value for each weight")
            self.learnt = aligned_zeros(len(self.l1), padded(self.n_labels))
            self.learnt[:, : self.n_labels] = self._with_own_rows(objective.learnt)
        seen = np.zeros(len(self.penalties), bool)
        seen[: self.n_shared] = True
        mark_features(self.inputs.starts, self.inputs.sparse, self.sequences, seen[self.n_shared :])
        self.rows = np.flatnonzero(seen)  # the others keep their starting values

    def portions(self, visits: ndarray) -> list[slice]:
        """Of the visits, each short enough that a signal or a deadline is noticed soon after it."""
        width, per_token = (
            padded(self.n_labels),
            len(self.inputs.sparse.ids) / max(1, self.inputs.starts[-1]),
        )
        cost = width * (width + self.n_dense + _SPARSE_COST * per_token)
        numbers = np.cumsum(self.inputs.lengths[visits]) * cost // _PORTION
        edges = np.flatnonzero(np.diff(numbers, prepend=-1, append=-1)).tolist()
        return list(starmap(slice, pairwise(edges)))

    def _with_own_rows(self, by_row: ndarray) -> ndarray:
        """A domain's own row takes the value of the shared row that it copies."""
        return np.concatenate([by_row, *(by_row[self.n_shared + ids] for ids in self.own.values())])

    def matrix(self, weights: Weights | None, dtype: Any) -> ndarray:
        """A new matrix with a row for every parameter."""
        shape = self.n_labels, self.n_dense, len(self.penalties) - self.n_shared
        if weights is None:
            return Weights.zeros(*shape, dtype).matrix
        if len(weights.sparse) > self.objective.n_features:
            raise ValueError("labels and features may be added to weights, but not removed")
        require_finite("weights", weights.matrix)
        return weights.grown(*shape, dtype).matrix

    def result(self, matrix: ndarray, loss: float, stopped: str) -> Fit:
        """Cut the fitted matrix into the shared weights and each domain's own."""
        end = self.n_shared + self.objective.n_features
        shared = Weights(matrix[:end], self.n_labels, self.n_dense)
        specific = {}
        for domain, ids in self.own.items():
            specific[domain] = ids, matrix[end : end + len(ids), : self.n_labels]
            end += len(ids)
        return Fit(shared, specific, loss, stopped)


class Worker:
    """One thread's working memory."""

    def __init__(self, layout: Layout, dtype: Any) -> None:
        self.layout = layout
        starts, width = layout.inputs.starts, padded(layout.n_labels)
        n = int(np.diff(starts)[layout.sequences].max(initial=1))
        entries = int(np.diff(layout.inputs.sparse.offsets[starts]).max(initial=0)) + 1
        self.lattice = make_lattice(layout.objective.allowed, n, dtype)
        self.scratch = Scratch(
            resting=np.zeros(starts[-1], bool),
            tokens=np.zeros(n, np.int64),
            codes=np.zeros(n, np.int32),
            scores=aligned_zeros(n, width, dtype),
            by_score=aligned_zeros(n, width, dtype),
            by_shared=aligned_zeros(layout.n_shared, width, dtype),
            ends=np.zeros(n + 1, np.int64),
            rows=np.zeros(entries, np.int32),
            values=np.zeros(entries, dtype),
            weights=np.zeros(n, dtype),
            awake=np.zeros(n, np.int32),
            group=make_group(layout.n_dense),
        )

    def sweep(
        self, visits: ndarray, weights: ndarray, seeds: ndarray, matrix: ndarray, update: Update
    ) -> float:
        """Visit some sequences, as sweep.sweep does, and return their summed loss."""
        data = self.layout.inputs, self.layout.targets
        return sweep(*data, visits, weights, seeds, matrix, update, self.lattice, self.scratch)
