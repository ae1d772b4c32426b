"""spaCy's Docs, in memory or in a .spacy file."""

from __future__ import annotations

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from ..data import spacy_docs
from ..data.layers import Layer
from ..data.records import Record
from ..errors import InputError
from .classes import classes_of
from .json_rows import as_json, written_layers
from .reading import BadRecord, Reading
from .text import File, open_file

if TYPE_CHECKING:
    from spacy.tokens import Doc

_SYNONYMS = {"XPOS": "TAG", "UPOS": "POS"}


def parse_doc(doc: Doc, reading: Reading) -> Record:
    """Here --column is `tag` or `pos`, or the key of a span group."""
    layer, column = reading.layer, reading.options.column or ""
    attribute = _SYNONYMS.get(column.upper(), column.upper())
    chosen = layer.kind == "spans" and column in doc.spans
    record = spacy_docs.from_doc(doc, layer, column if chosen else spacy_docs.SPANS_KEY)
    reading.describe("spaCy Docs")
    if layer.kind == "classes" and reading.labelled:
        record.set(layer, classes_of(doc.cats, reading))
    elif chosen:
        record.mentions, _ = spacy_docs.doc_labels(doc, replace(layer, several=True), column)
    elif attribute in layer.token_attributes:
        record.set(layer, spacy_docs.doc_tags(doc, attribute))
    elif column and reading.labelled:
        choices = [*map(str.lower, layer.token_attributes)] or [*doc.spans]
        raise BadRecord(f"the Doc has no {column!r}. Leave --column out, or use one of {choices}.")
    # Keys that are not strings hold extension attributes.
    record.fields = {k: v for k, v in doc.user_data.items() if isinstance(k, str) and k != "weight"}
    return record


def read_docbin(path: File, reading: Reading) -> Iterator[Record]:
    docs = enumerate(_docs(path), 1)
    return reading.records(str(path), docs, lambda doc: parse_doc(doc, reading))


def _docs(path: File) -> Iterator[Doc]:
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    with open_file(path, "rb") as stream:
        content = stream.read()
    try:
        yield from DocBin(store_user_data=True).from_bytes(content).get_docs(Vocab())
    except (ValueError, KeyError, TypeError, IndexError, zlib.error):
        raise InputError(
            f"{path} is not a whole .spacy file. Write it again, or name its --format."
        ) from None


def write_docbin(records: Iterable[Record], first: Layer, counts: Counter[str]) -> Iterator[bytes]:
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    vocab, docs = Vocab(), DocBin(store_user_data=True)
    are_denied: list[bool] = []
    for record in records:
        doc, fields = spacy_docs.to_doc(record, vocab), dict(record.fields)
        for layer in (layers := written_layers(record, first, counts)):
            spacy_docs.set_labels(doc, record, layer)
            given = record.probabilities.get(layer)
            chosen = spacy_docs.likely_classes if layer.several else spacy_docs.best_class
            if layer.kind == "classes" and given and chosen(given) == record.get(layer):
                doc.cats = given
            elif given is not None:
                is_alone = record.layers.keys() <= {first}
                fields["probabilities" if is_alone else f"{layer.name}_probabilities"] = given
        doc.user_data.update(as_json(fields) if fields else {})
        docs.add(doc)
        are_denied.append(any(_denies_others(record, layer) for layer in layers))
    # spaCy takes a class that a Doc does not list to be unknown, not false.
    denied = {name: 0.0 for cats in docs.cats for name in cats}
    pairs = zip(docs.cats, are_denied, strict=True)
    docs.cats = [denied | cats if is_denied else cats for cats, is_denied in pairs]
    yield docs.to_bytes()


def _denies_others(record: Record, layer: Layer) -> bool:
    return layer.kind == "classes" and record.get(layer) is not None and record.only_types is None
