"""The `# key = value` lines above a sentence in CoNLL and CoNLL-U."""

import json
import re
from typing import Any

from ..data.layers import Layer
from ..data.records import Record
from .classes import classes_of, in_one_cell
from .reading import NEW_DOCUMENT, Reading

COMMENT = re.compile(r"# ?([\w.:-]+(?: [\w.:-]+)?) *= *(.*)")


def apply_comments(record: Record, lines: list[str], reading: Reading) -> None:
    """Take the weight, a text's class and other fields from comment lines."""
    matches = filter(None, map(COMMENT.match, lines))
    fields: dict[str, Any] = {found[1]: found[2].strip() for found in matches}
    fields.pop("text", None)
    record.weight = fields.pop("weight", 1.0)
    if reading.kind == "classes":
        given = fields.pop(reading.options.column or reading.layer.field, None)
        record.set(reading.layer, classes_of(given, reading))
    record.fields.update(fields)
    if any(line.startswith(("# newdoc", "#newdoc")) for line in lines):
        record.document = NEW_DOCUMENT


def comment_lines(record: Record, layer: Layer, fields: dict[str, Any]) -> list[str]:
    """Comments for `fields`, then for the record's weight and class."""
    values = dict(fields)
    if record.weight != 1:
        values["weight"] = record.weight
    if layer.kind == "classes":
        values[layer.field] = in_one_cell(record, layer)
        values["probabilities"] = record.probabilities.get(layer)
    return [f"# {key} = {one_line(value)}" for key, value in values.items() if value is not None]


def one_line(value: Any) -> str:
    if not isinstance(value, str):
        value = json.dumps(value, ensure_ascii=False, default=str)
    return re.sub(r"\s*[\r\n\t]\s*", " ", value).strip()
