"""What `auto` may choose from."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..extras import Extra
from ..methods.rewrite import differences
from ..problem import Problem
from ..rare_classes import rare_classes
from ..recipes import BASELINE, Recipe, joined, load_recipe
from ..settings import AutoSettings, load_settings, merged, start_defaults
from ..steps import supplied


class Menu:
    """The recipes in a task's [auto] settings, less the steps that the data does not allow."""

    def __init__(
        self,
        problem: Problem,
        config: Mapping[str, Any],
        extras: Sequence[Extra] = (),
        only: Recipe | None = None,
    ) -> None:
        """`only` takes the place of all the recipes."""
        self._given = {only.name: only} if only else {}
        config = merged(config, {"auto": {"only": only.name}}) if only else config
        self._task, self.extras = problem.data.task.name, tuple(extras)
        self.differences = differences(problem)
        if any(difference.lacks_case for difference in self.differences.values()):
            config = merged(start_defaults(self._task, "caseless"), config)
        self._config = config
        self._supplied = supplied(
            problem.data.task,
            len(problem.sources),
            len(problem.target) > 0,
            len(problem.unlabeled) > 0,
        )
        rare = start_defaults(self._task, "rare-class") if rare_classes(problem) else {}
        self.settings = _completed(
            load_settings(self._task, rare, config).auto, config.get("auto", {})
        )
        self.only = self.settings.only
        rewriting = self.recipe("rewrite") if self.differences else BASELINE
        self.representation = joined(rewriting, self.recipe(self.settings.representation))

    def recipe(self, name: str) -> Recipe:
        if name in self._given:
            return self._given[name]
        parts = [load_recipe(part, self._task, self._config) for part in name.split("+")]
        return joined(*(part for part in parts if not part.lacks(self._supplied)))

    def candidates(self, names: list[str]) -> list[Recipe]:
        """Each follows the representation. None is the baseline, and none is listed twice."""
        recipes = {self.full(recipe).name: recipe for recipe in map(self.recipe, names)}
        return [recipe for name, recipe in recipes.items() if name != BASELINE.name]

    def full(self, candidate: Recipe) -> Recipe:
        return joined(self.representation, candidate)


def _completed(settings: AutoSettings, given: Mapping[str, Any]) -> AutoSettings:
    """With each list as it will be tried. `given` is what overrides the task's own settings."""
    if settings.only:
        one = [settings.only]
        lists = {"with_labels": one, "with_labeller": one, "without_labels": [one]}
        return settings.model_copy(update=lists | {"second_stages": [], "reserves": []})
    with_labeller = [*settings.with_labeller, *settings.with_labels[:1]]
    if "with_labels" in given and "with_labeller" not in given:
        with_labeller = settings.with_labels
    return settings.model_copy(update={"with_labeller": with_labeller})
