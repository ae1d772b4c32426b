"""The exact optimiser: L-BFGS on the objective's value and gradient, in float64."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy import ndarray

from .arrays import Weights
from .objective import Fit, Layout, Objective, Worker
from .sweep import Update

logger = logging.getLogger("spacy_da")


class Exact:
    """The objective as a function of the whole weight matrix."""

    def __init__(
        self, layout: Layout, threads: int = 1, pause: Callable[[], None] = lambda: None
    ) -> None:
        """`pause` is called between portions of the work."""
        if layout.l1.any():
            raise ValueError("an L1 penalty has no gradient at zero; use AdaGrad")
        self.layout, self._pause = layout, pause
        self.prior = layout.matrix(layout.objective.prior, np.float64)[layout.rows]
        self.workers = [Worker(layout, np.float64) for _ in range(threads)]

    def _share(self, n: int, matrix: ndarray, some: slice, gradients: list[ndarray]) -> float:
        """The loss of thread n's part of some sequences. Their gradient is added to its own."""
        layout, mine = self.layout, slice(some.start + n, some.stop, len(self.workers))
        visits, weights = layout.sequences[mine].copy(), layout.sequence_weights[mine].copy()
        history = np.zeros((0, 2), np.float32)
        learnt = layout.learnt.astype(np.float64)
        update = Update(gradients[n], history, learnt, 0.0, 0.0, 0.0, 0.0, recheck=1.0)
        return self.workers[n].sweep(visits, weights, np.zeros_like(visits), matrix, update)

    def __call__(self, matrix: ndarray) -> tuple[float, ndarray]:
        """The value, and the gradient of the rows `layout.rows`."""
        loss, gradients = 0.0, [np.zeros_like(matrix) for _ in self.workers]
        with ThreadPoolExecutor(len(self.workers)) as pool:
            for some in self.layout.portions(self.layout.sequences):
                work = partial(self._share, matrix=matrix, some=some, gradients=gradients)
                loss += sum(pool.map(work, range(len(self.workers))))
                self._pause()
        distance = matrix[self.layout.rows] - self.prior
        gradient = 2 * self.layout.penalties[self.layout.rows, None] * distance
        value = loss + float(np.vdot(gradient, distance)) / 2
        for part in gradients:
            gradient += part[self.layout.rows]
        return value, gradient


@dataclass(frozen=True)
class LBFGS:
    """The optimiser's settings, and its `fit`. It is slower than AdaGrad, but finds the optimum."""

    max_iterations: int = 200
    tolerance: float = 1e-6  # stop when an iteration improves the loss by a smaller share
    threads: int = 1

    def __post_init__(self) -> None:
        if min(self.max_iterations, self.threads) < 1:
            raise ValueError("max_iterations and threads must be at least 1")

    def fit(
        self,
        objective: Objective,
        start: Weights | None = None,
        progress: Callable[[float], None] | None = None,
    ) -> Fit:
        """Minimise from `start`, or else from the prior. `progress` gets the fraction done."""
        from scipy.optimize import minimize

        layout = Layout(objective)
        done = 0

        def report() -> None:
            if progress:
                progress(done / self.max_iterations)

        def count_iteration(_: ndarray) -> None:
            nonlocal done
            done += 1
            report()

        exact, rows, n_labels = Exact(layout, self.threads, report), layout.rows, layout.n_labels
        matrix = layout.matrix(start or objective.prior, np.float64)
        # Rows are searched in units of their penalty, or a very large one would stall the rest.
        unit = 1 / np.sqrt(1 + layout.penalties[rows, None].astype(np.float64))
        mean = exact.prior[:, :n_labels]

        def place(x: ndarray) -> None:
            matrix[rows, :n_labels] = mean + x.reshape(-1, n_labels) * unit

        def evaluate(x: ndarray) -> tuple[float, ndarray]:
            place(x)
            value, gradient = exact(matrix)
            return value, (gradient[:, :n_labels] * unit).ravel()

        found = minimize(
            evaluate,
            ((matrix[rows, :n_labels] - mean) / unit).ravel(),
            jac=True,
            method="L-BFGS-B",
            callback=count_iteration,
            options={"maxiter": self.max_iterations, "ftol": self.tolerance, "maxcor": 6},
        )
        place(found.x)
        stopped = f"converged after {found.nit} iterations"
        if not found.success:
            stopped = f"stopped after {found.nit} iterations, before converging: " + (
                "it reached max_iterations; raise that for an exact optimum"
                if found.status == 1
                else "no step along the search direction lowered the loss"
            )
            logger.warning("L-BFGS %s.", stopped)
        return layout.result(matrix, float(found.fun), stopped)
