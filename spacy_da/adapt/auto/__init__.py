"""What the method `auto` means: candidates, evidence about them, and one decision.

The `Menu` has the candidates. The `Evidence` is cross-validation on the target's labels where there
are enough of those, and otherwise the signs in its text.
"""

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from ..extras import Extra, with_extras
from ..findings import ExtraTested, Reason
from ..folds import can_cross_validate
from ..problem import TARGET, Problem
from ..recipes import BASELINE, CUSTOM, Recipe, load_recipe
from .choice import Choice
from .cross_validation import CrossValidated
from .documents import for_documents
from .evidence import Evidence
from .label_free import LabelFree
from .menu import Menu
from .signs import word_shift

AUTO = "auto"


def choose(
    problem: Problem,
    config: Mapping[str, Any],
    extras: Sequence[Extra] = (),
    budget: float | None = None,
    only: Recipe | None = None,
) -> Choice:
    deadline = time.monotonic() + (budget or math.inf)
    has_labels = can_cross_validate(problem)
    config = config if only else for_documents(problem, config, has_labels, deadline)
    menu, shift = Menu(problem, config, extras, only), word_shift(problem)
    if menu.only and not has_labels:
        return replace(_unweighed(problem, menu, menu.recipe(menu.only)), shift=shift)
    words_alike = shift is not None and shift < menu.settings.alike and not menu.differences
    evidence = (CrossValidated if has_labels else LabelFree)(problem, menu, words_alike, deadline)
    reason = _decide(evidence)
    if not reason.is_against_adapting:
        choice = evidence.adapted(reason)
    elif TARGET in menu.differences or (menu.differences and not has_labels):
        # No labels are written as the target's text is, so nothing has spoken against the copies.
        choice = replace(_unweighed(problem, menu, BASELINE), reason=Reason.WORDS_DIFFER)
    else:
        choice = evidence.unadapted(reason)
    return replace(choice, shift=shift, out_of_time=evidence.out_of_time)


def _decide(evidence: Evidence) -> Reason:
    """The cheap questions come first, since an answer to a later one may take many fits."""
    if evidence.menu.only and evidence.has_candidates():
        return Reason.SUITS_START
    if evidence.shows_one_domain():
        return Reason.DOMAINS_ALIKE
    if evidence.is_too_little():
        return Reason.LITTLE_TARGET_DATA
    if not evidence.has_candidates():
        return Reason.NOTHING_ELSE
    if evidence.speaks_against_adapting():
        return Reason.NO_GAIN
    return evidence.reason_to_adapt


def _unweighed(problem: Problem, menu: Menu, recipe: Recipe) -> Choice:
    """With one candidate and no labels to score it on, there is nothing to find out."""
    return Choice(
        recipe(with_extras(menu.representation(problem), menu.extras)),
        [(menu.full(recipe), 1.0)],
        Reason.SUITS_START,
        extras=menu.extras,
        findings=tuple(ExtraTested(extra.name, True, None) for extra in menu.extras),
    )


def named_recipe(method: str, task: str, config: Mapping[str, Any]) -> Recipe | None:
    """None stands for the search. A recipe in the user's config takes its place."""
    if method.lower() != AUTO:
        return load_recipe(method, task, config)
    return load_recipe(CUSTOM, task, config) if "recipe" in config else None


def possible_recipes(method: str, problem: Problem, config: Mapping[str, Any]) -> list[Recipe]:
    """All that the method might run."""
    if recipe := named_recipe(method, problem.data.task.name, config):
        return [recipe]
    menu = Menu(problem, config)
    names = list(chain(*menu.settings.without_labels))
    if can_cross_validate(problem):
        names = [*menu.settings.with_labels, *menu.settings.with_labeller]
    return [menu.representation, *menu.candidates(names)]
