"""What differs by task: records to labels, and scoring."""

from ..errors import InputError
from .classify import DocumentClasses, EntityTypes, PartsOfSpeech
from .entities import Entities
from .task import Task

TASKS = {t.name: t for t in (PartsOfSpeech(), Entities(), EntityTypes(), DocumentClasses())}


def get_task(name: str) -> Task:
    name = name.lower().replace("_", "-")
    if name not in TASKS:
        raise InputError(f"Unknown task {name!r}. Use one of: {', '.join(TASKS)}.")
    return TASKS[name]
