"""A teacher that reads an encoder's states, and a plain student that learns from it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...adapt.auto import MIN_LABELLED
from ...adapt.problem import IGNORED, UNLABELED, Problem
from ...adapt.recipes import load_recipe
from ...adapt.settings import load_settings
from ...training.request import EncoderSettings
from . import tune_step  # noqa: F401 (registers the step)
from .states import encoder_of, text_in_use, with_states
from .view import Encoder, EncoderStates, remembering

_READ_COUNTS = ("context-vectors", "clusters")  # steps that need only the text's word counts


def learns_from_text(problem: Problem, methods: Sequence[str], config: Mapping[str, Any]) -> bool:
    task, names = problem.data.task.name, [name for name in methods if name != "auto"]
    if "auto" in methods:
        if len(problem.folds(problem.target, MIN_LABELLED)) < MIN_LABELLED:
            return True
        search = load_settings(task, config).auto
        names += [search.representation, *search.with_labels]
    steps = (step for name in names for step in load_recipe(name, task, config).steps)
    needs = {need for step in steps if step.name not in _READ_COUNTS for need in step.needs}
    partly_labelled = (problem.codes[problem.tokens(problem.unlabeled)] >= 0).any()
    return bool(needs & {"unlabeled", "text"} or partly_labelled)


def with_encoder(
    problem: Problem, name: str, settings: EncoderSettings, reads_text: bool
) -> tuple[Problem, list[str]]:
    """Text past the settings' limits is left out, which the lines for the verdict say."""
    room = settings.max_source if len(problem.target) else settings.max_source_alone
    used, sizes = [problem.target], np.diff(problem.data.tokens.starts)
    sources = sorted(problem.sources.values(), key=len)
    for n, sequences in enumerate(sources):  # in equal shares, and what a small one leaves
        used.append(problem.sample(sequences, max(1, room // (len(sources) - n)), in_tokens=True))
        room -= int(sizes[np.unique(problem.data.records[used[-1]])].sum())
    taken, offered, notes = sum(map(len, used[1:])), len(problem.source), []
    if taken < offered:
        setting = "max_source" if len(problem.target) else "max_source_alone"
        notes.append(
            f"The encoder read {taken:,} of the {offered:,} source {problem.data.task.units}; "
            f"--set encoder.{setting}=TOKENS changes that."
        )
    if reads_text:
        used.append(problem.sample(problem.unlabeled, settings.max_unlabeled, in_tokens=True))
    unread = np.delete(np.arange(len(problem.parts)), np.concatenate(used))
    problem, encoder = problem.hiding(unread, IGNORED), Encoder(name)
    with remembering():
        states = encoder(text_in_use(problem)[0])
        view = EncoderStates.standardising(encoder, states, settings.length)
        return with_states(problem, view), notes


def taught_by(teacher: Problem, student: Problem, settings: EncoderSettings) -> tuple[Problem, int]:
    """The student's problem, with the teacher's labels on so many unlabelled sequences."""
    sample = student.sample(student.unlabeled, settings.max_unlabeled, in_tokens=True)
    view = encoder_of(teacher)
    assert view is not None
    parts = np.full_like(teacher.parts, IGNORED)
    parts[sample] = UNLABELED
    reader = with_states(teacher.replace(parts=parts), view, view)
    return student.relabelled(sample, reader.predict(sample, teacher.model)), len(sample)
