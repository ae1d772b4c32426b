"""What a search may choose from, and what it found."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy import ndarray

from ...crf.arrays import UNKNOWN, Weights
from ..problem import Problem
from ..recipes import BASELINE, Recipe, joined, load_recipe
from ..settings import load_settings
from ..steps import supplied

_MIN_TEXTS, _HELD_TEXTS = 100, 300


class Menu:
    """The recipes in a task's [auto] settings, less the steps that the data does not allow."""

    def __init__(self, problem: Problem, config: Mapping[str, Any]) -> None:
        self._task, self._config = problem.data.task.name, config
        self._supplied = supplied(
            len(problem.sources), len(problem.target) > 0, len(problem.unlabeled) > 0
        )
        self.settings = load_settings(self._task, config).auto
        self.representation = self.recipe(self.settings.representation)

    def recipe(self, name: str) -> Recipe:
        parts = [load_recipe(part, self._task, self._config) for part in name.split("+")]
        return joined(*(part for part in parts if not part.lacks(self._supplied)))

    def candidates(self, names: list[str]) -> list[Recipe]:
        """Each follows the representation. None is the baseline, and none is listed twice."""
        recipes = {self.full(recipe).name: recipe for recipe in map(self.recipe, names)}
        return [recipe for name, recipe in recipes.items() if name != BASELINE.name]

    def full(self, candidate: Recipe) -> Recipe:
        return joined(self.representation, candidate)


@dataclass(frozen=True)
class Estimate:
    """A measured comparison with the baseline. Scores are shares of 1."""

    baseline: float
    score: float
    interval: tuple[float, float]  # of the gain
    size: int  # sequences

    @property
    def gain(self) -> float:
        return self.score - self.baseline


@dataclass
class Choice:
    problem: Problem  # solved
    blend: list[tuple[Recipe, float]]
    evidence: str
    tried: dict[str, Estimate | None] = field(default_factory=dict)  # by the recipe's name
    on_target: Estimate | None = None
    on_source: Estimate | None = None
    on_left_out: Estimate | None = None  # with each source in turn as the target
    shift: float | None = None
    alike: bool = False
    out_of_time: bool = False


def keep_baseline(problem: Problem, evidence: str, **found: Any) -> Choice:
    return Choice(problem, [(BASELINE, 1.0)], evidence, **found)


def blended(problems: list[Problem], shares: list[float]) -> Problem:
    """One model with the averaged weights, which tags as fast as any of them."""
    if len(problems) == 1:
        return problems[0]
    return problems[0].solved_by(Weights.mix([problem.model for problem in problems], shares))


def target_folds(problem: Problem, k: int) -> list[ndarray]:
    """Folds of the target sequences that have a label. A repeated text joins its first copy,
    unless it is short enough to recur by chance."""
    known = np.append(0, np.cumsum(problem.codes != UNKNOWN))[problem.inputs.starts]
    sequences, tokens = problem.target[np.diff(known)[problem.target] > 0], problem.data.tokens
    homes: dict[Any, int] = {}
    which = np.zeros(len(problem.parts), int)
    for n, fold in enumerate(problem.folds(sequences, k)):
        for sequence, text in zip(fold, problem.data.records[fold].tolist(), strict=True):
            words = tokens.ids[tokens.starts[text] : tokens.starts[text + 1]]
            which[sequence] = homes.setdefault(words.tobytes() if len(words) >= 8 else text, n)
    return [sequences[which[sequences] == n] for n in np.unique(which[sequences])]


def source_slice(problem: Problem) -> ndarray:
    """A tenth of each source, or about 300 of its texts, to measure what adapting costs there."""
    held = [np.empty(0, np.int64)]
    for sequences in problem.sources.values():
        texts = len(np.unique(problem.data.records[sequences]))
        if texts >= _MIN_TEXTS:
            held.append(problem.folds(sequences, max(10, texts // _HELD_TEXTS))[-1])
    return np.concatenate(held)
