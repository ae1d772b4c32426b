"""Applying a named method, or `auto`, to a job's problem."""

from typing import Any, NamedTuple

from ..adapt.auto import choose
from ..adapt.auto.choice import Menu, joined
from ..adapt.problem import Problem
from ..adapt.recipes import CUSTOM, Recipe, load_recipe
from ..analysis.verdict import verdict_of_choice, verdict_of_recipe
from ..errors import InputError
from .prepare import Job, Request

AUTO = "auto"


class Solution(NamedTuple):
    problem: Problem
    recipe: Recipe
    verdict: dict[str, Any]


def _recipe(request: Request, method: str) -> Recipe | None:
    """None stands for the search. A recipe in the user's config takes its place."""
    if method.lower() == AUTO:
        if "recipe" not in request.config:
            return None
        method = CUSTOM
    return load_recipe(method, request.task.name, request.config)


def check_method(request: Request, method: str) -> None:
    """Before anything is read."""
    if recipe := _recipe(request, method):
        recipe.require(request.supplied)


def solve(job: Job, problem: Problem, method: str, budget: float | None = None) -> Solution:
    if recipe := _recipe(job.request, method):
        solved = recipe(problem)
        if solved.prior is None and not solved.instance_weights(solved.labelled).any():
            raise InputError(f"{recipe.name} leaves no labelled example a weight above 0.")
        solution = Solution(solved, recipe, verdict_of_recipe(recipe, solved))
    else:
        choice = choose(problem, Menu(problem, job.request.config), budget)
        verdict = verdict_of_choice(choice)
        steps = {step.key: step for step in joined(*(r for r, _ in choice.blend)).steps}
        solution = Solution(choice.problem, Recipe(verdict["chosen"], (*steps.values(),)), verdict)
    solution.problem.model  # noqa: B018 (fitted here, where its time is counted)
    return solution
