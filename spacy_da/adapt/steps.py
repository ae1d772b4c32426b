"""Registering a step, and giving it its settings."""

import inspect
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from pydantic import ConfigDict, create_model
from spacy.util import registry

from ..tasks import Task
from .problem import Problem
from .settings import explained

Function = TypeVar("Function", bound=Callable[..., Problem])

# What a step may need, and how the user supplies it.
NEEDS = {
    "source": "labelled source data: add --source PATH",
    "target": "labelled target examples: add --target PATH",
    "unlabeled": "unlabelled target text: add --unlabeled PATH",
    "text": "target text: add --unlabeled PATH",
    "domains": "two labelled domains: add a second --source PATH, or --target PATH",
    "sources": "two source domains: add a second --source PATH",
    "one label": "exactly one label for each instance, and here a text has any number of classes",
}
METHODS: set[str] = set()


def supplied(task: Task, n_sources: int, target: bool, unlabeled: bool) -> set[str]:
    met = [n_sources > 0, target, unlabeled, target or unlabeled]
    met += [n_sources + target > 1, n_sources > 1, not task.has_sets]
    return {need for need, is_met in zip(NEEDS, met, strict=True) if is_met}


@dataclass(frozen=True, eq=False)
class Step:
    name: str
    function: Callable[..., Problem]
    settings: dict[str, Any]  # all of them, defaults included
    needs: Collection[str]

    def __call__(self, problem: Problem) -> Problem:
        return self.function(problem, **self.settings)

    @property
    def key(self) -> str:
        return f"{self.name} {self.settings}"


def registry_name(name: str) -> str:
    return f"spacy_da.{name}.v1"


def step(name: str, needs: Collection[str] = ()) -> Callable[[Function], Function]:
    """Register a function as an adaptation step, which `--method` and recipes can then name.

    The function takes a `Problem`, then its settings as keyword arguments, and returns a changed
    problem. It becomes `spacy_da.NAME.v1` in spaCy's `misc` registry.

    Args:
        name: The step's name in recipes, and under `steps` in the settings.
        needs: The data that it cannot run without: any of "source", "target", "unlabeled",
            "text" (a target with or without labels), "domains" (two labelled domains),
            "sources" (two sources) and "one label" (any task but textcat-multilabel).
    """
    if unknown := set(needs) - set(NEEDS):
        raise ValueError(f"a step may need {', '.join(NEEDS)}, but not {', '.join(unknown)}")

    def register(function: Function) -> Function:
        registry.misc.register(registry_name(name), func=partial(_configure, name, function, needs))
        return function

    return register


def method(name: str, needs: Collection[str] = ()) -> Callable[[Function], Function]:
    """Register a step that is a whole method by itself, so that `compare` lists and tries it."""
    METHODS.add(name)
    return step(name, needs)


def _configure(
    name: str, function: Callable[..., Problem], needs: Collection[str], /, **settings: Any
) -> Step:
    fields: dict[str, Any] = {
        p.name: (
            Any if p.annotation is p.empty else p.annotation,
            ... if p.default is p.empty else p.default,
        )
        for p in list(inspect.signature(function, eval_str=True).parameters.values())[1:]
    }
    schema = create_model(name, __config__=ConfigDict(extra="forbid"), **fields)
    with explained(f"steps.{name}."):
        return Step(name, function, dict(schema(**settings)), needs)
