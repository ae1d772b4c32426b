"""Choosing without target labels."""

import time
from bisect import bisect
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy import ndarray

from ...progress import stage
from ..extras import with_extras
from ..findings import EntityReserve, Estimate, ExtraTested, Finding, Reason
from ..held_out import source_slice
from ..parallel import side_by_side
from ..problem import IGNORED, Problem
from ..recipes import BASELINE, Recipe
from ..resampling import estimate
from .choice import Choice, Menu, blended, keep_baseline
from .signs import agreement, entity_reserve

_MIN_TEXTS = 50  # less target text than this is no ground for changing the model
_MIN_AGREEMENT = 0.3  # self-training that keeps fewer of the baseline's labels has run away
_MAX_LEFT_OUT = 3  # each source that plays the target costs a whole run


def _counts(truth: Problem, held: ndarray, *solved: Problem) -> list[ndarray]:
    return [truth.counts(held, problem.predict(held)) for problem in solved]


def _run(recipes: Sequence[Recipe], problem: Problem) -> list[Problem]:
    return side_by_side(partial(lambda recipe: recipe(problem).solved(), r) for r in recipes)


def _even_blend(problems: list[Problem]) -> Problem:
    return blended(problems, [1 / len(problems)] * len(problems))


def _leave_out_sources(
    problem: Problem, represented: Problem, recipes: list[Recipe], deadline: float
) -> Estimate | None:
    """Each source in turn plays the target, with its labels hidden."""
    pairs = []
    for held in list(problem.sources.values())[:_MAX_LEFT_OUT] * (len(problem.sources) > 1):
        if time.monotonic() > deadline:
            break
        plain, prepared = (
            p.hiding(p.target_text, IGNORED).hiding(held) for p in (problem, represented)
        )
        pairs.append(_counts(problem, held, _even_blend(_run(recipes, prepared)), plain))
    if not pairs:
        return None
    adapted, unadapted = map(np.concatenate, zip(*pairs, strict=True))
    return estimate(adapted, unadapted, problem.seed)


def _reason_to_stay(problem: Problem, alike: bool) -> Reason | None:
    if not len(problem.target_text):
        return Reason.NO_TARGET_DATA
    if alike:
        return Reason.DOMAINS_ALIKE
    if len(np.unique(problem.data.records[problem.unlabeled])) < _MIN_TEXTS:
        return Reason.LITTLE_TARGET_DATA
    return None


def choose_without_labels(problem: Problem, menu: Menu, alike: bool, deadline: float) -> Choice:
    findings: list[Finding] = [ExtraTested(extra.name, True, None) for extra in menu.extras]

    def stay(reason: Reason, **found: Any) -> Choice:
        found |= {"extras": menu.extras, "findings": tuple(findings)}
        return keep_baseline(with_extras(problem, menu.extras), reason, **found)

    if not menu.settings.only and (reason := _reason_to_stay(problem, alike)):
        return stay(reason)
    represented = with_extras(menu.representation(problem), menu.extras)
    if menu.settings.only:
        only = menu.recipe(menu.settings.only)
        found: dict[str, Any] = {"extras": menu.extras, "findings": tuple(findings)}
        return Choice(only(represented), [(menu.full(only), 1.0)], Reason.SUITS_START, **found)

    held, rung = source_slice(problem), 0
    plain, prepared = problem.hiding(held, IGNORED), represented.hiding(held, IGNORED)
    if menu.settings.reserves and time.monotonic() < deadline:
        reserve = entity_reserve(plain, prepared)
        rung = bisect(menu.settings.reserves, reserve)
        findings.append(EntityReserve(reserve))
    recipes = menu.candidates(menu.without_labels[rung])
    if not recipes or time.monotonic() > deadline:
        return stay(Reason.NOTHING_ELSE, out_of_time=bool(recipes))

    tried: dict[str, Estimate | None] = {BASELINE.name: None}
    tried |= {menu.full(recipe).name: None for recipe in recipes}
    members = _run(recipes, prepared)
    adapted = _even_blend(members)
    if agreement(plain, adapted) < _MIN_AGREEMENT:
        return stay(Reason.RAN_AWAY, tried=tried)
    with stage("leaving out each source"):
        left_out = _leave_out_sources(problem, represented, recipes, deadline)
    if left_out and left_out.interval[1] < 0:
        return stay(Reason.LOST_ON_SOURCES, tried=tried, on_left_out=left_out)

    on_source = None
    if len(held):
        after, before = _counts(problem, held, adapted, plain)
        on_source = estimate(after, before, problem.seed)
        labels = problem.codes[problem.tokens(held)]
        whole = [m.relabelled(held, labels).replace(parts=problem.parts) for m in members]
        adapted = _even_blend(side_by_side(member.solved for member in whole))
    return Choice(
        adapted,
        [(menu.full(recipe), 1 / len(recipes)) for recipe in recipes],
        Reason.WORDS_DIFFER,
        tried,
        menu.extras,
        on_source=on_source,
        on_left_out=left_out,
        findings=tuple(findings),
        out_of_time=time.monotonic() > deadline and len(problem.sources) > 1 and not left_out,
    )
