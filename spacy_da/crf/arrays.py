"""The arrays that the engine takes and returns.

S sequences hold N tokens. There are L labels, F sparse features and D dense ones. Rows over
labels are padded to a width W, a multiple of the vector length.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from .simd import LANES

# A token's code is its label, or one of these. The soft label in row r has the code SOFT - r.
UNKNOWN = -1  # the label is marginalised out, and the token adds no loss
ENTROPY = -2  # likewise, but the entropy of the token's prediction is its loss
SOFT = -3

NO_VALUES = np.empty(0, np.float32)


def padded(n_labels: int) -> int:
    """W: the number of labels, rounded up to a multiple of the vector length."""
    return -(-n_labels // LANES) * LANES


def _aligned(allocate: Any, rows: int, width: int, dtype: Any) -> ndarray:
    size = rows * width * np.dtype(dtype).itemsize
    memory = allocate(size + 64, np.uint8)
    skip = -memory.__array_interface__["data"][0] % 64
    return memory[skip : skip + size].view(dtype).reshape(rows, width)


def aligned_zeros(rows: int, width: int, dtype: Any = np.float32) -> ndarray:
    """Zeros that start on a cache line, so that no vector straddles two."""
    return _aligned(np.zeros, rows, width, dtype)


def aligned_empty(rows: int, width: int) -> ndarray:
    """The same in float32, for a kernel that writes every value."""
    return _aligned(np.empty, rows, width, np.float32)


def bounds(lengths: Any) -> ndarray:
    """The cumulative sum from 0: run n of these lengths spans result[n]:result[n + 1]."""
    result = np.zeros(len(lengths) + 1, np.int64)
    if len(lengths):
        np.add.accumulate(lengths, dtype=np.int64, out=result[1:])
    return result


def ranges(starts: ndarray, lengths: ndarray) -> ndarray:
    """The numbers from each start on, as many as its length, joined into one array."""
    ends = bounds(lengths)
    return np.repeat(starts - ends[:-1], lengths) + np.arange(ends[-1])


def require_finite(name: str, values: Any, *, non_negative: bool = False) -> None:
    if np.size(values) == 0:
        return
    low, high = np.min(values), np.max(values)
    if not (np.isfinite(low) and np.isfinite(high)):
        raise ValueError(f"{name} must be finite, but NaN or infinity was given")
    if non_negative and low < 0:
        raise ValueError(f"{name} must not be negative, but {low} was given")


class Sparse(NamedTuple):
    """Token t has the features ids[offsets[t]:offsets[t + 1]]."""

    offsets: ndarray  # (N + 1,) int64
    ids: ndarray  # int32
    values: ndarray = NO_VALUES  # float32, one per id; empty when all are 1

    def matrix(self, n_features: int) -> Any:
        from scipy.sparse import csr_array

        values = self.values if len(self.values) else np.ones(len(self.ids), np.float32)
        offsets = self.offsets.astype(np.int32) if len(self.ids) < 2**31 else self.offsets
        return csr_array((values, self.ids, offsets), shape=(len(offsets) - 1, n_features))

    @classmethod
    def from_matrix(cls, matrix: Any) -> "Sparse":
        return cls(
            matrix.indptr.astype(np.int64),
            matrix.indices.astype(np.int32, copy=False),
            matrix.data.astype(np.float32, copy=False),
        )


class Dense(NamedTuple):
    """Token t has the dense features table[rows[t]].ravel(), so tokens can share vectors."""

    table: ndarray  # (any, D / K) float32
    rows: ndarray  # (N, K) int32

    @property
    def size(self) -> int:
        return self.table.shape[1] * self.rows.shape[1]

    @classmethod
    def of(cls, vectors: ndarray) -> "Dense":
        rows = np.arange(len(vectors), dtype=np.int32)[:, None]
        return cls(np.ascontiguousarray(vectors, np.float32), rows)

    @classmethod
    def join(cls, blocks: list["Dense"]) -> "Dense":
        """Concatenate the blocks' features. Their tables are cut into strips of one width."""
        blocks = [block for block in blocks if block.size]
        if len(blocks) < 2:
            return blocks[0] if blocks else NO_DENSE
        width = math.gcd(*(block.table.shape[1] for block in blocks))
        tables = [block.table.reshape(-1, width) for block in blocks]
        rows = []
        for block, first in zip(blocks, bounds([len(t) for t in tables]), strict=False):
            strips = block.table.shape[1] // width
            cut = first + block.rows[:, :, None] * strips + np.arange(strips)
            rows.append(cut.reshape(len(cut), block.size // width).astype(np.int32))
        return cls(np.concatenate(tables), np.hstack(rows))


NO_DENSE = Dense(np.empty((0, 0), np.float32), np.empty((0, 0), np.int32))


class Inputs(NamedTuple):
    """Sequence s holds the tokens starts[s]:starts[s + 1]."""

    starts: ndarray  # (S + 1,) int64
    sparse: Sparse
    dense: Dense = NO_DENSE

    @property
    def lengths(self) -> ndarray:
        return np.diff(self.starts)

    def tokens_of(self, sequences: ndarray) -> ndarray:
        firsts = self.starts[sequences]
        return ranges(firsts, self.starts[sequences + 1] - firsts)

    def between(self, first: int, end: int) -> "Inputs":
        """The sequences first:end, without a copy of their features."""
        starts, (offsets, ids, values) = self.starts[first : end + 1], self.sparse
        offsets = offsets[starts[0] : starts[-1] + 1]
        entries = slice(offsets[0], offsets[-1])
        sparse = Sparse(offsets - offsets[0], ids[entries], values[entries])
        dense = self.dense._replace(rows=self.dense.rows[starts[0] : starts[-1]])
        return Inputs(starts - starts[0], sparse, dense)

    @classmethod
    def stack(cls, parts: Sequence["Inputs"]) -> "Inputs":
        """The sequences of all the parts, which must come from one featurizer."""
        offsets, ids, values = zip(*(part.sparse for part in parts), strict=True)
        tables, rows = zip(*(part.dense for part in parts), strict=True)
        firsts = bounds([len(table) for table in tables]).astype(np.int32)
        moved = [some + first for some, first in zip(rows, firsts, strict=False)]
        offsets = bounds(np.concatenate([np.diff(some) for some in offsets]))
        return cls(
            bounds(np.concatenate([part.lengths for part in parts])),
            Sparse(offsets, np.concatenate(ids), np.concatenate(values)),
            Dense(np.concatenate(tables), np.concatenate(moved)),
        )

    def check(self, n_features: int) -> None:
        """Kernels check no index, so everything that they will follow is checked here."""
        (offsets, ids, values), (table, rows) = self.sparse, self.dense
        for name, edges, end in [
            ("sequence starts", self.starts, len(offsets) - 1),
            ("feature offsets", offsets, len(ids)),
        ]:
            if len(edges) == 0 or edges[0] or edges[-1] != end or (np.diff(edges) < 0).any():
                raise ValueError(f"{name} must rise from 0 to {end}")
        for name, index, end in [("feature ids", ids, n_features), ("rows", rows, len(table))]:
            if index.size and not 0 <= index.min() <= index.max() < end:
                raise ValueError(f"{name} must lie in 0 to {end - 1}")
        if len(values) not in (0, len(ids)) or (rows.shape[1] and len(rows) != len(offsets) - 1):
            raise ValueError("feature values and dense rows must match the features and tokens")
        require_finite("feature values", values)
        require_finite("dense features", table)


@dataclass(frozen=True, eq=False)
class Weights:
    """One matrix: L rows of transitions, then D dense rows, then F sparse rows."""

    matrix: ndarray  # (L + D + F, W); the padding is zero
    n_labels: int
    n_dense: int = 0

    @classmethod
    def zeros(
        cls, n_labels: int, n_dense: int, n_features: int, dtype: Any = np.float32
    ) -> "Weights":
        matrix = aligned_zeros(n_labels + n_dense + n_features, padded(n_labels), dtype)
        return cls(matrix, n_labels, n_dense)

    @classmethod
    def mix(cls, models: Sequence["Weights"], shares: Iterable[float]) -> "Weights":
        """The weighted sum. A model has zeros for any labels and features that it lacks."""
        shape = np.max([model.shape for model in models], axis=0).tolist()
        result = cls.zeros(*shape)
        for model, share in zip(models, shares, strict=True):
            grown = model if list(model.shape) == shape else model.grown(*shape)
            result.matrix[:] += np.float32(share) * grown.matrix
        return result

    @classmethod
    def side_by_side(cls, heads: Sequence["Weights"]) -> "Weights":
        """Chains over the same features, each in columns of its own, so one sum scores them all."""
        n = heads[0].n_labels
        result = cls.zeros(n * len(heads), *heads[0].shape[1:])
        for number, head in enumerate(heads):
            own = slice(n * number, n * (number + 1))
            result.transitions[own, own] = head.transitions
            result.dense[:, own], result.sparse[:, own] = head.dense, head.sparse
        return result

    @property
    def transitions(self) -> ndarray:
        return self.matrix[: self.n_labels, : self.n_labels]

    @property
    def dense(self) -> ndarray:
        return self.matrix[self.n_labels : self.n_labels + self.n_dense, : self.n_labels]

    @property
    def sparse(self) -> ndarray:
        return self.matrix[self.n_labels + self.n_dense :, : self.n_labels]

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.n_labels, self.n_dense, len(self.sparse)

    def grown(
        self, n_labels: int, n_dense: int, n_features: int, dtype: Any = np.float32
    ) -> "Weights":
        """A copy with zeros for the labels and features that were added after the old ones."""
        old_labels, old_dense, old_features = self.shape
        if n_labels < old_labels or n_dense < old_dense or n_features < old_features:
            raise ValueError("labels and features may be added to weights, but not removed")
        result = Weights.zeros(n_labels, n_dense, n_features, dtype)
        result.transitions[:old_labels, :old_labels] = self.transitions
        result.dense[:old_dense, :old_labels] = self.dense
        old_rows = self.matrix[old_labels + old_dense :]  # with the padding, they copy as one block
        result.matrix[n_labels + n_dense :][:old_features, : old_rows.shape[1]] = old_rows
        return result

    def copy(self) -> "Weights":
        return self.grown(*self.shape, self.matrix.dtype)


def any_order(n_labels: int) -> ndarray:
    """allowed[i, j] says whether label j may follow i. Index L is the sequence's edge."""
    return np.ones((n_labels + 1, n_labels + 1), bool)
