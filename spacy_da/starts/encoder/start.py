"""Training that starts from an encoder's states, and a plain student that learns from it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from numpy import ndarray
from pydantic import Field

from ...adapt.auto import AUTO, choose, possible_recipes
from ...adapt.auto.menu import Menu
from ...adapt.extras import with_extras
from ...adapt.findings import Distilled, EncoderReadPart, Finding
from ...adapt.folds import can_cross_validate
from ...adapt.problem import IGNORED, Problem
from ...adapt.recipes import Recipe, joined
from ...adapt.settings import (
    Count,
    Positive,
    Section,
    explained,
    load_settings,
    merged,
    start_defaults,
)
from ...adapt.steps import Step
from ...features.encoder.view import Encoder, EncoderStates, remembering, require_transformers
from ...tasks import Task
from ..start import Build, Draft, Materials, Start
from . import tune_step  # noqa: F401 (registers the step)
from .states import text_in_use, with_states

DISTILL = "distill"
_TUNING_FOLDS = 3  # each is tuned anew, which takes most of the time
_READ_COUNTS = ("context-vectors", "clusters", "rewrite")  # steps that only count the text's words


class EncoderSettings(Section):
    student: str  # the recipe for --distill
    tuning: str | None = None  # the recipe of `auto` where there are target labels to tune on
    length: Positive  # the feature scale: the length of a standardised state
    max_source: Count  # the source tokens that are read when the target has labels
    max_source_alone: Count  # the same, when it has none
    max_unlabeled: Count
    depth: Annotated[float, Field(gt=0, le=1)] = 1.0  # the share of the layers that are run


@dataclass(frozen=True)
class EncoderStart(Start):
    name: str
    distill: bool
    settings: EncoderSettings
    user_config: Mapping[str, Any]  # the student's settings are these, without our defaults

    @classmethod
    def of(
        cls,
        encoder: str | os.PathLike[str],
        distill: bool,
        task: Task,
        user_config: Mapping[str, Any],
    ) -> "EncoderStart":
        require_transformers()
        with explained("encoder."):
            given = merged(start_defaults(task.name, "encoder"), user_config)["encoder"]
            settings = EncoderSettings.model_validate(given)
        folder = Path(encoder).expanduser()
        # A folder is made absolute, so that the pipeline finds it from anywhere.
        name = str(folder.resolve()) if folder.is_dir() else os.fspath(encoder)
        return cls(name, distill, settings, user_config)

    def defaults(self, task: Task) -> Mapping[str, Any]:
        return start_defaults(task.name, "encoder")

    def arguments(self) -> dict[str, Any]:
        return {"encoder": self.name, "distill": self.distill}

    def build(self, materials: Materials, build: Build) -> Draft:
        draft = build(materials)
        problem, config = draft.problem, draft.config
        # A noisy source or a base has a recipe of its own, which needs the frozen states.
        if self.settings.tuning and can_cross_validate(problem) and not problem.data.labellers:
            tuning = {"only": self.settings.tuning, "folds": _TUNING_FOLDS}
            config = merged({"auto": {} if _names_candidates(self.user_config) else tuning}, config)
        draft = replace(draft, config=config)
        teacher, findings = self._with_states(problem, _reads_text(draft, materials.methods))
        if not self.distill:
            return replace(draft, problem=teacher, findings=(*draft.findings, *findings))
        sample = self._text_sample(problem)
        return replace(
            draft,
            problem=self._without_our_defaults(problem),
            findings=(*draft.findings, *findings, Distilled(len(sample))),
            student_recipe=partial(self._student_recipe, replace(draft, problem=teacher), sample),
        )

    def _with_states(self, problem: Problem, reads_text: bool) -> tuple[Problem, list[Finding]]:
        """The problem with the encoder's states. Text past the settings' limits is left out."""
        limit = "max_source" if len(problem.target) else "max_source_alone"
        room, sizes = getattr(self.settings, limit), np.diff(problem.data.tokens.starts)
        used, sources = [problem.target], sorted(problem.sources.values(), key=len)
        for n, sequences in enumerate(sources):  # in equal shares, and what a small one leaves
            share = max(1, room // (len(sources) - n))
            used.append(problem.sample(sequences, share, in_tokens=True))
            room -= int(sizes[np.unique(problem.data.records[used[-1]])].sum())
        read, offered = sum(map(len, used[1:])), len(problem.source)
        if reads_text:
            used.append(self._text_sample(problem))
        unread = np.delete(np.arange(len(problem.parts)), np.concatenate(used))
        problem = problem.hiding(unread, IGNORED)
        encoder = Encoder(self.name, depth=self.settings.depth)
        with remembering():
            states = encoder(text_in_use(problem)[0])
            view = EncoderStates.standardising(encoder, states, self.settings.length)
            problem = with_states(problem, view)
        return problem, [EncoderReadPart(read, offered, limit)] if read < offered else []

    def _text_sample(self, problem: Problem) -> ndarray:
        return problem.sample(problem.unlabeled, self.settings.max_unlabeled, in_tokens=True)

    def _without_our_defaults(self, problem: Problem) -> Problem:
        fit = load_settings(problem.data.task.name, self.user_config).fit
        optimizer = fit.make_optimizer(problem.seed, problem.optimizer.threads)
        return problem.replace(optimizer=optimizer)

    def _student_recipe(self, teacher: Draft, sample: ndarray, method: Recipe | None) -> Recipe:
        """`method` trains the teacher, and None stands for `auto`."""
        config = {key: value for key, value in self.user_config.items() if key != "auto"}
        student = Menu(teacher.problem, config).recipe(self.settings.student)
        menu = Menu(teacher.problem, teacher.config)
        if method is None and menu.only:
            method = menu.full(menu.recipe(menu.only))
        teach = Step(DISTILL, partial(_taught, teacher, sample, method), {}, ())
        name = f"{DISTILL}({method.name if method else AUTO})"
        return joined(Recipe(name, (teach,)), student)


def _taught(teacher: Draft, sample: ndarray, method: Recipe | None, student: Problem) -> Problem:
    """With a teacher's labels for the sample. It sees only the labels that the student may see."""
    hidden = np.flatnonzero(student.parts == IGNORED)

    def labels() -> ndarray:
        problem = teacher.problem.hiding(hidden, IGNORED)
        extras = [extra for extra in teacher.extras if not extra.misleads_self_training]
        if method is None:
            solved = choose(problem, teacher.config, extras).problem
        else:
            solved = method(with_extras(problem, extras))
        model, text = solved.as_model().folded(), student.data.text(sample)
        return model.predict(model.scores(text), student.starts(sample), lambda: text).path

    if not len(sample):
        return student
    entry = student.shared_results.entry((DISTILL, hidden.tobytes()), [method])
    return student.relabelled(sample, entry.get(labels))


def _names_candidates(config: Mapping[str, Any]) -> bool:
    return not config.get("auto", {}).keys().isdisjoint({"with_labels", "with_labeller"})


def _reads_text(draft: Draft, methods: Sequence[str]) -> bool:
    """Encoding is slow, so the unlabelled text is read only if something will learn from it."""
    recipes = [
        r for method in methods for r in possible_recipes(method, draft.problem, draft.config)
    ]
    steps = (step for recipe in recipes for step in recipe.steps if step.name not in _READ_COUNTS)
    if any({"unlabeled", "text"} & set(step.needs) for step in steps):
        return True
    return any(extra.labels_text for extra in draft.extras)
