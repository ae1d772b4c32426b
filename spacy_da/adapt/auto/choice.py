"""What a search may choose from, and what it found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...crf.arrays import Weights
from ..extras import Extra
from ..findings import Estimate, Finding, Reason
from ..held_out import HeldOut
from ..problem import Problem
from ..recipes import BASELINE, Recipe, joined, load_recipe
from ..settings import load_settings
from ..steps import supplied


class Menu:
    """The recipes in a task's [auto] settings, less the steps that the data does not allow."""

    def __init__(
        self, problem: Problem, config: Mapping[str, Any], extras: Sequence[Extra] = ()
    ) -> None:
        self._task, self._config, self.extras = problem.data.task.name, config, tuple(extras)
        self._supplied = supplied(
            len(problem.sources), len(problem.target) > 0, len(problem.unlabeled) > 0
        )
        self.settings = load_settings(self._task, config).auto
        self.representation = self.recipe(self.settings.representation)
        only = self.settings.only
        self.with_labels = [only] if only else self.settings.with_labels
        self.with_labeller = [*self.settings.with_labeller, *self.with_labels[:1]]
        given = config.get("auto", {})
        if only or ("with_labels" in given and "with_labeller" not in given):
            self.with_labeller = self.with_labels
        self.second_stages = [] if only else list(map(self.recipe, self.settings.second_stages))
        self.without_labels = [[only]] if only else self.settings.without_labels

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
class Choice:
    problem: Problem  # solved
    blend: list[tuple[Recipe, float]]
    reason: Reason
    tried: dict[str, Estimate | None] = field(default_factory=dict)  # by the recipe's name
    extras: tuple[Extra, ...] = ()  # those in use
    held_out: HeldOut | None = None  # this choice's predictions for the target's labels
    held_out_baseline: HeldOut | None = None
    on_target: Estimate | None = None  # this and the next two are against the baseline
    on_source: Estimate | None = None
    on_left_out: Estimate | None = None  # with each source in turn as the target
    findings: tuple[Finding, ...] = ()
    shift: float | None = None
    out_of_time: bool = False


def keep_baseline(problem: Problem, reason: Reason, **found: Any) -> Choice:
    return Choice(problem, [(BASELINE, 1.0)], reason, **found)


def blended(problems: Sequence[Problem], shares: Sequence[float]) -> Problem:
    """One model with the averaged weights, which tags as fast as any of them.

    One of the problems must have the features of all.
    """
    if len(problems) == 1:
        return problems[0]
    fullest = max(problems, key=lambda problem: problem.model.shape)
    return fullest.solved_by(Weights.mix([problem.model for problem in problems], shares))
