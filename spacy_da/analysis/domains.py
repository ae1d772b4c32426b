"""The source and the target, side by side."""

from dataclasses import dataclass, replace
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
        if (problem.codes[instances] >= 0).any():
            return cls.with_labels(problem, sequences, problem.codes[instances])
        guessed = cls.with_labels(problem, sequences, problem.predict(sequences))
        return replace(guessed, estimated=True)

    @classmethod
    def with_labels(cls, problem: Problem, sequences: ndarray, codes: ndarray) -> "Domain":
        """A text that has several classes counts once for each."""
        if problem.data.task.has_sets:
            places, labels = np.nonzero(codes == 1)
        else:
            places, labels = np.flatnonzero(codes >= 0), codes[codes >= 0]
        return cls(problem, sequences, problem.tokens(sequences)[places], labels)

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
