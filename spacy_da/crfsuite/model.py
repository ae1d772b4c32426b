"""A fitted estimator's weights, with the names of their rows and columns."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy import ndarray

from ..crf.arrays import any_order
from ..crf.decode import Decoder
from ..crf.objective import Fit
from ..errors import InputError
from ..features.dicts import Vocabulary

SHARED = -1  # in place of a domain's number, it stands for the weights that all domains share


@dataclass(frozen=True, eq=False)
class Model:
    labels: list[str]
    attributes: dict[str, int]  # as in Vocabulary
    domains: dict[Hashable, int]
    fit: Fit
    arrays: dict[str, int] = field(default_factory=dict)  # as in Vocabulary
    _views: dict[int, "View"] = field(default_factory=dict)

    @property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.attributes, self.arrays)

    def view(self, domain: int) -> "View":
        if domain not in self._views:
            self._views[domain] = View(self, domain)
        return self._views[domain]

    @cached_property
    def decoder(self) -> Decoder:
        return Decoder(self.fit.shared.transitions, any_order(len(self.labels)))

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle leaves out the caches."""
        return Model, (self.labels, self.attributes, self.domains, self.fit, self.arrays)


class View:
    """The weights that one domain sees, and those that are not zero by name."""

    def __init__(self, model: Model, domain: int) -> None:
        self.weights = model.fit.for_domain(domain)
        self._labels, self._vocabulary = model.labels, model.vocabulary
        self._states = self.weights.matrix[len(model.labels) :, : len(model.labels)]

    def _named(self, matrix: ndarray, names: Iterable[str]) -> dict[tuple[str, str], float]:
        rows, columns = np.nonzero(matrix)
        firsts, seconds = np.array(list(names), object), np.array(self._labels, object)
        keys = zip(firsts[rows], seconds[columns], strict=True)
        return dict(zip(keys, matrix[rows, columns].tolist(), strict=True))

    @cached_property
    def states(self) -> dict[tuple[str, str], float]:
        return self._named(self._states, self._vocabulary.names())

    @cached_property
    def transitions(self) -> dict[tuple[str, str], float]:
        return self._named(self.weights.transitions, self._labels)

    @cached_property
    def attributes(self) -> list[str]:
        counts = np.count_nonzero(self._states, axis=1)
        return [name for name, count in zip(self._vocabulary.names(), counts, strict=True) if count]


def domain_number(name: Hashable, domains: dict[Hashable, int]) -> int:
    if name is not None and name not in domains:
        seen = ", ".join(map(str, domains)) or "none"
        raise InputError(f"The domain {name!r} was not passed to fit. Its domains: {seen}.")
    return domains.get(name, SHARED)
