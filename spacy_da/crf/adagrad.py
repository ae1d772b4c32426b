"""The default optimiser: AdaGrad with one step size per row of weights.

The penalty is met as in FTRL-proximal (McMahan 2011): each pass adds it to the step's
denominator and pulls the rows towards the prior once. So a penalty of any size is stable, and
a token with no gradient costs nothing.
"""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy import ndarray

from .arrays import Weights, aligned_zeros
from .compile import inline, kernel
from .objective import Fit, Layout, Objective, Worker
from .rows import prefetch_row
from .simd import LANES, load, maximum, store
from .sweep import Update

_RUN = 32  # so many neighbouring sequences go to one thread, since they share rare words
_ROWS_AHEAD = 16  # rows are requested from memory this far ahead of their use
_SEQUENCES_PER_THREAD = 1000  # with fewer, merging the threads' weights costs more than it saves


@inline
def _prior_of(prior: ndarray, row: int, k: int) -> Any:
    """The prior's weights from column k on. They are zero in the rows beyond its last."""
    return load(prior, min(row, len(prior) - 1), k) * (1.0 if row < len(prior) else 0.0)


@kernel
def _meet_penalty(update: Update, rows: ndarray, penalties: ndarray, prior: ndarray) -> None:
    """Apply one pass's worth of the L2 penalty: shrink each row towards its prior."""
    matrix, history = update.into, update.history
    for n, row in enumerate(rows):
        soon = rows[min(n + _ROWS_AHEAD, len(rows) - 1)]
        prefetch_row(matrix, soon)
        prefetch_row(prior, min(soon, len(prior) - 1))
        stiffness = math.sqrt(history[row, 0]) / update.rate + history[row, 1]
        history[row, 1] += 2 * penalties[row]
        keep = stiffness / (stiffness + 2 * penalties[row])
        for k in range(0, matrix.shape[1], LANES):
            now, centre = load(matrix, row, k), _prior_of(prior, row, k)
            store(matrix, row, k, now * keep + centre * (1 - keep))


@kernel
def _meet_l1(
    matrix: ndarray, history: ndarray, rate: float, rows: ndarray, l1: ndarray, prior: ndarray
) -> None:
    """Apply the L1 penalty: move each weight a fixed way towards its prior, and no further.

    This comes last in a pass, so that the weights that reach the prior stay exactly there.
    """
    for row in rows:
        pull = l1[row] / (math.sqrt(history[row, 0]) / rate + history[row, 1])
        for k in range(0, matrix.shape[1], LANES):
            now, centre = load(matrix, row, k), _prior_of(prior, row, k)
            gap = maximum(now - centre - pull, 0.0) - maximum(centre - now - pull, 0.0)
            store(matrix, row, k, centre + gap)


@kernel
def _merge(matrices: ndarray, histories: ndarray, before: ndarray, rows: ndarray) -> None:
    """Give every thread the mean of each row, weighted by how much gradient each one saw."""
    for row in rows:
        seen = 0.0
        for n in range(len(matrices)):
            seen += histories[n, row, 0] - before[row]
        if seen <= 0:
            continue
        for k in range(0, matrices.shape[2], LANES):
            mean = load(matrices[0], row, k) * ((histories[0, row, 0] - before[row]) / seen)
            for n in range(1, len(matrices)):
                mean = mean + load(matrices[n], row, k) * (
                    (histories[n, row, 0] - before[row]) / seen
                )
            for n in range(len(matrices)):
                store(matrices[n], row, k, mean)
        for n in range(len(matrices)):
            histories[n, row, 0] = before[row] + seen


def _visits(layout: Layout) -> tuple[ndarray, ndarray]:
    """The sequences to visit in each pass, and the weight of each visit.

    A heavy sequence is visited several times, since AdaGrad would shrink one large step.
    """
    weights = layout.sequence_weights
    repeats = np.ceil(weights / max(1.0, weights.sum() / max(1, 3 * len(weights))) - 1e-3)
    repeats = np.maximum(repeats, 1).astype(np.int64)
    shares = (weights / repeats).astype(np.float32)
    return np.repeat(layout.sequences, repeats), np.repeat(shares, repeats)


