"""A column or a field for each class, which holds a yes or a no."""

from collections.abc import Iterable, Mapping
from typing import Any

from . import names
from .classes import as_label
from .reading import BadRecord, Reading, quote

_ANSWERS = dict.fromkeys(["1", "true", "yes", "y", "x"], True)
_ANSWERS |= dict.fromkeys(["0", "false", "no", "n", ""], False)
_NO_CLASSES = ("id", "weight", "", "unnamed_0", "index", *names.DOCUMENT_ID)


def _spelling(value: Any) -> str | None:
    """In lower case, and a number in its shortest form."""
    if isinstance(value, list | dict):
        return None
    text = str(value if value is not None else "").strip().lower()
    try:
        return f"{float(text):g}"
    except ValueError:
        return text


def class_columns(rows: Iterable[Mapping[str, Any]], reading: Reading) -> list[str]:
    """Those that --column lists, or else all that hold a yes or a no in most of these rows."""
    cells: dict[str, list[str | None]] = {}
    for row in rows:
        for key, value in row.items():
            cells.setdefault(key, []).append(_spelling(value))
    if (listed := reading.options.column) is not None:
        chosen = [names.column(name.strip(), list(cells)) for name in listed.split(",")]
        return list(filter(None, chosen)) if len(chosen) > 1 and all(chosen) else []
    answers = {*_ANSWERS, _spelling(reading.marker), "-1"}
    found = [
        key
        for key, values in cells.items()
        if names.plain(key) not in _NO_CLASSES
        and 2 * sum(value in answers for value in values if value) >= sum(map(bool, values))
        and None not in values
    ]
    return found if any(any(cells[key]) for key in found) else []


def take_classes(
    row: dict[str, Any], columns: list[str], reading: Reading
) -> tuple[list[str], frozenset[str] | None]:
    """The classes with a yes, and those with an answer if any lack one."""
    answers: dict[str, bool | None] = {}
    for key in columns:
        value = _spelling(cell := row.pop(key, None))
        is_unknown = value == _spelling(reading.marker) or reading.usual_unknown(str(value))
        if value not in _ANSWERS and not is_unknown:
            raise BadRecord(
                f"the class {key!r} has the value {quote(cell)}. Write 1 or 0, or list the "
                "classes' columns with --column A,B,C."
            )
        answers[str(as_label(key))] = _ANSWERS.get(str(value))
    answered = frozenset(name for name, answer in answers.items() if answer is not None)
    classes = [name for name, answer in answers.items() if answer]
    return classes, answered if len(answered) < len(answers) else None
