"""Sorting a model's errors into kinds, and listing them in their context."""

import csv
import io
import json
import os
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..data.records import Mention
from ..formats.delimited import protect
from ..formats.sheets import workbook
from ..formats.text import suffix
from ..formats.writing import write_bytes
from .scoring import Match

KINDS = MISSED, SPURIOUS, WRONG_BOUNDS, WRONG_LABEL = (
    "missed",
    "spurious",
    "wrong bounds",
    "wrong label",
)

_NEAR = 50  # items; one that starts before so many others is not looked at
_CONTEXT = 60  # characters on each side
_COLUMNS = ["kind", "gold_label", "predicted_label", "gold_text", "predicted_text"]
_COLUMNS += ["probability", "context", "origin"]


class Mistake(NamedTuple):
    kind: str
    match: Match
    gold: Mention | None
    predicted: Mention | None

    @property
    def bounds(self) -> tuple[int, int]:
        items = [item for item in (self.gold, self.predicted) if item]
        return min(item.start for item in items), max(item.end for item in items)

    def window(self, width: int = _CONTEXT) -> tuple[int, int]:
        """The bounds, widened by up to `width` characters of whole words on each side."""
        text, (start, end) = self.match.record.text, self.bounds
        left, right = max(start - width, 0), min(end + width, len(text))
        first_space, last_space = text.find(" ", left, start), text.rfind(" ", end, right)
        return (
            first_space + 1 if left and first_space >= 0 else left,
            last_space if right < len(text) and last_space >= 0 else right,
        )


def find_mistakes(matches: Iterable[Match]) -> list[Mistake]:
    """Every gold item that was not found, and every wrong prediction, is in at least one."""
    return [
        mistake
        for found in matches
        if found.gold != found.predicted
        for mistake in sorted(_paired(found), key=lambda mistake: mistake.bounds)
    ]


def _paired(found: Match) -> Iterator[Mistake]:
    lost, wrong = sorted(found.gold - found.predicted), sorted(found.predicted - found.gold)
    if found.are_sets:  # each class is a question of its own
        yield from (Mistake(MISSED, found, gold, None) for gold in lost)
        yield from (Mistake(SPURIOUS, found, None, predicted) for predicted in wrong)
        return
    by_bounds = {item[:2]: item for item in wrong}
    explained = set()
    for gold in lost:
        predicted = by_bounds.get(gold[:2]) or _most_overlapping(gold, wrong)
        explained.add(predicted)
        kind = WRONG_LABEL if gold[:2] in by_bounds else WRONG_BOUNDS if predicted else MISSED
        yield Mistake(kind, found, gold, predicted)
    for predicted in wrong:
        if predicted not in explained:
            nearest = _most_overlapping(predicted, lost)
            yield Mistake(WRONG_BOUNDS if nearest else SPURIOUS, found, nearest, predicted)


def _most_overlapping(item: Mention, others: list[Mention]) -> Mention | None:
    """`others` are in order."""
    end = bisect_left(others, item.end, key=lambda other: other.start)
    return max(
        (other for other in others[max(end - _NEAR, 0) : end] if other.end > item.start),
        key=lambda other: min(item.end, other.end) - max(item.start, other.start),
        default=None,
    )


def count_mistakes(mistakes: Sequence[Mistake]) -> dict[str, Any]:
    kinds = Counter(mistake.kind for mistake in mistakes)
    confusions = Counter((m.kind, _label(m.gold), _label(m.predicted)) for m in mistakes)
    return {
        "errors": {kind: kinds[kind] for kind in KINDS},
        "confusions": [
            {"kind": kind, "gold": gold, "predicted": predicted, "count": count}
            for (kind, gold, predicted), count in confusions.most_common()
        ],
    }


def write_mistakes(mistakes: Iterable[Mistake], path: str | os.PathLike[str]) -> None:
    """As JSON if the name ends in .jsonl or .json, as a workbook for .xlsx, else as a table."""
    rows, extension = [_row(mistake) for mistake in mistakes], suffix(Path(path))
    cells = [_COLUMNS, *([_on_one_line(row[name]) for name in _COLUMNS] for row in rows)]
    if extension == ".xlsx":
        write_bytes([workbook(cells)], path)
        return
    if extension == ".json":
        text = json.dumps(rows, ensure_ascii=False, indent=2) + "\n"
    elif extension in (".jsonl", ".ndjson"):
        text = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    else:
        stream = io.StringIO()
        table = csv.writer(stream, "excel" if extension == ".csv" else "excel-tab")
        table.writerows([protect(c) if isinstance(c, str) else c for c in row] for row in cells)
        text = "\ufeff" * (extension == ".csv") + stream.getvalue()  # Excel needs it for UTF-8
    write_bytes([text.encode(errors="backslashreplace")], path)


def _row(mistake: Mistake) -> dict[str, Any]:
    text, row = mistake.match.record.text, dict[str, Any](kind=mistake.kind)
    for side, item in ("gold", mistake.gold), ("predicted", mistake.predicted):
        values = (item.label, text[item.start : item.end], *item[:2]) if item else [None] * 4
        names = (f"{side}_{name}" for name in ("label", "text", "start", "end"))
        row.update(zip(names, values, strict=True))
    (start, end), (left, right) = mistake.bounds, mistake.window()
    row["probability"] = mistake.predicted and mistake.match.probabilities.get(mistake.predicted)
    row["context"] = f"{text[left:start]}[[{text[start:end]}]]{text[end:right]}"
    row["origin"] = mistake.match.record.origin
    return row


def _label(item: Mention | None) -> str | None:
    return item.label if item else None


def _on_one_line(value: Any) -> Any:
    return " ".join(value.split()) if isinstance(value, str) else value
