"""python-crfsuite's feature dicts to arrays. As there, a feature's name is its `attribute`."""

import logging
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import chain, count, repeat
from operator import getitem, sub
from typing import Any

import numpy as np

from ..crf.arrays import NO_VALUES, Inputs, Sparse, bounds
from ..errors import InputError

logger = logging.getLogger("spacy_da")

_WORTH_REMEMBERING = 20  # sequences; in fewer, too few features come twice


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


class _Memo(dict[Any, Any]):
    """A dict that computes what it lacks, so that a hit runs no Python code."""

    __slots__ = ("compute",)

    def __init__(self, compute: Callable[[Any], Any]) -> None:
        self.compute = compute

    def __missing__(self, key: Any) -> Any:
        self[key] = value = self.compute(key)
        return value


class _Entries:
    """A list of (attribute, amount), which tokens point into."""

    def __init__(self) -> None:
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

    def of_flat(self, items: list[Any]) -> tuple[list[int], Iterable[int]]:
        """The tokens' entries, and how many each has. TypeError unless all are flat and alike."""
        found: Iterable[Any]
        if items and isinstance(items[0], dict):
            tables = map(self._by_key.__getitem__, chain.from_iterable(map(dict.keys, items)))
            found = map(getitem, tables, chain.from_iterable(map(dict.values, items)))
        else:
            found = map(self._by_name.__getitem__, chain.from_iterable(map(list.__iter__, items)))
        return list(found), map(len, items)

    def of_any(self, items: list[Any]) -> tuple[list[int], Iterable[int]]:
        ends = [len(self.names)]
        for item in items:
            self._expand(item, "")
            ends.append(len(self.names))
        return list(range(ends[0], ends[-1])), map(sub, ends[1:], ends)

    def _expand(self, item: Any, prefix: str) -> None:
        names, amounts = self.names, self.amounts
        if not isinstance(item, dict):
            names += [prefix + as_text(name) for name in item]
            amounts += repeat(1.0, len(item))
            return
        for key, value in item.items():
            name = prefix + (key if type(key) is str else as_text(key))
            if type(value) is str:
                name, value = f"{name}:{value}", 1.0
            elif isinstance(value, (dict, list, set)):
                self._expand(value, name + ":")
                continue
            elif type(value) is not float:
                name, value = _attribute(name, value)
            names.append(name)
            amounts.append(value)


def _items(sequence: Any) -> list[Any]:
    if isinstance(sequence, Mapping | str):
        raise TypeError("it is one token, not a list of tokens")
    is_item_sequence = type(sequence).__name__ == "ItemSequence"  # python-crfsuite's
    return sequence.items() if is_item_sequence else list(sequence)


def encode(
    sequences: Iterable[Any], known: dict[str, int], *, grow: bool
) -> tuple[Inputs, dict[str, int]]:
    """The arrays, and the attributes' ids. New attributes are added if `grow`, else left out."""
    entries, codes, counts, lengths = _Entries(), array("I"), array("I"), []
    for number, sequence in enumerate(sequences):
        try:
            items = _items(sequence)
            if grow and number == 0 and items and isinstance(items[0], str):
                logger.warning("Tokens are bare strings, so each letter is read as a feature.")
            try:
                convert = entries.of_flat if number >= _WORTH_REMEMBERING else entries.of_any
                found, sizes = convert(items)
            except TypeError:
                found, sizes = entries.of_any(items)
        except TypeError as error:
            raise InputError(
                f"X[{number}]: {error}. Give each token a list of strings, or a dict from strings "
                "to strings, numbers, bools, lists, sets or dicts."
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
    inputs = Inputs(bounds(lengths), Sparse(offsets, ids[kept], values))
    return inputs, dict(known) if grow else known
