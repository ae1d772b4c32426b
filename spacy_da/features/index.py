"""Numbering 64-bit keys."""

import numpy as np
from numpy import ndarray

from ..crf.compile import inline, kernel
from ..crf.simd import prefetch

ABSENT = np.uint64(0)  # the key of a feature that does not apply


@inline
def _slot(key: np.uint64, mask: np.uint64) -> np.uint64:
    return (key * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)) & mask


@kernel
def _look_up(table: ndarray, keys: ndarray, ids: ndarray, known: ndarray, count: int) -> int:
    """Open addressing; a row is (key, id). New keys are numbered while `known` has room."""
    mask = np.uint64(len(table) - 1)
    for n in range(len(keys)):
        prefetch(table, _slot(keys[min(n + 24, len(keys) - 1)], mask))
        key, found = keys[n], -1
        if key != ABSENT:
            slot = _slot(key, mask)
            while table[slot, 0] != key and table[slot, 0] != ABSENT:
                slot = (slot + np.uint64(1)) & mask
            if table[slot, 0] == key:
                found = int(np.int64(table[slot, 1]))
            elif count < len(known):
                table[slot, 0], table[slot, 1], known[count] = key, count, key
                found = count
                count += 1
        ids[n] = found
    return count


class KeyIndex:
    """Numbers keys from 0, in the order in which they are first added."""

    def __init__(self, keys: ndarray | None = None) -> None:
        keys = np.empty(0, np.uint64) if keys is None else keys
        self._rebuild(keys, len(keys))

    def _rebuild(self, keys: ndarray, room: int) -> None:
        size = 1 << max(4, (2 * room - 1).bit_length())
        self._table = np.zeros((size, 2), np.uint64)
        self._known = np.zeros(size // 2, np.uint64)
        ids = np.empty(len(keys), np.int32)
        self._count = _look_up(self._table, np.array(keys, np.uint64), ids, self._known, 0)

    def __len__(self) -> int:
        return self._count

    @property
    def keys(self) -> ndarray:
        return self._known[: self._count]

    def find(self, keys: ndarray) -> ndarray:
        """Each key's number, or -1."""
        ids = np.empty(keys.shape, np.int32)
        _look_up(self._table, keys.ravel(), ids.ravel(), self._known[:0], 0)
        return ids

    def add(self, keys: ndarray) -> ndarray:
        flat, ids = keys.ravel(), np.empty(keys.shape, np.int32)
        done = 0
        while done < len(flat):
            room = len(self._known) - self._count
            if room < min(len(flat) - done, max(1024, len(self._known) // 8)):
                self._rebuild(self.keys, max(2048, 4 * len(self._known)))
                continue
            part = slice(done, done + room)
            self._count = _look_up(
                self._table, flat[part], ids.ravel()[part], self._known, self._count
            )
            done += room
        return ids
