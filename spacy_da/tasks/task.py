"""What every task provides."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from itertools import repeat
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy import ndarray

from ..crf.arrays import UNKNOWN, any_order
from ..data.layers import Layer
from ..data.records import Mention, Record
from ..data.spacy_docs import doc_labels

if TYPE_CHECKING:
    from spacy.tokens import Doc


class Task(ABC):
    """An *instance* gets one label: a token, a mention or a document.

    An *item* is what is scored: a tagged word, an entity, a typed mention or a class.
    """

    layer: Layer  # what it learns, and where files and Docs hold that
    component: str
    measure = "accuracy"
    units = "sentences"  # what a training sequence is, in messages
    classifies_spans = False  # whether each instance is a span, in a chain of length one
    assigns: tuple[str, ...] = ()  # what a spaCy component that does the task declares
    min_labels = 2  # with fewer, there is nothing to tell apart
    has_edits = False  # whether a label says how to change its word
    has_outside = False  # whether the labels are BIO, in which O is no item

    @property
    def name(self) -> str:
        return self.layer.name

    @property
    def labels_whole_texts(self) -> bool:
        """Whether the label of a part says nothing of the whole's."""
        return self.layer.kind == "classes"

    @property
    def has_sets(self) -> bool:
        """Whether an instance has any number of labels, each with a yes or no of its own."""
        return self.labels_whole_texts and self.layer.several

    @property
    def has_chains(self) -> bool:
        """Whether its spans may overlap, so that one chain of labels cannot hold them."""
        return self.layer.is_exhaustive and self.layer.several

    @property
    def has_one_class(self) -> bool:
        return self.labels_whole_texts and not self.layer.several

    @abstractmethod
    def tags(self, record: Record) -> Sequence[Any]:
        """A tokenised record's label, or set of labels, for each instance; None if unknown."""

    def further_tags(self, record: Record) -> list[Sequence[str | None]]:
        """The same for each further chain, where one cannot hold all the items."""
        return []

    def codes(self, tags: Sequence[Any], labels: Sequence[str]) -> ndarray:
        """The tags as the engine takes them."""
        numbers = {label: n for n, label in enumerate(labels)}
        return np.fromiter(map(numbers.get, tags, repeat(UNKNOWN)), np.int32, len(tags))

    def items(self, record: Record) -> list[Mention]:
        return [mark for mark in record.marks(self.layer) if mark.label]

    @abstractmethod
    def decoded(self, record: Record, tags: Sequence[Any]) -> Record:
        """The inverse of `tags`: a copy of the tokenised record with these labels."""

    @abstractmethod
    def with_items(self, record: Record, items: Iterable[Mention]) -> Record:
        """The inverse of `items`: a copy of the record that holds these items and no others."""

    def unlabelled(self, record: Record) -> Record:
        """All that a labeller may see of the record."""
        return Record(record.text, record.words, record.spaces, document=record.document)

    def answered(self, record: Record, items: Iterable[Mention]) -> Record:
        """The record's own instances, with the labels of those items that fit them."""
        return self.with_items(record, items)

    def predicted(self, doc: "Doc", spans_key: str) -> tuple[Any, list[Mention]]:
        """The layer's labels in a Doc that a pipeline has run on, and where they are unknown."""
        return doc_labels(doc, self.layer, spans_key)

    def unknown(self, record: Record) -> list[Mention]:
        """Where the record's labels are not known."""
        return record.unknown

    def labels_in(self, records: Iterable[Record]) -> set[str]:
        return {item.label for record in records for item in self.items(record) if item.label}

    def is_same_label_set(self, ours: set[str], theirs: set[str]) -> bool:
        """Whether one output may hold both. Entity types of two sets can stand side by side."""
        return True

    def spans(self, record: Record) -> list[tuple[int, int]]:
        """The token range of each instance, for tasks that classify spans."""
        raise NotImplementedError

    def learnt(self, counts: Mapping[Any, int]) -> set[str]:
        """The labels that a model gets, from how often each tag occurs. The rest are unknown."""
        return set(filter(None, counts))

    def label_set(self, tags: Iterable[str]) -> list[str]:
        return sorted(tags)

    def classes(self, labels: Sequence[str]) -> tuple[list[str], ndarray]:
        """What labels stand for, such as entity types, and which of those each belongs to."""
        return list(labels), np.arange(len(labels))

    def parts(self, label: str) -> list[str]:
        """What the label may have in common with others."""
        return []

    def names(self, labels: Sequence[str]) -> list[str]:
        return list(labels)

    def allowed(self, labels: Sequence[str]) -> ndarray:
        return any_order(len(labels))

    def opens_item(self, labels: Sequence[str]) -> ndarray:
        return np.ones(len(labels), bool)

    def counts(self, labels: Sequence[str], gold: ndarray, predicted: ndarray) -> ndarray:
        """(N, 3): the correct, predicted and gold items that start at each instance."""
        known = gold != UNKNOWN
        return np.column_stack([gold == predicted, known, known])


def score(counts: ndarray) -> Any:
    """F1 from (..., 3) summed counts. It is accuracy when each item gets one prediction."""
    return 2 * counts[..., 0] / np.maximum(counts[..., 1] + counts[..., 2], 1e-9)
