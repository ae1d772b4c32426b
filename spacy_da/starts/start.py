"""The interface of a starting point."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from spacy.language import Language

from ..adapt.data import Corpora
from ..adapt.extras import Extra
from ..adapt.findings import Finding
from ..adapt.labellers import Labeller
from ..adapt.problem import Problem
from ..adapt.recipes import Recipe
from ..model.model import Model
from ..tasks import Task


@dataclass(frozen=True)
class Materials:
    """What a problem is built from."""

    task: Task
    corpora: Corpora
    config: Mapping[str, Any]  # the settings that differ from the task's defaults
    nlp: Language  # the pipeline that our component will join
    methods: Sequence[str]  # those that will be run


@dataclass(frozen=True)
class Draft:
    """A problem, with what the starting points have added to it."""

    problem: Problem
    config: Mapping[str, Any]
    findings: tuple[Finding, ...] = ()
    extras: tuple[Extra, ...] = ()
    incumbent: Labeller | None = None  # what the user had, if that is not a model of the source
    finishing: tuple[Callable[[Model], Model], ...] = ()  # changes to the model before it is saved
    student_recipe: Callable[[Recipe | None], Recipe] | None = None  # from a teacher's method


Build = Callable[[Materials], Draft]


class Start:
    """Something that training starts from besides corpora. Each method is optional."""

    labels_text = False  # whether it can label the target's text, and so stand in for a source

    def defaults(self, task: Task) -> Mapping[str, Any]:
        """Settings that suit this start. The user's own override them."""
        return {}

    def arguments(self) -> dict[str, Any]:
        """The arguments of `spacy_da.train` that give this start, for the pipeline's meta."""
        return {}

    def host(self) -> Language | None:
        """The pipeline that our component joins, in place of a blank one."""
        return None

    def equip(self, nlp: Language) -> None:
        """Add any components that go before ours, once the pipeline has its tokenizer."""

    def build(self, materials: Materials, build: Build) -> Draft:
        """Call `build`, which stands for the plain problem with the earlier starts.

        A start may change the materials before that, and the draft after it.
        """
        return build(materials)
