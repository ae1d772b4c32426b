"""The many ways in which a row's fields give its entities."""

import re
from collections.abc import Sequence
from typing import Any

from ..data.records import Record
from . import names
from .classes import as_label
from .offsets import Span
from .reading import BadRecord, Reading, quote
from .tools import prodigy

_WHOLE = re.compile(r"(-?[0-9]{1,12})(?:\.0)?")
_START = ("start", "start_offset", "start_char", "begin")
_END = ("end", "end_offset", "end_char")
_TYPE = ("type", "entity_type", "entity_label", "entity_group", "category", "class", "tag")
_LABEL = ("label", "labels", *_TYPE, "entity")
_TEXT = ("text", "entity_text", "entity_name", "name", "mention", "span", "word", "value", "entity")


def as_list(given: dict[str, Any], text: str) -> list[Any]:
    """Spans that are given by column, as each type's texts, or as each text's type."""
    if isinstance(given.get("start"), list):
        return [dict(zip(given, span, strict=True)) for span in zip(*given.values(), strict=False)]
    pairs = [
        (key, value)
        for key, values in given.items()
        for value in (values if isinstance(values, list) else [values])
        if isinstance(value, str)
    ]
    if sum(key in text for key, _ in pairs) > sum(value in text for _, value in pairs):
        return [{"text": key, "label": value} for key, value in pairs]
    return [{"text": value, "label": key} for key, value in pairs]


def parse_spans(
    items: list[Any], record: Record, places: list[int], reading: Reading
) -> list[Span]:
    """`places` holds the index among the record's words of each token that the row gave."""
    return [span for item in items for span in _spans(_named(item), record, places, reading)]


def _named(item: Any) -> dict[str, Any]:
    match item:
        case dict():
            return dict(item)
        case [str(text), str(label)] if not label.isdigit():
            return {"text": text, "label": label}
        case [*parts]:
            return dict(zip(("start", "end", "label"), parts, strict=False))
    return {}


def _spans(
    given: dict[str, Any], record: Record, places: list[int], reading: Reading
) -> list[Span]:
    """One span, or one for each of its labels."""
    start, end = _offset(given, _START), _offset(given, _END)
    first, last = given.get("token_start"), given.get("token_end")  # Prodigy's end is inclusive
    if start is None and all(isinstance(i, int) and 0 <= i < len(places) for i in (first, last)):
        starts, last = record.word_starts(), places[given["token_end"]]
        start, end = starts[places[given["token_start"]]], starts[last]
        end += len((record.words or [])[last])
    label = given.pop(names.find(_LABEL, given) or "", None)
    label = prodigy.span_label(given, label, reading)
    if start is not None and end is not None:
        text = given["text"] if isinstance(given.get("text"), str) else None
    else:
        text = given.get(names.find(_TEXT, given) or "")
        if text is None or given.get("start") is not None or given.get("end") is not None:
            raise BadRecord(
                f"the span {quote(given)} needs `start` and `end`, as whole numbers, or else only "
                "its `text` and `label`."
            )
        start, text = None, str(text)
    labels = label if isinstance(label, list) else [label]
    return [Span(start, end, as_label(name), text) for name in labels or [None]]


def _offset(span: dict[str, Any], wanted: Sequence[str]) -> int | None:
    """A whole number, also as a data frame or a form saves it: 3.0 or "3"."""
    value = span.get(wanted[0])
    if type(value) is int:
        return value
    whole = _WHOLE.fullmatch(str(span.get(names.find(wanted, span) or "")))
    return int(whole[1]) if whole else None
