"""Converts python-crfsuite's feature dicts to the engine's inputs.

As in CRFsuite, a feature's name is called an attribute. A feature whose value is an array of
numbers, which CRFsuite lacks, goes to the dense block.
"""

import logging
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import chain, count, repeat
from numbers import Real
from operator import getitem, sub
from typing import Any, NamedTuple

import numpy as np

from ..crf.arrays import NO_DENSE, NO_VALUES, Dense, Inputs, Sparse, bounds
from ..errors import InputError

logger = logging.getLogger("spacy_da")

_WORTH_REMEMBERING = 20  # sequences; in fewer, too few features come twice


class Vocabulary(NamedTuple):
    attributes: dict[str, int]  # the id of each sparse feature, in the order of the ids
    arrays: dict[str, int]  # the length of each array, in the order of the dense block

    def names(self) -> list[str]:
        """The name of each row of weights: the arrays' entries, then the attributes."""
        entries = [f"{name}:{n}" for name, size in self.arrays.items() for n in range(size)]
        return [*entries, *self.attributes]


def as_text(name: Any) -> str:
    if isinstance(name, bytes):
        return name.decode(errors="surrogateescape")
    if not isinstance(name, str):
        raise TypeError(f"{name!r} is not a string")
    return str.__str__(name)


def _attribute(key: str, value: Any) -> tuple[str, float]:
    if isinstance(value, (str, bytes)):
        return f"{key}:{as_text(value)}", 1.0
    try:
        return key, float(value)
    except (TypeError, OverflowError):
        raise TypeError(f"the feature {key!r} has the value {value!r}") from None


