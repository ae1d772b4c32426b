"""The source and the target, side by side."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy import ndarray

from ..adapt.problem import Problem
from .counts import Counts


@dataclass(frozen=True, eq=False)
class Domain:
    problem: Problem
    sequences: ndarray  # all of its text
    labelled: ndarray  # the instances that have a label
    codes: ndarray  # their labels
    estimated: bool = False  # whether those are the source model's guesses

    @classmethod
    def of(cls, problem: Problem, sequences: ndarray) -> "Domain":
        instances = problem.tokens(sequences)
        known = instances[problem.codes[instances] >= 0]
        if len(known):
            return cls(problem, sequences, known, problem.codes[known])
        return cls(problem, sequences, instances, problem.predict(sequences), estimated=True)

    def _present(self, instances: ndarray) -> Any:
        features = self.problem.features()[instances]
        features.sum_duplicates()
        return features.sign()

    @cached_property
    def size(self) -> int:
        return int(self.problem.inputs.lengths[self.sequences].sum())

    @cached_property
    def occurrences(self) -> ndarray:
        """(F,): how many instances have each feature, labelled or not."""
        present = self._present(self.problem.tokens(self.sequences))
        return np.bincount(present.indices, minlength=self.problem.n_features)

    @property
    def frequencies(self) -> ndarray:
        return self.occurrences / self.size

    def count(self, features: Any) -> Counts:
        """For a matrix with a row for each labelled instance."""
        classes = self.problem.classes
        return Counts.of(features, classes[self.codes], classes.max() + 1)

    @cached_property
    def counts(self) -> Counts:
        return self.count(self._present(self.labelled))

    @property
    def class_names(self) -> list[str]:
        return self.problem.data.task.classes(self.problem.data.labels)[0]
