"""Entities as BIO labels: Begin, Inside and Outside."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy import ndarray

from ..crf.arrays import UNKNOWN
from ..data.bio import longest, spans_from_tags
from ..data.layers import Layer
from ..data.records import Mention, Record
from ..data.spacy_docs import character_spans, token_spans, unknown_runs
from .task import Task

TokenSpan = tuple[int, int, str | None]

OUTSIDE = 0  # the number of the label O


def _has_prefix(labels: Sequence[str], letter: str) -> ndarray:
    return np.array([label[0] == letter for label in labels] + [False])  # the last is UNKNOWN's


def span_tags(label: str, length: int) -> list[str]:
    return [f"B-{label}"] + [f"I-{label}"] * (length - 1)


def find_entities(labels: Sequence[str], path: ndarray) -> tuple[ndarray, ndarray]:
    """The first token and the end of each entity in a valid path."""
    firsts = np.flatnonzero(_has_prefix(labels, "B")[path])
    others = np.append(np.flatnonzero(~_has_prefix(labels, "I")[path]), len(path))
    return firsts, others[np.searchsorted(others, firsts, side="right")]


def with_b_last(labels: Sequence[str], path: ndarray) -> ndarray:
    """The labels as they would be if the text ran from right to left."""
    (firsts, ends), turned = find_entities(labels, np.maximum(path, UNKNOWN)), path.copy()
    turned[firsts] += 1
    turned[ends - 1] -= 1
    return turned


class Entities(Task):
    assigns: tuple[str, ...] = ("doc.ents",)
    component, measure, has_outside = "da_ner", "F1", True
    layer = Layer(
        name="ner",
        kind="spans",
        field="spans",
        names=("ner_tags", "ner_tag", "ner", "ne", "entity", "bio", "iob")
        + ("tags", "tag", "labels", "label"),
        needs='entities: a column of B-/I-/O tags, or `spans` ("spans": [] where there are none)',
        nouns=("entity", "type"),
        attribute="mentions",
        conllu_columns=("NER", "NE"),
    )

    def tags(self, record: Record) -> Sequence[str | None]:
        spans = longest(token_spans(record, record.mentions)) if record.mentions else ()
        return self._chain(record, spans)

    def _chain(self, record: Record, spans: Iterable[TokenSpan]) -> Sequence[str | None]:
        """The tags for some of the record's spans, which do not overlap."""
        unmarked = None if record.mentions is None else "O"
        tags: list[str | None] = [unmarked] * len(record.words or ())
        for first, end, _ in token_spans(record, record.unknown) if record.unknown else ():
            tags[first:end] = [None] * (end - first)
        for first, end, label in spans:
            tags[first:end] = span_tags(label, end - first) if label else [None] * (end - first)
        return tags

    def decoded(self, record: Record, tags: Sequence[str | None]) -> Record:
        mentions = character_spans(record, spans_from_tags(tags))
        return replace(record, mentions=mentions, unknown=unknown_runs(record, tags))

    def with_items(self, record: Record, items: Iterable[Mention]) -> Record:
        return replace(record, mentions=list(items), unknown=[])

    def label_set(self, tags: Iterable[str]) -> list[str]:
        types = sorted({tag[2:] for tag in tags if tag != "O"})
        return ["O", *(f"{letter}-{name}" for name in types for letter in "BI")]

    def classes(self, labels: Sequence[str]) -> tuple[list[str], ndarray]:
        names = list(dict.fromkeys(label[2:] for label in labels[1:]))
        return ["O", *names], np.array([0] + [1 + names.index(label[2:]) for label in labels[1:]])

    def names(self, labels: Sequence[str]) -> list[str]:
        return self.classes(labels)[0][1:]

    def allowed(self, labels: Sequence[str]) -> ndarray:
        kinds = np.append(self.classes(labels)[1], OUTSIDE)
        return ~_has_prefix(labels, "I")[None] | (kinds[:, None] == kinds)

    def opens_item(self, labels: Sequence[str]) -> ndarray:
        return _has_prefix(labels, "B")[:-1]

    def counts(self, labels: Sequence[str], gold: ndarray, predicted: ndarray) -> ndarray:
        ends = np.zeros((2, len(gold)), np.int64)
        for row, path in zip(ends, (predicted, gold), strict=True):
            firsts, row[firsts] = find_entities(labels, path)
        found, wanted = (ends[0] > 0) & (gold != UNKNOWN), ends[1] > 0
        return np.column_stack([wanted & (ends[0] == ends[1]) & (gold == predicted), found, wanted])