@dataclass(frozen=True)
class AdaGrad:
    """The optimiser's settings, and its `fit`.

    The result depends on `seed` and `threads`, but not on the machine's cores or on timing.
    Fits share no state and their kernels release the GIL, so several may run side by side.
    """

    epochs: int = 5
    min_visits: int = 0  # small data gets further passes, up to max_epochs, to reach this
    max_epochs: int = 20
    rate: float = 0.3
    damping: float = 1.0  # what the sum of squared gradients starts at
    decay: float = 0.3  # the rate in the last pass, as a share of the first
    dropout: float = 0.0  # the share of sparse features dropped from each token at each visit
    negligible: float = 0.01  # gradients with a smaller norm are skipped
    recheck: float = 1.0  # the share of visits that also score the tokens skipped before
    seed: int = 0
    threads: int = 1

    def __post_init__(self) -> None:
        if min(self.epochs, self.threads, self.rate, self.damping, self.decay) <= 0:
            raise ValueError("epochs, threads, rate, damping and decay must be above 0")
        if not 0 <= self.dropout < 1:
            raise ValueError(f"dropout must be at least 0 and below 1, not {self.dropout}")

    def fit(
        self,
        objective: Objective,
        start: Weights | None = None,
        progress: Callable[[float], None] | None = None,
    ) -> Fit:
        """Minimise from `start`, or else from the prior. `progress` gets the fraction done."""
        layout = Layout(objective)
        visits, weights = _visits(layout)
        wanted = math.ceil(self.min_visits / max(1, len(visits)))
        epochs = max(self.epochs, min(self.max_epochs, wanted))
        threads = max(1, min(self.threads, len(visits) // _SEQUENCES_PER_THREAD))
        matrices = _replicas(layout, start or objective.prior, threads)
        histories = np.zeros((*matrices.shape[:2], 2), np.float32)
        histories[:, :, 0] = self.damping
        prior, has_l1 = _prior(layout), layout.l1.any()
        workers = [Worker(layout, np.float32) for _ in range(threads)]
        row_shares = np.array_split(layout.rows, threads)
        cutoff = self.negligible * 1e-3
        random = np.random.default_rng(self.seed)
        owners = np.arange(len(visits)) // _RUN % threads

        def run(n: int, rate: float, order: ndarray, seeds: ndarray, is_first: bool) -> float:
            settings = (
                rate,
                float(self.dropout),
                cutoff,
                float(self.negligible),
                float(self.recheck),
            )
            update = Update(matrices[n], histories[n], layout.learnt, *settings)
            if is_first:
                _meet_penalty(update, layout.rows, layout.penalties, prior)
            mine = order[owners[order] == n]
            return workers[n].sweep(visits[mine], weights[mine], seeds[mine], matrices[n], update)

        def merge(rows: ndarray, before: ndarray) -> None:
            _merge(matrices, histories, before, rows)

        with ThreadPoolExecutor(threads) as pool:
            each: Callable[..., Any] = pool.map if threads > 1 else map
            for epoch in range(epochs):
                rate = self.rate * (1 - (1 - self.decay) * epoch / max(1, epochs - 1))
                order = random.permutation(len(visits))
                seeds = random.integers(2**62, size=len(visits))
                before = histories[0, :, 0].copy() if threads > 1 else None
                loss = 0.0
                for some in layout.portions(visits[order]) or [slice(0, 0)]:
                    work = partial(
                        run, rate=rate, order=order[some], seeds=seeds, is_first=not some.start
                    )
                    loss += sum(each(work, range(threads)))
                    if progress:
                        progress((epoch + some.stop / max(1, len(order))) / epochs)
                if not math.isfinite(loss):
                    raise FloatingPointError(
                        f"AdaGrad stopped in pass {epoch + 1}: the loss overflowed. "
                        "Lower the rate, or scale the features and weights down."
                    )
                if threads > 1:
                    list(pool.map(merge, row_shares, [before] * threads))
                if has_l1:
                    for matrix, history in zip(matrices, histories, strict=True):
                        _meet_l1(matrix, history, rate, layout.rows, layout.l1, prior)
        return layout.result(matrices[0], loss, f"made all {epochs} passes")


def _replicas(layout: Layout, start: Weights | None, threads: int) -> ndarray:
    """(threads, rows, W): each thread steps its own copy, so that no result depends on timing."""
    first = layout.matrix(start, np.float32)
    if threads == 1:
        return first[None]
    copies = aligned_zeros(threads * len(first), first.shape[1]).reshape(threads, *first.shape)
    if start is not None:
        copies[:] = first
    return copies


def _prior(layout: Layout) -> ndarray:
    """The prior's matrix. It is copied only if labels or dense features were added since."""
    prior = layout.objective.prior or Weights.zeros(layout.n_labels, 0, 0)
    shape = layout.n_labels, layout.n_dense, len(prior.sparse)
    fits = prior.shape == shape and prior.matrix.dtype == np.float32
    return np.ascontiguousarray(prior.matrix) if fits else prior.grown(*shape).matrix
