"""Prodigy: what its answers mean, and tasks to load into it."""

from collections import Counter
from dataclasses import replace
from typing import Any

from ...data.layers import Layer
from ...data.records import Record
from ..classes import Asked, negative_class
from ..json_rows import as_row, dumps, scored_spans
from ..reading import Reading

Row = dict[str, Any]

_YES_OR_NO_VIEWS = ("ner", "pos", "spans")
UNMARKED = object()  # as a row's `unknown`: all that its spans leave out


def is_row(row: Row) -> bool:
    return row.get("answer") in ("accept", "reject", "ignore")


def plain_fields(row: Row, column: str | None, reading: Reading) -> Row | None:
    if not reading.labelled:
        return row
    answer, view, spans = row["answer"], str(row.get("_view_id")), row.get("spans")
    chosen = row.pop("accept", None) if reading.kind == "classes" else None
    # With one label there are no options, and an `accept` that the task came with is left in it.
    has_options = "options" in row or view == "choice" or "label" not in row
    if isinstance(chosen, list) and has_options and view != "classification":
        row["label"] = chosen
    elif reading.has_sets and answer != "ignore" and isinstance(asked := row.pop("label", 0), str):
        return row | {"label": Asked(asked, answer == "accept"), "answer": "accept"}
    elif reading.kind == "classes" and answer == "reject" and isinstance(row.get("label"), str):
        return row | {"label": negative_class(row["label"], reading), "answer": "accept"}
    is_question = _asks_of_spans(row)
    if (
        answer == "reject"
        and is_question
        and reading.layer.is_exhaustive
        and isinstance(spans, list)
    ):
        row["spans"] = [span | {"answer": answer} for span in spans if isinstance(span, dict)]
    elif answer != "accept":
        reading.count("records with the answer reject or ignore skipped")
        return None
    if isinstance(spans, list):
        if has_tag_spans := reading.kind == "words" and view.startswith("pos"):
            row.pop("tags", None)  # they are the tags from before the correction
        if (
            (is_question or has_tag_spans)
            and reading.kind != "classes"
            and not reading.layer.is_given
        ):
            row["unknown"] = UNMARKED  # a yes or no says nothing about the words around
            del row["answer"]
    elif reading.kind == "spans" and not row.keys() & {"entities", "tags", "ner_tags"}:
        row["spans"] = []  # Prodigy leaves `spans` out where nothing was marked
    return row


def _asks_of_spans(row: Row) -> bool:
    """Whether the annotator said yes or no to the spans shown, as in ner.teach and pos.teach."""
    match row:
        case {"spans": [{"score": _, "source": _}]} if "_view_id" not in row:  # older versions
            return True
    return row.get("_view_id") in _YES_OR_NO_VIEWS


def format_task(record: Record, layer: Layer, counts: Counter[str]) -> str:
    """As our JSONL, but with tags as spans, and a class as the option that is chosen."""
    if layer.kind == "words":
        scored = scored_spans(record, layer)
        layer = replace(layer, kind="spans", field="spans", attribute="mentions")
        record = record.with_layer(layer, [mark for mark, _ in scored])
        record.probabilities = (
            {layer: [share for _, share in scored]} if record.probabilities else {}
        )
    row = as_row(record, layer, counts)
    for key in ("unknown", "probabilities", "answer", "_view_id"):  # stale once it is corrected
        row.pop(key, None)
    if layer.kind == "classes":
        row.pop("tokens", None)
        row["accept"] = record.classes(layer)
    for token in row.get("tokens", ()) if record.words else ():
        token.setdefault("ws", token["end"] < len(record.text))
    return dumps(row) + "\n"
