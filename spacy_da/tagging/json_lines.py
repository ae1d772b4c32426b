"""A batch of tagged Docs as JSONL, straight from the Docs' arrays.

This gives the same text as the JSONL writer in `formats` does, several times as fast, since it
makes no Record, Span or dict. A property test holds the two together.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from json.encoder import encode_basestring as _quote
from typing import Any

import numpy as np
from numpy import ndarray
from spacy.attrs import ENT_IOB, ENT_TYPE, IDX, LENGTH, ORTH, SPACY, TAG
from spacy.tokens import Doc

from ..crf.arrays import bounds
from ..data.records import Record
from ..formats.jsonl import format_jsonl

_OWN_FIELDS = frozenset({"text", "tokens", "tags", "spans", "probabilities"})
_INSIDE, _BEGIN = 1, 3  # values of ENT_IOB
_TOKEN_ENDINGS = np.array([', "ws": false}', ', "ws": true}', "}"], object)


def can_spell(records: Sequence[Record], task: str) -> bool:
    """A field that has the name of one of ours needs the general writer, which reports it."""
    return task in ("pos", "ner") and all(_OWN_FIELDS.isdisjoint(r.fields) for r in records)


def spell(records: Sequence[Record], docs: Sequence[Doc], task: str, labels_only: bool) -> str:
    """The Docs must have been annotated by our component alone, so that no label is missing."""
    table = _TokenTable(docs, TAG if task == "pos" else ENT_TYPE)
    lists = {} if labels_only else {"tokens": table.token_objects()}
    if task == "ner":
        lists["spans"] = table.span_objects([record.text for record in records], not labels_only)
    else:
        lists["tags"] = table.strings_of(table.labels)
        if labels_only:
            lists["tokens"] = table.strings_of(table.words)
    parts: list[str] = []
    for number, record in enumerate(records):
        parts += '{"text": ', _quote(record.text)
        for name, items in lists.items():
            parts += f', "{name}": [', items[number], "]"
        parts.append(_other_fields(record, task) if record.fields else "}\n")
    return "".join(parts)


class _TokenTable:
    """The tokens of all the Docs, in arrays. Each method gives the items of a JSON list per Doc."""

    def __init__(self, docs: Sequence[Doc], label: int) -> None:
        attributes: Any = [ORTH, label, IDX, LENGTH, SPACY, ENT_IOB]
        columns = np.concatenate([doc.to_array(attributes) for doc in docs]).T
        self.docs, self.words, self.labels = docs, columns[0], columns[1]
        self.starts, lengths, self.spaces, self.marks = columns[2:].astype(np.int64)
        self.ends = self.starts + lengths
        self.sizes = np.array([len(doc) for doc in docs])
        self.edges = bounds(self.sizes)
        self.ids = np.arange(len(self.words)) - np.repeat(self.edges[:-1], self.sizes)

    def strings_of(self, keys: ndarray) -> list[str]:
        return _joined(self._quoted(keys).tolist(), self.edges)

    def token_objects(self) -> list[str]:
        unspaced = np.repeat([doc.has_unknown_spaces for doc in self.docs], self.sizes)
        endings = _TOKEN_ENDINGS[np.where(unspaced, 2, self.spaces)]
        rows = _rows(self._quoted(self.words), self.starts, self.ends, self.ids, endings)
        tokens = [
            f'{{"text": {word}, "start": {start}, "end": {end}, "id": {number}{ending}'
            for word, start, end, number, ending in rows
        ]
        return _joined(tokens, self.edges)

    def span_objects(self, texts: list[str], with_token_ids: bool) -> list[str]:
        firsts = np.flatnonzero(self.marks == _BEGIN)
        others = np.append(np.flatnonzero(self.marks != _INSIDE), len(self.marks))
        lasts = others[np.searchsorted(others, firsts, side="right")] - 1
        owners = np.searchsorted(self.edges, firsts, side="right") - 1
        labels = self._quoted(self.labels[firsts])
        places = self.starts[firsts], self.ends[lasts], self.ids[firsts], self.ids[lasts]
        spans = []
        for owner, label, start, end, first, last in _rows(owners, labels, *places):
            text = _quote(texts[owner][start:end])
            ids = f', "token_start": {first}, "token_end": {last}' if with_token_ids else ""
            spans.append(
                f'{{"start": {start}, "end": {end}, "text": {text}, "label": {label}{ids}}}'
            )
        return _joined(spans, np.searchsorted(firsts, self.edges))

    def _quoted(self, keys: ndarray) -> ndarray:
        """Each hash's string as JSON, and null for 0."""
        distinct, numbers = np.unique(keys, return_inverse=True)
        strings = self.docs[0].vocab.strings
        spelt = [_quote(strings[key]) if key else "null" for key in distinct.tolist()]
        return np.array(spelt, object)[numbers]


def _rows(*columns: ndarray) -> Any:
    return zip(*(column.tolist() for column in columns), strict=True)


def _joined(items: list[str], edges: ndarray) -> list[str]:
    return [", ".join(items[first:end]) for first, end in pairwise(edges.tolist())]


def _other_fields(record: Record, task: str) -> str:
    line = format_jsonl(Record("", fields=record.fields), task, Counter())
    return line.removeprefix('{"text": ""')
