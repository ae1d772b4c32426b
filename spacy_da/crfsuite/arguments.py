"""Checks the labels, weights and domains that come with the sequences."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy import ndarray

from ..data.records import MAX_LABELS
from ..errors import InputError
from ..features.dicts import as_text


def number_labels(
    y: Iterable[Iterable[str]], lengths: ndarray, known: list[str]
) -> tuple[list[str], ndarray]:
    """The labels in order of first appearance, and each token's index among them."""
    rows = list(y)
    if len(rows) != len(lengths):
        raise InputError(f"X has {len(lengths)} sequences and y has {len(rows)}. Match them.")
    flat: list[Any] = []
    try:
        for number, (row, length) in enumerate(zip(rows, lengths.tolist(), strict=True)):
            before = len(flat)
            flat.extend(row)
            if (count := len(flat) - before) != length:
                raise InputError(
                    f"X[{number}] has {length} tokens and y[{number}] has {count} labels. "
                    "Match them."
                )
        names = {label: as_text(label) for label in dict.fromkeys(flat)}
    except TypeError as error:
        raise InputError(f"y: {error}. Give each sequence a list of strings.") from None
    labels = list(dict.fromkeys([*known, *names.values()]))
    if len(labels) > MAX_LABELS:
        raise InputError(
            f"y has {len(labels):,} distinct labels, past the limit of {MAX_LABELS:,}. "
            "Check that it holds labels, not words."
        )
    numbers = {label: labels.index(name) for label, name in names.items()}
    return labels, np.fromiter(map(numbers.__getitem__, flat), np.int32, len(flat))


def per_sequence(what: str, given: Any, size: int) -> list[Any]:
    values = [given] * size if np.isscalar(given) else list(given)
    if len(values) != size or not all(map(np.isscalar, values)):
        raise InputError(f"{what} must hold one value for each of the {size} sequences of X.")
    return values


def sequence_weights(given: Any, lengths: ndarray) -> ndarray:
    values = per_sequence("sample_weight", 1.0 if given is None else given, len(lengths))
    weights = np.array(values)
    if weights.dtype.kind not in "biuf" or not ((weights >= 0) & (weights < math.inf)).all():
        raise InputError("sample_weight must hold finite numbers of 0 or more.")
    if not (weights * lengths).any():
        raise InputError("X has no tokens, or none with a sample_weight above 0. Pass some.")
    return weights.astype(float)