def _is_array(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    return isinstance(value, (list, tuple)) and len(value) > 0 and isinstance(value[0], Real)


class _Arrays:
    """The features whose values are arrays. A token that lacks one has zeros in its place."""

    def __init__(self, sizes: dict[str, int], grow: bool) -> None:
        self.sizes, self._grow = dict(sizes), grow
        self._found: list[tuple[int, str, np.ndarray]] = []

    def add(self, token: int, name: str, value: Any) -> None:
        try:
            vector = np.asarray(value)
        except ValueError:  # lists within the list
            vector = np.empty(0, object)
        if vector.ndim != 1 or vector.dtype.kind not in "biuf":
            raise TypeError(f"the feature {name!r} is not a flat array of numbers")
        if self._grow:
            self.sizes.setdefault(name, len(vector))
        if name not in self.sizes:
            return
        if len(vector) != self.sizes[name]:
            raise InputError(
                f"The array {name!r} has {len(vector)} numbers in one token, and had "
                f"{self.sizes[name]} before. Give it one length."
            )
        self._found.append((token, name, vector))

    def dense(self, n_tokens: int) -> Dense:
        edges = bounds(list(self.sizes.values())).tolist()
        if edges[-1] == 0:
            return NO_DENSE
        columns = dict(zip(self.sizes, map(slice, edges, edges[1:]), strict=True))
        table = np.zeros((n_tokens, edges[-1]), np.float32)
        with np.errstate(over="ignore"):
            for token, name, vector in self._found:
                table[token, columns[name]] = vector
        for name, own in columns.items():
            if not np.isfinite(table[:, own]).all():
                raise InputError(f"The array {name!r} holds NaN or infinity. Give finite numbers.")
        return Dense.of(table)


class _Memo(dict[Any, Any]):
    """A dict that computes what it lacks, so that a hit runs no Python code."""

    __slots__ = ("compute",)

    def __init__(self, compute: Callable[[Any], Any]) -> None:
        self.compute = compute

    def __missing__(self, key: Any) -> Any:
        self[key] = value = self.compute(key)
        return value


class _Entries:
    """A list of attributes with their values. Tokens with the same feature share its entry."""

    def __init__(self, arrays: _Arrays) -> None:
        self._arrays = arrays
        self.names: list[str] = []
        self.amounts: list[float] = []
        self._by_key = _Memo(lambda key: _Memo(partial(self._add_pair, as_text(key))))
        self._by_name = _Memo(lambda name: self._add(as_text(name), 1.0))

    def _add(self, name: str, amount: float) -> int:
        self.names.append(name)
        self.amounts.append(amount)
        return len(self.names) - 1

    def _add_pair(self, key: str, value: Any) -> int:
        return self._add(*_attribute(key, value))

    def of_flat(self, items: list[Any]) -> tuple[list[int], Iterable[int]] | None:
        """The tokens' entries, and how many each has.

        This works where all tokens are lists of names, or all are dicts of single values.
        """
        found: Iterable[Any]
        if items and isinstance(items[0], dict):
            tables = map(self._by_key.__getitem__, chain.from_iterable(map(dict.keys, items)))
            found = map(getitem, tables, chain.from_iterable(map(dict.values, items)))
        else:
            found = map(self._by_name.__getitem__, chain.from_iterable(map(list.__iter__, items)))
        try:
            return list(found), map(len, items)
        except TypeError:
            return None

    def of_any(self, items: list[Any], first_token: int) -> tuple[list[int], Iterable[int]]:
        """The same for any features, but slower."""
        ends = [len(self.names)]
        for token, item in enumerate(items, first_token):
            self._expand(token, item, "")
            ends.append(len(self.names))
        return list(range(ends[0], ends[-1])), map(sub, ends[1:], ends)

    def _expand(self, token: int, item: Any, prefix: str) -> None:
        names, amounts = self.names, self.amounts
        if not isinstance(item, dict):
            names += [prefix + as_text(name) for name in item]
            amounts += repeat(1.0, len(item))
            return
        for key, value in item.items():
            name = prefix + (key if type(key) is str else as_text(key))
            if type(value) is str:
                name, value = f"{name}:{value}", 1.0
            elif type(value) not in (float, bool):
                if _is_array(value):
                    self._arrays.add(token, name, value)
                    continue
                if isinstance(value, (dict, list, set)):
                    self._expand(token, value, name + ":")
                    continue
                name, value = _attribute(name, value)
            names.append(name)
            amounts.append(value)


def _items(sequence: Any) -> list[Any]:
    if isinstance(sequence, Mapping | str):
        raise TypeError("it is one token, not a list of tokens")
    is_item_sequence = type(sequence).__name__ == "ItemSequence"  # python-crfsuite's
    return sequence.items() if is_item_sequence else list(sequence)


def encode(
    sequences: Iterable[Any], vocabulary: Vocabulary, *, grow: bool
) -> tuple[Inputs, Vocabulary]:
    """New features are added to a copy of the vocabulary if `grow`, and otherwise left out."""
    known, arrays = vocabulary.attributes, _Arrays(vocabulary.arrays, grow)
    entries, codes, counts, lengths = _Entries(arrays), array("I"), array("I"), []
    for number, sequence in enumerate(sequences):
        try:
            items = _items(sequence)
            if grow and number == 0 and items and isinstance(items[0], str):
                logger.warning("Tokens are bare strings, so each letter is read as a feature.")
            flat = entries.of_flat(items) if number >= _WORTH_REMEMBERING else None
            found, sizes = flat or entries.of_any(items, len(counts))
        except TypeError as error:
            raise InputError(
                f"X[{number}]: {error}. Give each token a list of strings, or a dict from strings "
                "to strings, numbers, bools, arrays, lists, sets or dicts."
            ) from None
        codes.fromlist(found)
        counts.extend(sizes)
        lengths.append(len(items))

    amounts = np.frombuffer(array("f", entries.amounts), np.float32)
    if not np.isfinite(amounts).all():
        bad = int(np.argmin(np.isfinite(amounts)))
        raise InputError(
            f"The feature {entries.names[bad]!r} has the value {entries.amounts[bad]}. "
            "Give it a finite number, or leave it out."
        )
    if grow:
        known = defaultdict(count(len(known)).__next__, known)
        numbered = map(known.__getitem__, entries.names)
    else:
        numbered = map(known.get, entries.names, repeat(-1))
    id_of = np.fromiter(numbered, np.int32, len(amounts))
    id_of[amounts == 0] = -1

    chosen = np.frombuffer(codes, np.uint32)
    ids = id_of[chosen]
    kept, offsets = ids >= 0, bounds(counts)
    offsets -= np.searchsorted(np.flatnonzero(~kept), offsets)
    values = NO_VALUES if (amounts[id_of >= 0] == 1).all() else amounts[chosen[kept]]
    inputs = Inputs(bounds(lengths), Sparse(offsets, ids[kept], values), arrays.dense(len(counts)))
    return inputs, Vocabulary(dict(known), arrays.sizes) if grow else vocabulary
