"""An input's other fields go to the output, under names that cannot be read back as its labels."""

from collections import Counter
from dataclasses import replace
from functools import cache
from typing import Any

from ..data.layers import Layer
from ..data.records import Record
from . import names
from .options import OFFSETS
from .tools import TOOLS

_SHEETS, _TOOLS = ("csv", "xlsx"), ("prodigy", "doccano", "label-studio")
_HEADINGS = {*names.WORD, *names.SENTENCE_ID, names.ROW_ORDER, "probability", ""}
_HEADINGS |= {"annotation", "annotations"}


def with_harmless_fields(record: Record, layer: Layer, format: str, counts: Counter[str]) -> Record:
    """A field that would steer the reading of this format gets a prefix."""
    has_labels = not (record.tags is record.mentions is record.label is record.get(layer) is None)
    is_copy = format == "jsonl" and not has_labels
    new_names: dict[str, str] = {}
    for given in () if is_copy else misleading_fields(record.fields, layer, format):
        name = given
        while name in (*record.fields, *new_names.values()):
            name = f"{names.INPUT}{name}"
        new_names[given] = name
        counts[f"values of the field `{given}` written as `{name}`"] += 1
    fields = {new_names.get(key, key): value for key, value in record.fields.items()}
    return replace(record, fields=fields) if new_names else record


def misleading_fields(fields: dict[str, Any], layer: Layer, format: str) -> list[str]:
    return [name for name in fields if _misleads(name, fields, layer, format)]


def _misleads(given: str, fields: dict[str, Any], layer: Layer, format: str) -> bool:
    name, value = names.plain(given), fields[given]
    if name == "weight":  # JSONL keeps an input's own weights
        return format != "jsonl"
    if format not in ("jsonl", *_TOOLS, *_SHEETS):
        return False
    # In a sheet any cell may be read as a label or a list. In JSON few strings may.
    is_class = layer.kind == "classes" and layer.several and name in layer.names
    is_tags = layer.kind == "spans" and name in names.SPANS and isinstance(value, str)
    may_be_read = format in _SHEETS or isinstance(value, list | dict) or is_class or is_tags
    if name in _rivals(layer, format) and may_be_read:
        return True
    match given, value:
        case ("unknown", list()) | ("_view_id", "ner" | "pos" | "spans" | "pos_manual"):
            return format != "prodigy"  # whose writer leaves them out
        case ("answer", "accept") if format != "doccano":  # it changes nothing beside `spans`
            return False
        case ("Comments" | "annotation_approver", _):
            return layer.kind == "classes" or isinstance(value, list)
        case ("offsets", str()):
            return value in OFFSETS
    row = {"text": "", layer.field: []} | fields
    return any(given in tool.marks and tool.is_row(row) for tool in TOOLS) and given != "spans"


@cache
def _rivals(layer: Layer, format: str) -> set[str]:
    """The names that a reader prefers to those that we write, or takes together with them."""
    labels = (*layer.names, "label")
    rivals = {"weights", "spaces", *(("accept", *names.WORDS) if layer.kind == "classes" else ())}
    if format == "jsonl":  # its own field comes first, except for pos
        return {*rivals, *(labels[: labels.index(layer.field)] if layer.kind == "words" else ())}
    rivals |= {*labels[: labels.index("label") + 1], *names.WORDS, *names.SPANS}
    return rivals | _HEADINGS if format in _SHEETS else rivals
