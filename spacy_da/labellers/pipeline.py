"""Reading the labels that any spaCy pipeline has set."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from ..data.records import Mention
from ..data.spacy_docs import SPANS_KEY, doc_tags, from_doc
from ..tasks import Task


def name_of(pipeline: Any) -> str:
    """The path or name that the user gave, or else the name in a loaded pipeline's meta."""
    if isinstance(pipeline, Language):
        return f"{pipeline.lang}_{pipeline.meta['name']}"
    return os.fspath(pipeline)


def items_of(
    doc: Doc, task: Task, universal: bool = False, spans_key: str = SPANS_KEY
) -> list[Mention]:
    """By characters, since a component may merge or split tokens. `universal` prefers the POS."""
    record = from_doc(doc, task.layer, spans_key)
    if universal:
        record.tags = doc_tags(doc, "POS") or record.tags
    items = task.items(record)
    return [Mention(0, 0, item.label) for item in items] if task.labels_whole_texts else items


def renamed(items: Iterable[Mention], task: Task, names: Mapping[str, str | None]) -> list[Mention]:
    """Under the user's names. An entity whose type becomes O is dropped."""
    named = (Mention(start, end, names.get(str(label), label)) for start, end, label in items)
    return [item for item in named if item.label != "O" or not task.has_outside]
