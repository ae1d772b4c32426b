"""Counts of adjacent words, gathered in one pass over any amount of text."""

from typing import Any

import numpy as np
from numpy import ndarray

from .tokens import EDGE, Tokens

_MAX_PAIRS = 8_000_000  # past this, the rarest pairs and their words are forgotten


class Neighbours:
    def __init__(self) -> None:
        self._numbers = {"": EDGE}
        self._pairs, self._counts = [np.empty(0, np.int64)], [np.empty(0, np.float32)]

    def add(self, tokens: Tokens) -> None:
        numbers = self._number(tokens.words)[tokens.ids]
        closes = np.append(tokens.opens[1:], True)[: len(numbers)]
        left = np.where(tokens.opens, EDGE, np.roll(numbers, 1))
        pairs = np.concatenate([left << 32 | numbers, numbers[closes] << 32 | EDGE])
        self._append(*np.unique(pairs, return_counts=True))

    def update(self, other: "Neighbours") -> None:
        numbers, matrix = self._number(other.words), other.matrix().tocoo()
        self._append(numbers[matrix.row] << 32 | numbers[matrix.col], matrix.data)

    @property
    def words(self) -> list[str]:
        self._merge()
        return list(self._numbers)

    def matrix(self) -> Any:
        """Sparse (words, words): how often the column's word follows the row's."""
        from scipy.sparse import csr_array

        n = len(self.words)
        (pairs,), (counts,) = self._pairs, self._counts
        return csr_array((counts, (pairs >> 32, pairs & 0xFFFFFFFF)), shape=(n, n))

    def _number(self, words: list[str]) -> ndarray:
        numbers = self._numbers
        return np.array([numbers.setdefault(word, len(numbers)) for word in words], np.int64)

    def _append(self, pairs: ndarray, counts: ndarray) -> None:
        self._pairs.append(pairs)
        self._counts.append(counts.astype(np.float32))
        if sum(map(len, self._pairs[1:])) > max(1_000_000, len(self._pairs[0])):
            self._merge()

    def _merge(self) -> None:
        if len(self._pairs) == 1:
            return
        pairs, inverse = np.unique(np.concatenate(self._pairs), return_inverse=True)
        counts = np.bincount(inverse, np.concatenate(self._counts)).astype(np.float32)
        if len(pairs) > _MAX_PAIRS:
            kept = np.argsort(-counts, kind="stable")[: _MAX_PAIRS // 2]
            counts, sides = counts[kept], [pairs[kept] >> 32, pairs[kept] & 0xFFFFFFFF]
            used, words = np.unique(np.concatenate([[EDGE], *sides])), list(self._numbers)
            self._numbers = {words[old]: new for new, old in enumerate(used.tolist())}
            pairs = np.searchsorted(used, sides[0]) << 32 | np.searchsorted(used, sides[1])
        self._pairs, self._counts = [pairs], [counts]
