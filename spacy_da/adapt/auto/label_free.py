"""Choosing without target labels."""

import time
from bisect import bisect

import numpy as np
from numpy import ndarray

from ...progress import stage
from ...tasks.task import score
from ..problem import IGNORED, Problem
from ..recipes import Recipe
from ..resampling import paired_gain
from .choice import BASELINE, Choice, Estimate, Menu, blended, keep_baseline, source_slice
from .signs import agreement, entity_reserve

_MIN_TEXTS = 50  # less target text than this is no ground for changing the model
_MIN_AGREEMENT = 0.3  # self-training that overturns more has run away
_MAX_LEFT_OUT = 3


def estimate(counts: ndarray, baseline: ndarray, seed: int) -> Estimate:
    _, low, high = paired_gain(counts, baseline, seed)
    before, after = (float(score(some.sum(axis=0))) for some in (baseline, counts))
    return Estimate(before, after, (low, high), len(counts))


def _compare(truth: Problem, held: ndarray, *solved: Problem) -> list[ndarray]:
    return [truth.counts(held, problem.predict(held)) for problem in solved]


def _run(recipes: list[Recipe], problem: Problem) -> list[Problem]:
    return [recipe(problem) for recipe in recipes]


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
        pairs.append(_compare(problem, held, _even_blend(_run(recipes, prepared)), plain))
    if not pairs:
        return None
    ours, theirs = map(np.concatenate, zip(*pairs, strict=True))
    return estimate(ours, theirs, problem.seed)


def choose_without_labels(problem: Problem, menu: Menu, alike: bool, deadline: float) -> Choice:
    if not len(problem.target_text):
        return keep_baseline(problem, "there is no target data to adapt to")
    if alike:
        return keep_baseline(problem, "the target's words are much like the source's")
    if len(np.unique(problem.data.records[problem.unlabeled])) < _MIN_TEXTS:
        return keep_baseline(problem, "there is too little target data to judge by")

    held = source_slice(problem)
    represented = menu.representation(problem)
    plain, prepared = problem.hiding(held, IGNORED), represented.hiding(held, IGNORED)
    evidence, rung = "the target's words differ from the source's", 0
    if menu.settings.reserves and time.monotonic() < deadline:
        reserve = entity_reserve(plain, prepared)
        rung = bisect(menu.settings.reserves, reserve)
        evidence += f", and a model bent on recall finds {reserve:.1f} times as many entities"
    recipes = menu.candidates(menu.settings.without_labels[rung])
    if not recipes or time.monotonic() > deadline:
        return keep_baseline(problem, "nothing else could be tried", out_of_time=bool(recipes))

    tried: dict[str, Estimate | None] = {BASELINE.name: None}
    tried |= {menu.full(recipe).name: None for recipe in recipes}
    members = _run(recipes, prepared)
    adapted = _even_blend(members)
    if (same := agreement(plain, adapted)) < _MIN_AGREEMENT:
        evidence = f"adapting overturned {1 - same:.0%} of its labels, which is a sign of drift"
        return keep_baseline(problem, evidence, tried=tried)
    with stage("leaving out each source"):
        left_out = _leave_out_sources(problem, represented, recipes, deadline)
    if left_out and left_out.interval[1] < 0:
        evidence = "adapting lost when each source played the target"
        return keep_baseline(problem, evidence, tried=tried, on_left_out=left_out)

    on_source = None
    if len(held):
        ours, theirs = _compare(problem, held, adapted, plain)
        on_source, labels = (
            estimate(ours, theirs, problem.seed),
            problem.codes[problem.tokens(held)],
        )
        adapted = _even_blend(
            [m.relabelled(held, labels).replace(parts=problem.parts) for m in members]
        )
    blend = [(menu.full(recipe), 1 / len(recipes)) for recipe in recipes]
    late = time.monotonic() > deadline and len(problem.sources) > 1 and not left_out
    return Choice(adapted, blend, evidence, tried, None, on_source, left_out, out_of_time=late)
