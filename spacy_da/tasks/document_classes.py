"""One class for each text."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..data.layers import Layer
from ..data.records import Mention, Record
from .task import Task

if TYPE_CHECKING:
    from spacy.tokens import Doc


class DocumentClasses(Task):
    component, units, classifies_spans = "da_textcat", "documents", True
    assigns = ("doc.cats",)
    layer = Layer(
        name="textcat",
        kind="classes",
        field="label",
        names=("label", "cats", "accept", "labels"),
        needs="exactly one class for each text, in a `label` column or field",
        attribute="label",
    )

    def tags(self, record: Record) -> Sequence[Any]:
        return [record.label]

    def spans(self, record: Record) -> list[tuple[int, int]]:
        return [(0, len(record.words or ()))]

    def decoded(self, record: Record, tags: Sequence[Any]) -> Record:
        return replace(record, label=tags[0])

    def with_items(self, record: Record, items: Iterable[Mention]) -> Record:
        return replace(record, label=next((item.label for item in items), None))

    def predicted(self, doc: "Doc", spans_key: str) -> tuple[Any, list[Mention]]:
        return max(doc.cats, key=doc.cats.__getitem__, default=None), []

    def is_same_label_set(self, ours: set[str], theirs: set[str]) -> bool:
        return not ours.isdisjoint(theirs)
