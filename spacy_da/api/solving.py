"""Applying a named method, or `auto`, to a job's problem."""

from typing import Any, NamedTuple

from ..adapt.problem import Problem
from ..adapt.recipes import CUSTOM, Recipe, load_recipe
from .job import Job, Request

AUTO = "auto"


class Solution(NamedTuple):
    problem: Problem
    recipe: Recipe
    verdict: dict[str, Any]


def _recipe(request: Request, method: str) -> Recipe:
    if method.lower() == AUTO:
        method = CUSTOM if "recipe" in request.config else "baseline"
    return load_recipe(method, request.task.name, request.config)


def check_method(request: Request, method: str) -> None:
    """Before anything is read."""
    _recipe(request, method).require(request.supplied)


def solve(job: Job, problem: Problem, method: str, budget: float | None = None) -> Solution:
    recipe = _recipe(job.request, method)
    solved = recipe(problem)
    return Solution(solved, recipe, {"lines": list(solved.notes)})
