"""A module for each task: the layer that it learns, its labels, and what is scored."""

from collections.abc import Sequence

from ..data.layers import Layer
from ..errors import InputError
from .document_classes import DocumentClasses
from .entities import Entities
from .entity_types import EntityTypes
from .label_sets import LabelSets
from .lemmas import Lemmas
from .morphology import Morphology
from .nested_spans import NestedSpans
from .parts_of_speech import PartsOfSpeech
from .task import Task

_OF_WORDS = PartsOfSpeech(), Morphology(), Lemmas()
_OF_SPANS = Entities(), NestedSpans(), EntityTypes()
TASKS = {task.name: task for task in (*_OF_WORDS, *_OF_SPANS, DocumentClasses(), LabelSets())}
CHOICES = " or ".join(", ".join(TASKS).rsplit(", ", 1))  # for messages


def get_task(name: str) -> Task:
    name = name.lower().replace("_", "-")
    if name not in TASKS:
        raise InputError(f"Unknown task {name!r}. Use one of: {', '.join(TASKS)}.")
    return TASKS[name]


def tasks_of(names: str | Sequence[str]) -> list[Task]:
    tasks = list(dict.fromkeys(map(get_task, [names] if isinstance(names, str) else names)))
    if not tasks:
        raise InputError(f"Name a task: {CHOICES}.")
    return tasks


def layer_of(wanted: str | Layer) -> Layer:
    return get_task(wanted).layer if isinstance(wanted, str) else wanted
