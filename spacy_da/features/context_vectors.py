"""Word vectors from the words on either side: log counts, reduced by SVD."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy import ndarray

from ..crf.arrays import require_finite
from .attributes import Slice, hash_slices
from .index import KeyIndex
from .neighbours import Neighbours
from .views import State, WordVectorView

_MAX_WORDS = 200_000
_RARE = 10  # words seen less often than this stand in for words never seen
_SLICES = [Slice("lower"), Slice("brief"), Slice("lower", -3, 3), Slice("lower", -2, 2)]


def _keys(words: Sequence[str]) -> ndarray:
    """(5, words): the word; its shape with three last letters; with two; its shape; any word."""
    lower, shape, three, two = hash_slices(words, _SLICES).T
    mixed = [shape * np.uint64(n) + end * np.uint64(2) for n, end in ((3, three), (5, two))]
    return np.array([lower, *mixed, shape * np.uint64(7), np.ones_like(lower)])


class WordRows:
    """Finds a word's row in a table, or else the row of the rare words that look most like it."""

    def __init__(self, keys: ndarray, n_rows: int) -> None:
        self.index = KeyIndex(keys)
        if len(self.index) != n_rows or self.index.find(np.ones(1, np.uint64))[0] < 0:
            raise ValueError("a word table does not fit its keys")

    def __call__(self, words: Sequence[str]) -> ndarray:
        found = self.index.find(_keys(words))
        return found[(found >= 0).argmax(axis=0), np.arange(len(words))]


class ContextVectors(WordVectorView):
    kind = "context"

    def __init__(self, keys: ndarray, table: ndarray) -> None:
        self.rows, self.table = WordRows(keys, len(table)), table.astype(np.float16)
        _, self.width = table.shape
        require_finite("word vectors", table.astype(np.float32))

    def vectors(self, words: Sequence[str]) -> ndarray:
        return self.table[self.rows(words)].astype(np.float32)

    def state(self) -> State:
        return {}, {"keys": self.rows.index.keys, "table": self.table}

    @classmethod
    def from_state(cls, settings: dict[str, Any], arrays: dict[str, ndarray]) -> Self:
        return cls(arrays["keys"], arrays["table"])


def _grouping(groups: ndarray, weights: ndarray | float = 1.0) -> Any:
    """Sparse (groups, items): sums the items of each group."""
    from scipy.sparse import csr_array

    values = np.broadcast_to(np.float32(weights), len(groups))
    return csr_array((values, (groups, np.arange(len(groups)))))


def _unit_rows(matrix: Any) -> Any:
    norms = np.sqrt((matrix * matrix).sum(axis=1))
    return matrix * (1 / np.maximum(norms, 1e-6))[:, None]


def learn_context_vectors(
    neighbours: Neighbours, contexts: int, size: int, scale: float
) -> ContextVectors:
    """A neighbour outside the `contexts` commonest words counts by its shape and ending."""
    from scipy.sparse import hstack

    follows, words = neighbours.matrix(), neighbours.words
    keys, index = _keys(words), KeyIndex()
    lower = index.add(keys[0])
    counts = follows.sum(axis=0)
    totals = np.bincount(lower, counts)
    order = np.argsort(-totals, kind="stable")[:_MAX_WORDS]

    column = np.full(len(counts), -1)
    for level, room in ((0, contexts), (2, contexts // 4), (3, contexts // 20), (4, 1)):
        kinds = KeyIndex().add(keys[level])
        top = np.argsort(-np.bincount(kinds, counts * (column < 0)), kind="stable")[: max(room, 1)]
        numbers = np.full(kinds.max() + 1, -1)
        numbers[top] = column.max() + 1 + np.arange(len(top))
        column = np.where(column < 0, numbers[kinds], column)
    by_word, by_context = _grouping(lower)[order], _grouping(column).T
    sides = [(by_word @ side @ by_context).log1p() for side in (follows.T, follows)]
    profiles = hstack([_unit_rows(side) for side in sides], "csr")

    weighted = profiles * np.log1p(totals[order]).astype(np.float32)[:, None]
    axes = np.linalg.eigh((profiles.T @ weighted).toarray())[1][:, ::-1][:, :size]
    vectors = np.zeros((len(order), size), np.float32)
    vectors[:, : axes.shape[1]] = _unit_rows(profiles @ axes)

    rank = np.full(len(totals), -1)
    rank[order] = np.arange(len(order))
    kept = np.flatnonzero(rank[lower] >= 0)
    weights = np.where(totals[lower[kept]] < _RARE, 1, 1e-3)
    all_keys, tables = [index.keys[order]], [vectors]
    for level in range(1, len(keys)):
        kinds_index = KeyIndex()
        kinds = kinds_index.add(keys[level, kept])
        common = np.bincount(kinds) >= (3 if level < len(keys) - 1 else 0)
        all_keys.append(kinds_index.keys[common])
        tables.append(_unit_rows(_grouping(kinds, weights) @ vectors[rank[lower[kept]]])[common])
    # Each word's look-alikes count as one more occurrence of it.
    similar = _first_of_each(all_keys[1:], tables[1:])
    spellings = np.unique(lower, return_index=True)[1][order]
    guessed = similar.vectors([words[n] for n in spellings.tolist()])
    tables[0] = _unit_rows(totals[order, None].astype(np.float32) * vectors + guessed)
    return _first_of_each(all_keys, [scale * table for table in tables])


def _first_of_each(keys: list[ndarray], tables: list[ndarray]) -> ContextVectors:
    """Two levels can give one key: "??!" has the shape "?!" and also the ending "?!"."""
    joined = np.concatenate(keys)
    firsts = np.sort(np.unique(joined, return_index=True)[1])
    return ContextVectors(joined[firsts], np.concatenate(tables)[firsts])
