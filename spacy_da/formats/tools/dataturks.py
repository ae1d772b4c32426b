"""DataTurks, whose spans include their last character."""

from typing import Any

from ..reading import BadRecord, Reading, quote


def is_row(row: dict[str, Any]) -> bool:
    return "content" in row and "annotation" in row and not isinstance(row["annotation"], str)


def plain_fields(row: dict[str, Any], column: str | None, reading: Reading) -> dict[str, Any]:
    row["text"], given = row.pop("content"), row.pop("annotation")
    if isinstance(given, dict) and reading.wants_labels:
        row["label"] = given.get("labels")
    elif isinstance(given, list) and reading.wants_labels:
        try:
            row["spans"] = [
                point | {"end": point["end"] + 1, "label": item.get("label") or reading.marker}
                for item in given
                for point in item["points"]
            ]
        except (KeyError, TypeError):
            raise BadRecord(f"{quote(given)} needs `points`, each with its offsets.") from None
    return row
