"""How often features and classes occur together, and what follows from that."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy import ndarray
from scipy.sparse import csr_array
from scipy.special import chdtrc, xlogy


def _xlogx(x: Any) -> Any:
    return xlogy(x, x)


def _row_sums(table: Any, values: ndarray) -> ndarray:
    """Of values that stand in the places of the table's entries."""
    return csr_array((values, table.indices, table.indptr), table.shape).sum(axis=1)


@dataclass(frozen=True, eq=False)
class Counts:
    """Of F binary features and C classes, over one domain's labelled instances."""

    joint: Any  # (F, C) sparse
    by_class: ndarray  # (C,)

    @classmethod
    def of(cls, features: Any, classes: ndarray, n_classes: int) -> "Counts":
        n = len(classes)
        members = csr_array((np.ones(n), classes, np.arange(n + 1)), (n, n_classes))
        return cls((features.T @ members).tocsr(), members.sum(axis=0))

    @cached_property
    def by_feature(self) -> ndarray:
        return self.joint.sum(axis=1)

    @property
    def size(self) -> float:
        return max(self.by_class.sum(), 1)

    @cached_property
    def information_gain(self) -> ndarray:
        """H(Y) - H(Y | f) in nats, summed over the table's non-zero entries alone."""
        both, totals = self.joint.data, self.by_class[self.joint.indices]
        cells = _row_sums(self.joint, _xlogx(both) + _xlogx(totals - both) - _xlogx(totals))
        margins = _xlogx(self.by_feature) + _xlogx(self.size - self.by_feature)
        return np.maximum(cells + _xlogx(self.size) - margins, 0) / self.size

    @cached_property
    def information(self) -> ndarray:
        """The gain as a share of H(Y), so that domains with other class shares compare."""
        shares = self.by_class / self.size
        return self.information_gain / max(-_xlogx(shares).sum(), 1e-9)

    @property
    def chance_of_no_information(self) -> ndarray:
        """The p-value of a G-test that the class is independent of the feature."""
        freedom = max(np.count_nonzero(self.by_class) - 1, 1)
        return chdtrc(freedom, 2 * self.size * self.information_gain)

    def favourite(self, feature: int) -> int:
        """The class that the feature speaks for most."""
        row, expected = self.joint[[feature]].toarray()[0], self.by_class / self.size
        return int((row - row.sum() * expected).argmax())


def chance_of_same_classes(ours: Counts, theirs: Counts) -> ndarray:
    """(F,) p-values of G-tests that P(Y | f) is the same in both domains."""

    def log_likelihood(table: Any) -> ndarray:
        return _row_sums(table, _xlogx(table.data)) - _xlogx(table.sum(axis=1))

    pooled = ours.joint + theirs.joint
    gap = log_likelihood(ours.joint) + log_likelihood(theirs.joint) - log_likelihood(pooled)
    return chdtrc(np.maximum(np.diff(pooled.indptr) - 1, 1), 2 * np.maximum(gap, 0))
