"""Operations on rows of label scores, padded as in arrays.py. The kernels are built from them."""

from typing import Any

from numpy import ndarray

from .compile import inline
from .simd import (
    LANES,
    at_least,
    largest,
    load,
    loader,
    lowest_bit,
    maximum,
    prefetch_rows,
    store,
    total,
)

TINY = 1e-35


def _combiner(lanes: int) -> Any:
    wide = loader(lanes)

    @inline
    def combine_columns(
        out: ndarray, row: int, k: int, matrix: ndarray, ids: ndarray, scales: ndarray, count: int
    ) -> int:
        while k + lanes <= out.shape[1]:
            running = wide(out, row, k)
            for n in range(count):
                running = running + wide(matrix, ids[n], k) * scales[n]
            store(out, row, k, running)
            k += lanes
        return k

    return combine_columns


# The wider the strip, the more independent sums stay in registers.
_combine_48, _combine_32, _combine_16, _combine_8 = map(_combiner, (48, 32, 16, LANES))


@inline
def combine(
    out: ndarray, row: int, matrix: ndarray, ids: ndarray, scales: ndarray, count: int
) -> None:
    """out[row] += sum over n < count of scales[n] * matrix[ids[n]]"""
    k = _combine_48(out, row, 0, matrix, ids, scales, count)
    k = _combine_32(out, row, k, matrix, ids, scales, count)
    k = _combine_16(out, row, k, matrix, ids, scales, count)
    _combine_8(out, row, k, matrix, ids, scales, count)


@inline
def add_row(out: ndarray, row: int, scale: float, source: ndarray, source_row: int) -> None:
    for k in range(0, out.shape[1], LANES):
        store(out, row, k, load(out, row, k) + load(source, source_row, k) * scale)


@inline
def prefetch_row(matrix: ndarray, row: int) -> None:
    prefetch_rows(matrix, row, row + 1)


@inline
def clear_row(out: ndarray, row: int) -> None:
    for k in range(0, out.shape[1], LANES):
        store(out, row, k, 0.0)


@inline
def row_max(matrix: ndarray, row: int) -> float:
    running = load(matrix, row, 0)
    for k in range(LANES, matrix.shape[1], LANES):
        running = maximum(running, load(matrix, row, k))
    return largest(running)


@inline
def row_dot(left: ndarray, left_row: int, right: ndarray, right_row: int) -> float:
    running = load(left, left_row, 0) * load(right, right_row, 0)
    for k in range(LANES, left.shape[1], LANES):
        running = running + load(left, left_row, k) * load(right, right_row, k)
    return total(running)


@inline
def select(matrix: ndarray, row: int, limit: float, n_labels: int, ids: ndarray) -> int:
    """List the labels whose value is at least `limit` in `ids`, and return their number."""
    count = 0
    for base in range(0, n_labels, 56):
        bits = 0
        for k in range(base, min(base + 56, n_labels), LANES):
            bits |= at_least(load(matrix, row, k), limit) << (k - base)
        bits &= (1 << min(56, n_labels - base)) - 1
        while bits:
            ids[count] = base + lowest_bit(bits)
            count += 1
            bits &= bits - 1
    return count
