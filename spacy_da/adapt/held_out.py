"""Cross-validation: predictions for labelled text by models that never saw its labels."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import starmap
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from ..crf.arrays import Weights, ranges
from ..model.model import Model, Prediction
from ..model.retyper import Retyper
from ..progress import stage
from .corrections import near_copies
from .counting import count_items
from .folds import target_folds
from .parallel import side_by_side
from .problem import IGNORED, Problem
from .rare_classes import class_worth
from .whole_model import whole_model

_ENOUGH = 20_000  # held-out instances; further folds would add little

Solver = Callable[[Problem], Problem]


class Part(NamedTuple):
    """Some sequences, and a model that never saw their labels."""

    sequences: ndarray
    model: Model

    @classmethod
    def of(cls, solved: Problem, sequences: ndarray) -> "Part":
        """Many fits are kept, so each keeps only the words' features that these texts have."""
        model = whole_model(solved).folded()
        featurizer = model.featurizer
        needed = np.arange(featurizer.n_features) >= len(featurizer.blocks[0].index)
        offsets, instances = solved.inputs.sparse.offsets, solved.tokens(sequences)
        entries = ranges(offsets[instances], offsets[instances + 1] - offsets[instances])
        needed[solved.inputs.sparse.ids[entries]] = True
        return cls(sequences, model.keeping(needed))


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The models are kept, and not only their labels, so that any blend can be judged as well."""

    truth: Problem  # which has the labels
    parts: Sequence[Part]

    @classmethod
    def blend(cls, members: Sequence["HeldOut"], shares: Sequence[float] | ndarray) -> "HeldOut":
        """With the average of the members' weights. One must have the features of all."""

        def mixed(parts: Sequence[Part]) -> Part:
            sequences, fullest = max(parts, key=lambda part: part.model.weights.shape)
            weights = Weights.mix([part.model.weights for part in parts], shares)
            return Part(sequences, replace(fullest, weights=weights))

        by_fold = zip(*(member.parts for member in members), strict=True)
        return cls(members[0].truth, list(map(mixed, by_fold)))

    def retyped(self, retypers: Sequence[Retyper | None]) -> "HeldOut":
        """With another second stage in each fold."""
        pairs = zip(self.parts, retypers, strict=False)
        return HeldOut(self.truth, [Part(s, m.staged(retyper=new)) for (s, m), new in pairs])

    def predictions(self, probabilities: bool = False) -> list[Prediction]:
        def predict(sequences: ndarray, model: Model) -> Prediction:
            text, chains = self.truth.data.text(sequences), self.truth.starts(sequences)
            return model.predict(
                model.scores(text), chains, lambda: text, probabilities=probabilities
            )

        return list(starmap(predict, self.parts))

    @cached_property
    def sequences(self) -> ndarray:
        return np.concatenate([part.sequences for part in self.parts])

    @cached_property
    def paths(self) -> list[ndarray]:
        return [prediction.path for prediction in self.predictions()]

    @property
    def path(self) -> ndarray:
        return np.concatenate(self.paths)

    @cached_property
    def counts(self) -> ndarray:
        """(sequences, 3) correct, predicted and gold items."""
        return count_items(self.truth, self.sequences, self.path)

    @cached_property
    def deciding_counts(self) -> ndarray:
        """The same, with more weight for any rare classes."""
        if not (worth := class_worth(self.truth)):
            return self.counts
        gold, weights = self.truth.codes[self.sequences], np.array([*worth.values()])
        return self.counts * weights[np.column_stack([gold, self.path, gold])]


class Trial(NamedTuple):
    on_target: HeldOut
    on_source: HeldOut


class CrossValidation:
    """Folds of the target's labels. A slice of the source may be held out from them all."""

    def __init__(self, problem: Problem, k: int, source: ndarray | None = None) -> None:
        self._truth = problem
        self.source = np.empty(0, np.int64) if source is None else source
        folds = target_folds(problem, k)
        sizes = np.cumsum([0, *(problem.lengths[fold].sum() for fold in folds)])
        self.folds = [fold for fold, before in zip(folds, sizes, strict=False) if before < _ENOUGH]

    def hiding(self, problem: Problem, fold: ndarray) -> Problem:
        """Folds run side by side, so each fit takes one thread."""
        hidden = np.concatenate([self.source, fold, near_copies(problem, fold)])
        return problem.hiding(hidden, IGNORED).with_optimizer(threads=1)

    def run(
        self, candidates: Sequence[tuple[Problem, Solver]], deadline: float = np.inf
    ) -> list[Trial | None]:
        """A trial of each solver on its problem, or None where the time ran out."""
        done = 0

        def fit(problem: Problem, solver: Solver, fold: ndarray) -> list[Part] | None:
            nonlocal done
            if time.monotonic() > deadline:
                return None
            solved = solver(self.hiding(problem, fold))
            held = [fold, self.source] if fold is self.folds[0] else [fold]
            scored = [Part.of(solved, sequences) for sequences in held]
            done += 1
            progress(done / len(calls))
            return scored

        # Fold by fold, so that the fits which share a model of the source do not wait together.
        calls = [partial(fit, *candidate, fold) for fold in self.folds for candidate in candidates]
        with stage("cross-validating") as progress:
            results: list[Any] = side_by_side(calls)
        by_candidate = [results[n :: len(candidates)] for n in range(len(candidates))]
        return [self._trial(folds) if all(folds) else None for folds in by_candidate]

    def _trial(self, folds: list[list[Part]]) -> Trial:
        on_target = HeldOut(self._truth, [scored[0] for scored in folds])
        return Trial(on_target, HeldOut(self._truth, folds[0][1:]))
