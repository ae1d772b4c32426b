"""What training did and what is known of its effect, as plain lines and as data."""

import logging
from typing import Any

from ..adapt.auto import MIN_LABELLED
from ..adapt.auto.choice import Choice, Estimate
from ..adapt.problem import Problem
from ..adapt.recipes import Recipe
from ..adapt.weighting import weight_report

logger = logging.getLogger("spacy_da")

_NOTABLE_LOSS = 0.02


def _figures(found: Estimate | None) -> dict[str, Any] | None:
    if found is None:
        return None
    scores = {"baseline": found.baseline, "score": found.score, "gain": found.gain}
    return {**scores, "interval": list(found.interval), "examples": found.size}


def _change(found: Estimate) -> str:
    low, high = (f"{100 * end:+.1f}" for end in found.interval)
    return (
        f"{100 * found.gain:+.1f} points (95% interval {low} to {high}), "
        f"from {100 * found.baseline:.1f} to {100 * found.score:.1f}"
    )


def _notes(problem: Problem) -> list[str]:
    if (report := weight_report(problem)) is None:
        return list(problem.notes)
    if report[1]:
        logger.warning("The weights have collapsed onto a few instances. Add +flatten or +clip.")
    return [*problem.notes, report[0]]


def verdict_of_recipe(recipe: Recipe, solved: Problem) -> dict[str, Any]:
    lines = [f"Trained with {recipe.name}.", *_notes(solved)]
    if recipe.steps:
        lines.append("Whether that beats baseline was not estimated. `spacy-da compare` can tell.")
    figures = dict.fromkeys(["target", "source", "left_out_sources", "word_shift"])
    return {"lines": lines, "chosen": recipe.name, "blend": {recipe.name: 1.0}, **figures}


def verdict_of_choice(choice: Choice) -> dict[str, Any]:
    blend = {recipe.name: share for recipe, share in choice.blend}
    chosen = next(iter(blend))
    if len(blend) > 1:
        chosen = "a blend of " + ", ".join(f"{name} ({s:.0%})" for name, s in blend.items())
    tried = ", ".join(choice.tried or ["baseline"])
    lines = [
        f"Tried: {tried}{'; the budget cut the search short' * choice.out_of_time}.",
        f"Chose: {chosen}, since {choice.evidence}.",
        *_notes(choice.problem),
        *_effects(choice),
        f"Next: {_advice(choice)}",
    ]
    candidates = [
        {"method": name, "evidence": "cross-validation" if found else "no labels"}
        | (_figures(found) or dict.fromkeys(["score", "gain", "interval"]))
        for name, found in choice.tried.items()
    ]
    return {
        "lines": lines,
        "chosen": chosen,
        "blend": blend,
        "candidates": candidates,
        "target": _figures(choice.on_target),
        "source": _figures(choice.on_source),
        "left_out_sources": _figures(choice.on_left_out),
        "word_shift": choice.shift,
    }


def _adapted(choice: Choice) -> bool:
    return bool(choice.blend[0][0].steps)


def _effects(choice: Choice) -> list[str]:
    task, lines = choice.problem.data.task, []
    has_labels = len(choice.problem.target) > 0
    if not _adapted(choice):
        reason = "There was little to adapt" if choice.alike else "No method was applied"
        lines.append(f"{reason}: the model is a plain fit of all the labelled data.")
    elif choice.on_target:
        sure = "" if choice.on_target.interval[0] > 0 else " That may be no gain at all."
        lines.append(f"Estimated {task.measure} over baseline: {_change(choice.on_target)}.{sure}")
    else:
        lack = (
            f"from under {MIN_LABELLED} distinct texts" if has_labels else "without target labels"
        )
        lines.append(f"The gain on your text cannot be estimated {lack}.")
    if choice.on_left_out:
        lines.append(
            f"With each source in turn as the target: {_change(choice.on_left_out)}. "
            "Your text may differ."
        )
    if found := choice.on_source:
        against = ", against baseline" * has_labels
        lines.append(f"On {found.size:,} held-out source {task.units}{against}: {_change(found)}.")
    elif _adapted(choice) and len(choice.problem.source):
        lines.append("The source is too small to measure what was lost on it.")
    return lines


def _advice(choice: Choice) -> str:
    problem, units = choice.problem, choice.problem.data.task.units
    advice = f"label more {units} (`spacy-da suggest` picks them) and add them to --target."
    if choice.out_of_time:
        advice = "raise --budget, so that every candidate is tried."
    elif not len(problem.unlabeled) and not choice.alike:
        advice = f"add some thousands of unlabelled target {units} as --unlabeled."
    elif not len(problem.target):
        advice = f"label about 100 {units} (`spacy-da suggest` picks them) and add --target."
    if choice.on_source and choice.on_source.gain < -_NOTABLE_LOSS:
        advice += " For text like the source, keep a model trained on the source alone."
    return advice
