"""One pipeline for several tasks. Each is trained in turn, on the pipeline of those before it."""

import os
from collections.abc import Iterator, Mapping
from itertools import combinations
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..tasks import Task, tasks_of
from .request import Request

_MAX_CORPORA = 100
_CORPORA = "source", "target", "unlabeled"


def requests_of(shared: Mapping[str, Any]) -> list[Request]:
    """One for each task. Rules go to the tasks that can use them."""
    tasks = tasks_of(shared.get("task", ()))
    if len(tasks) == 1:
        return [Request.of(**shared)]
    for first, second in combinations(tasks, 2):
        if _output(first) == _output(second):
            raise InputError(
                f"{first.name} and {second.name} would overwrite each other's labels. "
                "Train a pipeline for each."
            )
    if shared.get("column") is not None:
        raise InputError("--column names one task's labels, so it cannot serve several tasks.")
    shared = {**shared, **{role: readable_again(shared.get(role)) for role in _CORPORA}}
    each = [{**shared, "task": task.name} for task in tasks]
    if any(task.has_outside for task in tasks):
        for task, own in zip(tasks, each, strict=True):
            own["rules"] = own.get("rules") if task.has_outside else None
    return [Request.of(**own) for own in each]


def _output(task: Task) -> Any:
    """Where a Doc holds its labels."""
    layer = task.layer
    return layer.kind, layer.token_attributes, layer.kind == "spans" and layer.several


def readable_again(corpus: Any) -> Any:
    """Each task takes its own labels from the corpus, so a stream is kept in memory."""
    if isinstance(corpus, Iterator):
        return list(corpus)
    if type(corpus) is dict:
        return {name: readable_again(one) for name, one in corpus.items()}
    if isinstance(corpus, list):
        is_list_of_corpora = len(corpus) <= _MAX_CORPORA  # a longer list holds examples
        return list(map(readable_again, corpus)) if is_list_of_corpora else corpus
    if isinstance(corpus, str | os.PathLike) and (corpus == "-" or _is_pipe(corpus)):
        raise InputError(f"{corpus} can be read only once. For several tasks, save it as a file.")
    return corpus


def _is_pipe(path: Any) -> bool:
    return os.path.exists(path) and Path(path).is_fifo()


def report_of(path: Any, task: Task) -> Path:
    """report.html becomes report.pos.html."""
    return Path(path).with_suffix(f".{task.name}{Path(path).suffix}")
