"""Any number of classes for each text."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy import ndarray

from ..crf.arrays import UNKNOWN
from ..data.layers import Layer
from ..data.records import Mention, Record
from ..data.spacy_docs import likely_classes
from .document_classes import DocumentClasses

if TYPE_CHECKING:
    from spacy.tokens import Doc


class Answers(NamedTuple):
    yes: frozenset[str]
    asked: frozenset[str] | None  # the classes that have an answer; None is all


class LabelSets(DocumentClasses):
    component, measure, min_labels = "da_textcat_multilabel", "F1", 1
    layer = Layer(
        name="textcat-multilabel",
        kind="classes",
        field="labels",
        names=("labels", "label", "cats", "accept", "tags"),
        needs="each text's classes: a list or `a;b` in `labels`, or a column for each class",
        several=True,
    )

    def tags(self, record: Record) -> Sequence[Answers | None]:
        classes = record.get(self.layer)
        return [None if classes is None else Answers(frozenset(classes), record.only_types)]

    def codes(self, tags: Sequence[Answers | None], labels: Sequence[str]) -> ndarray:
        """(N, L): 1 for a yes, and 0 for a no."""
        numbers = {label: n for n, label in enumerate(labels)}
        codes = np.full((len(tags), len(labels)), UNKNOWN, np.int32)
        for row, answers in zip(codes, tags, strict=True):
            if answers is not None:
                asked = answers.asked
                row[slice(None) if asked is None else [name in asked for name in labels]] = 0
                row[[numbers[name] for name in answers.yes if name in numbers]] = 1
        return codes

    def decoded(self, record: Record, tags: Sequence[Answers | None]) -> Record:
        return record.with_layer(self.layer, tags[0] and sorted(tags[0].yes))

    def with_items(self, record: Record, items: Iterable[Mention]) -> Record:
        return record.with_layer(self.layer, sorted({item.label for item in items if item.label}))

    def predicted(self, doc: "Doc", spans_key: str) -> tuple[Any, list[Mention]]:
        return likely_classes(doc.cats), []

    def learnt(self, counts: Mapping[Any, int]) -> set[str]:
        return {name for answers in counts if answers for name in answers.yes}

    def counts(self, labels: Sequence[str], gold: ndarray, predicted: ndarray) -> ndarray:
        found, wanted = (predicted == 1) & (gold != UNKNOWN), gold == 1
        return np.column_stack([items.sum(axis=1) for items in (found & wanted, found, wanted)])
