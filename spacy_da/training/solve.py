"""Applying a named method, or `auto`, to a job's problem, and judging the result."""

import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from ..adapt.auto import choose, named_recipe
from ..adapt.auto.choice import Choice
from ..adapt.calibrating import calibrate
from ..adapt.corrections import label_quality
from ..adapt.extras import with_extras
from ..adapt.findings import Distilled, Reason
from ..adapt.folds import can_cross_validate, has_documents
from ..adapt.held_out import CrossValidation
from ..adapt.partial import marks_only_entities
from ..adapt.problem import Problem
from ..adapt.recipes import BASELINE, Recipe
from ..adapt.resampling import MIN_DOCUMENTS
from ..adapt.span_threshold import with_best_threshold
from ..adapt.steps import supplied
from ..analysis.verdict import Lack, Verdict
from ..errors import InputError
from ..progress import Stopped, until
from .judging import incumbent_of, measure
from .prepare import Job

_TOO_SLOW_TO_REPEAT = {"tune-encoder"}
_SEARCH_SHARE = 0.5  # of a budget; the rest is for the final fits and the verdict


class Solution(NamedTuple):
    problem: Problem  # solved
    steps: list[dict[str, Any]]  # each with its settings
    verdict: Verdict


def solve(job: Job, method: str, budget: float | None = None, judge: bool = True) -> Solution:
    """Without `judge`, nothing is fitted only to tell how good the result is."""
    recipe = named_recipe(method, job.request.task.name, job.draft.config)
    if budget is None or recipe is not None:
        return _judged(job, _chosen(job, recipe, None, judge), judge)
    began = time.monotonic()
    plain = with_extras(job.problem, job.draft.extras).solved()
    choice = Choice(plain, [(BASELINE, 1.0)], Reason.NOTHING_ELSE, extras=job.draft.extras)
    if time.monotonic() - began < budget:  # otherwise not even one fold could be fitted
        with suppress(Stopped), until(time.monotonic() + budget):
            choice = _chosen(job, None, _SEARCH_SHARE * budget, judge)
            return _judged(job, choice, judge)
    return _judged(job, replace(choice, held_out=None, out_of_time=True), judge)


def _chosen(job: Job, recipe: Recipe | None, budget: float | None, judge: bool) -> Choice:
    """None stands for `auto`."""
    draft = job.draft
    student = draft.student_recipe and draft.student_recipe(recipe)
    if recipe is None:
        choice = choose(job.problem, draft.config, draft.extras, budget, student)
    else:
        choice = _applied(job, student or recipe)
        can_repeat = _TOO_SLOW_TO_REPEAT.isdisjoint(step.name for step in recipe.steps)
        if judge and can_repeat and _lack(job, choice, judge) is Lack.CROSS_VALIDATION:
            choice = _cross_validated(job, student or recipe, choice)
    return replace(choice, problem=choice.problem.solved())


def _judged(job: Job, choice: Choice, judge: bool) -> Solution:
    draft = job.draft
    if job.request.task.has_chains and choice.held_out:
        tuned, held_out = with_best_threshold(choice.problem, choice.held_out)
        choice = replace(choice, problem=tuned, held_out=held_out)
    measured, cautions, lack = None, list(job.cautions), _lack(job, choice, judge)
    if lack is None:
        choice, measured, more = measure(job, choice)
        cautions += more
        lack = next(filter(None, map(Lack.from_caution, cautions)), None)
    labellers = job.problem.data.labellers.values() if len(job.problem.target) else ()
    findings = [*(label_quality(job.problem, each) for each in labellers), *draft.findings]
    solved, calibrated = choice.problem.solved(), None
    if choice.is_rival or (choice.out_of_time and choice.reason is Reason.NOTHING_ELSE):
        findings = [finding for finding in findings if not isinstance(finding, Distilled)]
    if lack is None and choice.held_out and (fitted := calibrate(choice.held_out)):
        solved, calibrated = solved.staged(calibration=fitted[0]), fitted[1]
    verdict = replace(
        Verdict.on(job.problem, choice, [*cautions, *findings]),
        incumbent=incumbent_of(job, measured is not None),
        measured=None if lack else measured,
        lack=lack,
        calibrated=calibrated,
        uses_start=_uses_start(job, choice),
        wants_text=job.request.unlabeled is None and choice.reason is not Reason.DOMAINS_ALIKE,
    )
    steps: Mapping[str, Any] = {
        step.key: {"name": step.name, **step.settings}
        for recipe, _ in choice.blend
        for step in recipe.steps
    }
    return Solution(solved.solved(), [*steps.values()], verdict)


def _uses_start(job: Job, choice: Choice) -> bool:
    """Vectors and lists that were left aside are no adaptation."""
    if choice.is_rival or not job.request.starts:
        return False
    labeller, views = job.draft.incumbent, job.problem.featurizer.views
    return bool(
        choice.extras
        or views
        or job.draft.student_recipe
        or (labeller and labeller.labels_new_text)
    )


def _lack(job: Job, choice: Choice, judge: bool) -> Lack | None:
    """Why the held-out labels cannot say what the score on new text will be."""
    problem = job.problem
    if not len(problem.target):
        return Lack.LABELS
    if marks_only_entities(problem, problem.target):
        return Lack.OUTSIDE_WORDS
    if not can_cross_validate(problem):
        return Lack.TEXTS
    if not has_documents(problem, MIN_DOCUMENTS):
        return Lack.DOCUMENTS
    if choice.held_out is None or not judge:
        return Lack.TIME if choice.out_of_time else Lack.CROSS_VALIDATION
    return None


def _applied(job: Job, recipe: Recipe) -> Choice:
    problem = job.problem
    if recipe.lacks(
        supplied(problem.data.task, len(problem.sources), len(problem.target) > 0, True)
    ):
        raise InputError(
            f"{recipe.name} lacks a source to learn from. A source's text that is also in the "
            "target is left out, and so is one with the weight 0. Use the default method."
        )
    solved, applied = recipe.run(with_extras(job.problem, job.draft.extras))
    if solved.prior is None and not solved.instance_weights(solved.labelled).any():
        raise InputError(f"{recipe.name} leaves no labelled example a weight above 0.")
    reason = Reason.NAMED_IDLE if recipe.steps and not applied.steps else Reason.NAMED
    return Choice(solved, [(applied, 1.0)], reason, extras=job.draft.extras)


def _cross_validated(job: Job, recipe: Recipe, choice: Choice) -> Choice:
    validation = CrossValidation(job.problem, job.settings.auto.folds)
    [trial] = validation.run([(with_extras(job.problem, choice.extras), recipe)])
    return replace(choice, held_out=trial and trial.on_target)
