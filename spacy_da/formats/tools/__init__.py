"""The files of annotation tools. Each tool's JSON is rewritten into our own plain fields."""

from collections.abc import Iterator
from typing import Any

from ..reading import Reading
from . import bioc, dataturks, doccano, label_studio, prodigy, spacy_json

# Each module has `is_row(row)` and `plain_fields(row, column, reading)`.
_TOOLS: dict[str, Any] = {
    "Label Studio": label_studio,
    "Prodigy": prodigy,
    "doccano": doccano,
    "DataTurks": dataturks,
    "spaCy": spacy_json,
}


def in_plain_fields(
    row: dict[str, Any], column: str | None, reading: Reading
) -> tuple[dict[str, Any] | None, str]:
    """The row, or None if it is to be skipped, and the name of the tool that wrote it."""
    for name, tool in _TOOLS.items():
        if tool.is_row(row):
            return tool.plain_fields(row, column, reading), name
    return row, ""


def rows_within(value: Any, reading: Reading) -> Iterator[Any]:
    """The rows of a JSON value that holds many, or else the value itself."""
    match value:
        case {"passages": list()}:
            yield from bioc.rows(value, reading)
        case {"paragraphs": [{"sentences": _}, *_]}:
            yield from spacy_json.paragraphs(value)
        case {"classes": list(), "annotations": list(items)}:  # the NER Annotator for spaCy
            # A text that was never opened is saved as null.
            yield from (item for item in items if item not in (None, [None, {}]))
        case (
            {"documents": [dict(), *_] as items}
            | {"PubTator3": [dict(), *_] as items}
            | {"examples": [dict(), *_] as items}
            | {"data": [dict(), *_] as items}
        ):
            for item in items:
                yield from rows_within(item, reading)
        case _:
            yield value
