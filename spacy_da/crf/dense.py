"""Products with dense features.

Hundreds of dense rows do not fit the processor's fastest cache. So tokens are taken four at a
time, and each row is read once for all four.
"""

from typing import Any

import numpy as np
from numpy import ndarray

from .arrays import Dense
from .compile import inline, routine
from .simd import LANES, load, loader, store

_GROUP = 4


def make_group(n_dense: int) -> ndarray:
    """Working memory for the dense features of one group of tokens."""
    return np.zeros((_GROUP, n_dense), np.float32)


@routine
def _gather(dense: Dense, token: int, group: ndarray, member: int) -> None:
    table, rows = dense
    width = table.shape[1]
    whole = width - width % LANES
    for slot in range(rows.shape[1]):
        row, first = rows[token, slot], slot * width
        for d in range(0, whole, LANES):
            store(group, member, first + d, load(table, row, d))
        for d in range(whole, width):
            group[member, first + d] = table[row, d]


def _scorer(lanes: int) -> Any:
    wide = loader(lanes)

    @inline
    def score_columns(
        scores: ndarray, at: tuple[int, ...], k: int, group: ndarray, matrix: ndarray, first: int
    ) -> int:
        while k + lanes <= scores.shape[1]:
            a, b = wide(scores, at[0], k), wide(scores, at[1], k)
            c, d = wide(scores, at[2], k), wide(scores, at[3], k)
            for n in range(group.shape[1]):
                row = wide(matrix, first + n, k)
                a, b = a + row * group[0, n], b + row * group[1, n]
                c, d = c + row * group[2, n], d + row * group[3, n]
            # A short group repeats its last token. Its true sum is the first, so is written last.
            store(scores, at[3], k, d)
            store(scores, at[2], k, c)
            store(scores, at[1], k, b)
            store(scores, at[0], k, a)
            k += lanes
        return k

    return score_columns


def _summer(lanes: int) -> Any:
    wide = loader(lanes)

    @inline
    def sum_columns(
        by_score: ndarray, at: tuple[int, ...], k: int, group: ndarray, out: ndarray, first: int
    ) -> int:
        while k + lanes <= out.shape[1]:
            a, b = wide(by_score, at[0], k), wide(by_score, at[1], k)
            c, d = wide(by_score, at[2], k), wide(by_score, at[3], k)
            for n in range(group.shape[1]):
                row = wide(out, first + n, k) + a * group[0, n] + b * group[1, n]
                store(out, first + n, k, row + c * group[2, n] + d * group[3, n])
            k += lanes
        return k

    return sum_columns


_score_32, _score_16, _score_8 = _scorer(32), _scorer(16), _scorer(LANES)
_sum_32, _sum_16, _sum_8 = _summer(32), _summer(16), _summer(LANES)


@routine
def _fill(
    group: ndarray, dense: Dense, tokens: ndarray, places: ndarray, begin: int, count: int
) -> tuple[int, ...]:
    """Gather the group that starts at places[begin], and return its places.

    Where fewer than four are left, the last place is repeated with features of zero.
    """
    last = count - 1
    for member in range(_GROUP):
        if begin + member <= last:
            _gather(dense, tokens[places[begin + member]], group, member)
        else:
            for d in range(group.shape[1]):
                group[member, d] = 0
    second, third, fourth = min(begin + 1, last), min(begin + 2, last), min(begin + 3, last)
    return places[begin], places[second], places[third], places[fourth]


@routine
def add_dense_scores(
    scores: ndarray,
    places: ndarray,
    count: int,
    tokens: ndarray,
    dense: Dense,
    matrix: ndarray,
    first: int,
    group: ndarray,
) -> None:
    """scores[t] += (the dense features of tokens[t]) @ matrix[first:], for t in places[:count]"""
    for begin in range(0, count, _GROUP):
        at = _fill(group, dense, tokens, places, begin, count)
        k = _score_32(scores, at, 0, group, matrix, first)
        k = _score_16(scores, at, k, group, matrix, first)
        _score_8(scores, at, k, group, matrix, first)


@routine
def add_dense_gradient(
    by_score: ndarray,
    places: ndarray,
    count: int,
    tokens: ndarray,
    dense: Dense,
    out: ndarray,
    first: int,
    group: ndarray,
) -> None:
    """out[first:] += outer(the dense features of tokens[t], by_score[t]), for t as above"""
    for begin in range(0, count, _GROUP):
        at = _fill(group, dense, tokens, places, begin, count)
        k = _sum_32(by_score, at, 0, group, out, first)
        k = _sum_16(by_score, at, k, group, out, first)
        _sum_8(by_score, at, k, group, out, first)
