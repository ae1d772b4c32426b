"""Records of all domains as one set of arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np
from numpy import ndarray

from ..crf.arrays import UNKNOWN, bounds
from ..errors import InputError
from ..features.tokens import Tokens
from ..records import Record
from ..tasks import Task

MAX_LABELS = 1000


@dataclass(frozen=True, eq=False)
class Data:
    """What no step changes. It holds no gold labels, so a step cannot see those that are hidden."""

    task: Task
    labels: list[str]
    tokens: Tokens
    source_names: list[str]
    records: ndarray  # (S,): the text that each sequence is, or is in

    @cached_property
    def allowed(self) -> ndarray:
        return self.task.allowed(self.labels)


def to_tokens(task: Task, records: Sequence[Record]) -> tuple[Tokens, ndarray, ndarray]:
    """The tokens without whitespace, a mask of the instances left, and each sequence's record."""
    tokens = Tokens.of(record.words or () for record in records)
    kept = ~np.array([word.isspace() for word in tokens.words])[tokens.ids]
    sequence_records = np.arange(len(records))
    if task.classifies_spans:
        spans = [task.spans(record) for record in records]
        sequence_records = np.repeat(sequence_records, [len(some) for some in spans])
        within = np.array(list(chain.from_iterable(spans)), np.int64).reshape(-1, 2)
        tokens = replace(tokens, spans=within + tokens.starts[sequence_records, None])
    if not kept.all():
        tokens = tokens.without(~kept)
    return tokens, np.ones(len(sequence_records), bool) if task.classifies_spans else kept, sequence_records


def to_codes(task: Task, records: Sequence[Record], n_learnt: int) -> tuple[list[str], ndarray]:
    """The label set of the first `n_learnt` records, and every instance's label in it."""
    tags = [task.tags(record) for record in records]
    labels = task.label_set(set(chain.from_iterable(tags[:n_learnt])) - {None, ""})  # type: ignore[arg-type]
    numbers: dict[str | None, int] = {label: n for n, label in enumerate(labels)}
    flat = list(chain.from_iterable(tags))
    return labels, np.fromiter(map(numbers.get, flat, [UNKNOWN] * len(flat)), np.int32, len(flat))
