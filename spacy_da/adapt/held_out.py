"""Cross-validation: predictions for labelled text by models that never saw its labels."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from ..pipeline.retyper import Decoded, Retyper
from ..progress import stage
from .corrections import RECURRING
from .parallel import side_by_side
from .partial import marks_only_entities
from .problem import IGNORED, Problem

MIN_LABELLED = 10  # with fewer distinct target texts, cross-validation says nothing
_ENOUGH = 20_000  # held-out instances; further folds would add little
_MIN_SOURCE_TEXTS, _HELD_SOURCE_TEXTS = 100, 300

Solver = Callable[[Problem], Problem]


class Scored(NamedTuple):
    """One model's scores for some sequences."""

    sequences: ndarray
    scores: ndarray  # (instances, W)
    transitions: ndarray
    temperature: float
    retyper: Retyper | None

    @classmethod
    def of(cls, solved: Problem, sequences: ndarray) -> "Scored":
        transitions = solved.model.transitions.copy()
        scores = solved.scores(sequences)
        return cls(sequences, scores, transitions, solved.temperature, solved.retyper)

    def decoded(self, truth: Problem, probabilities: bool = False) -> Decoded:
        problem = truth.replace(temperature=self.temperature, retyper=self.retyper)
        return problem.decoded(self.sequences, self.scores, self.transitions, probabilities)


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The scores are kept, and not only the labels, so that any blend can be judged as well."""

    truth: Problem  # which has the labels
    parts: Sequence[Scored]

    @classmethod
    def blend(cls, members: Sequence["HeldOut"], shares: Sequence[float] | ndarray) -> "HeldOut":
        """What the average of the members' weights predicts, since scores are linear in those."""

        def mixed(parts: Sequence[Scored]) -> Scored:
            scores = sum(np.float32(s) * part.scores for s, part in zip(shares, parts, strict=True))
            moves = sum(s * part.transitions for s, part in zip(shares, parts, strict=True))
            return parts[0]._replace(scores=scores, transitions=moves)  # type: ignore[arg-type]

        by_fold = zip(*(member.parts for member in members), strict=True)
        return cls(members[0].truth, list(map(mixed, by_fold)))

    def retyped(self, retypers: Sequence[Retyper | None]) -> "HeldOut":
        """With another second stage in each fold."""
        pairs = zip(self.parts, retypers, strict=False)
        return HeldOut(self.truth, [part._replace(retyper=retyper) for part, retyper in pairs])

    @cached_property
    def sequences(self) -> ndarray:
        return np.concatenate([part.sequences for part in self.parts])

    @cached_property
    def paths(self) -> list[ndarray]:
        return [part.decoded(self.truth).path for part in self.parts]

    @property
    def path(self) -> ndarray:
        return np.concatenate(self.paths)

    @cached_property
    def counts(self) -> ndarray:
        """(sequences, 3) correct, predicted and gold items."""
        return self.truth.counts(self.sequences, self.path)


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
        return problem.hiding(np.concatenate([self.source, fold]), IGNORED).with_optimizer(
            threads=1
        )

    def run(
        self, candidates: Sequence[tuple[Problem, Solver]], deadline: float = np.inf
    ) -> list[Trial | None]:
        """A trial of each solver on its problem, or None where the time ran out."""
        done = 0

        def fit(problem: Problem, solver: Solver, fold: ndarray) -> list[Scored] | None:
            nonlocal done
            if time.monotonic() > deadline:
                return None
            solved = solver(self.hiding(problem, fold))
            held = [fold, self.source] if fold is self.folds[0] else [fold]
            scored = [Scored.of(solved, sequences) for sequences in held]
            done += 1
            progress(done / len(calls))
            return scored

        # Fold by fold, so that the fits which share a model of the source do not wait together.
        calls = [partial(fit, *candidate, fold) for fold in self.folds for candidate in candidates]
        with stage("cross-validating") as progress:
            results: list[Any] = side_by_side(calls)
        by_candidate = [results[n :: len(candidates)] for n in range(len(candidates))]
        return [self._trial(folds) if all(folds) else None for folds in by_candidate]

    def _trial(self, folds: list[list[Scored]]) -> Trial:
        on_target = HeldOut(self._truth, [scored[0] for scored in folds])
        return Trial(on_target, HeldOut(self._truth, folds[0][1:]))


def can_cross_validate(problem: Problem) -> bool:
    if marks_only_entities(problem, problem.target):
        return False
    return len(target_folds(problem, 10 * MIN_LABELLED)) >= MIN_LABELLED


def target_folds(problem: Problem, k: int) -> list[ndarray]:
    """Folds of the target sequences that have a label. A repeated text joins its first copy."""
    sequences = problem.target[problem.has_label(problem.codes)[problem.target]]
    tokens = problem.data.tokens
    homes: dict[Any, int] = {}
    which = np.zeros(len(problem.parts), int)
    for n, fold in enumerate(_whole_documents(problem, sequences, k)):
        for sequence, text in zip(fold, problem.data.records[fold].tolist(), strict=True):
            words = tokens.ids[tokens.starts[text] : tokens.starts[text + 1]]
            key = words.tobytes() if len(words) >= RECURRING else text
            which[sequence] = homes.setdefault(key, n)
    return [sequences[which[sequences] == n] for n in np.unique(which[sequences])]


def _whole_documents(problem: Problem, sequences: ndarray, k: int) -> list[ndarray]:
    """Folds that share no document, where the input marks enough documents for that."""
    documents = problem.data.documents_of(sequences)
    if documents is None or documents.max() + 1 < k:
        return problem.folds(sequences, k)
    which = documents * k // (documents.max() + 1)
    return [sequences[which == fold] for fold in range(k)]


def source_slice(problem: Problem) -> ndarray:
    """A tenth of each source, or about 300 of its texts, to measure what adapting costs there."""
    held = [np.empty(0, np.int64)]
    for number, sequences in problem.sources.items():
        texts = len(np.unique(problem.data.records[sequences]))
        noisy = number in problem.data.guessed_sources or number in problem.data.labellers
        if texts >= _MIN_SOURCE_TEXTS and not noisy:
            held.append(problem.folds(sequences, max(10, texts // _HELD_SOURCE_TEXTS))[-1])
    return np.concatenate(held)
