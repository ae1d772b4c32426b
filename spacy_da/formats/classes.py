"""A text's classes, from the ways in which files write them."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from numbers import Real
from typing import Any, NamedTuple

from ..data.layers import Layer
from ..data.records import Record
from ..data.spacy_docs import best_class, likely_classes
from ..errors import InputError
from .reading import EMPTY_CELLS, BadRecord, Reading, quote

SEPARATOR = ";"  # between a text's classes in one cell
_ANY_SEPARATOR = re.compile(r"\s*[;|,]\s*")


class Asked(NamedTuple):
    """A yes or no for one class, which says nothing of the others."""

    name: str
    answer: bool


def as_label(value: Any) -> str | None:
    if value is None or value != value:  # NaN, from a data frame
        return None
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if not isinstance(value, str | int):
        raise BadRecord(f"{quote(value)} is not a label. Write a name or a whole number.")
    return str(value).strip()


def classes_of(value: Any, reading: Reading) -> str | list[str] | None:
    """From a name, a list of names, or each class's score. None if no class is given."""
    if type(value) is str and not reading.layer.several:  # the usual case
        return value.strip()
    if isinstance(value, Mapping) and all(isinstance(score, Real) for score in value.values()):
        if reading.layer.several:
            return likely_classes(value)
        if (best := best_class(value)) is not None:
            return as_label(best)
        if len(value) == 1:
            return negative_class(str(*value), reading)
        value = [name for name, score in value.items() if score == max(value.values()) > 0]
    if not isinstance(value, list | tuple):
        if (label := as_label(value)) is None or not reading.layer.several:
            return label
        if label in EMPTY_CELLS:
            reading.count(f"empty cells read as no class (for unlabelled, write {reading.marker})")
            return []
        value = _split(label, reading)
    if reading.layer.several and list(value).count(0) > 1:
        raise BadRecord(
            f"{quote(value)} does not name its classes. List their names, or give each a column."
        )
    classes = list(dict.fromkeys(filter(None, map(as_label, value))))
    if reading.layer.several:
        return classes
    if len(classes) > 1:
        raise BadRecord(
            f"the text has {len(classes)} classes, {quote(classes)}, and --task textcat learns "
            "exactly one class for each text. Use --task textcat-multilabel, or keep one class."
        )
    return classes[0] if classes else None


def in_one_cell(record: Record, layer: Layer) -> str | None:
    """The inverse of `classes_of`. None if the record has no labels."""
    if record.get(layer) is None:
        return None
    cell = SEPARATOR.join(record.classes(layer))
    return cell + SEPARATOR * (layer.several and "," in cell and SEPARATOR not in cell)


def _split(cell: str, reading: Reading) -> list[str]:
    """A comma may be part of a name, so it separates classes only in a cell with no other mark."""
    if cell in reading.options.label_map:
        return [cell]
    parts = re.split("[;|]", cell) if re.search("[;|]", cell) else cell.split(",")
    cells = reading.memory.setdefault("cells", Counter())
    cells[cell, frozenset(filter(None, map(str.strip, parts)))] += 1
    return parts


def _refuse_doubtful_commas(name: str, reading: Reading) -> None:
    cells = reading.memory.get("cells", {})
    uses = Counter(part for _, parts in cells for part in parts)
    for (cell, parts), count in cells.items():
        is_cut = len(parts) > 1 and not re.search("[;|]", cell)
        if is_cut and count > 2 and max(map(uses.__getitem__, parts)) == 1:
            raise InputError(
                f"{name}: {quote(cell)} may be one class or several. If they are several, put "
                "semicolons between them. If it is one, pass "
                f"--map {shlex.quote(f'{cell}={cell}')}."
            )


def negative_class(label: str, reading: Reading) -> str:
    """The class of a text that was said not to have `label`."""
    name = f"NOT_{label}"
    reading.negative_classes.add(reading.options.label_map.get(name, name))
    return name


def _refuse_joined_classes(name: str, reading: Reading) -> None:
    """A class may have a comma in its name, but not between the names of other classes."""
    parts = {label: set(_ANY_SEPARATOR.split(label)) for label in sorted(reading.labels)}
    uses = Counter(part for own in parts.values() for part in own)
    for label, own in parts.items():
        is_meant = label in reading.options.label_map.values()
        if len(own) > 1 and min(map(uses.__getitem__, own)) > 1 and not is_meant:
            raise InputError(
                f"{name}: {quote(label)} joins several classes, as in multilabel data, and --task "
                f"{reading.layer.name} learns one for each text. Use --task textcat-multilabel. "
                f"To learn it as one class, pass --map {shlex.quote(f'{label}={label}')}."
            )


def without_false_classes(
    name: str, records: Iterable[Record], reading: Reading
) -> Iterator[Record]:
    """Leave out the texts whose label turns out, at the end of the input, to be no class.

    "Not X" is a class only where X is the one class that was asked about, and -1 only where the
    other class is 1. Records are held back from the first such label on.
    """
    minus_one = {"-1"} if reading.usual_unknown("-1") else set()
    held: list[Record] = []
    for record in records:
        if held or record.label in minus_one or record.label in reading.negative_classes:
            held.append(record)
        else:
            yield record
    (_refuse_doubtful_commas if reading.layer.several else _refuse_joined_classes)(name, reading)
    others = reading.labels - reading.negative_classes - minus_one
    reasons = {}
    if len(others) > 1 or len(reading.negative_classes) > 1:
        reason = "rejected classes skipped, since more than one class was asked about"
        reasons = dict.fromkeys(reading.negative_classes, reason)
    if others not in ({"1"}, {"+1"}):
        reason = "texts of class -1 skipped as unknown (to keep them: --map=-1=NAME)"
        reasons |= dict.fromkeys(minus_one, reason)
    for record in held:
        if record.label in reasons:
            reading.count(reasons[record.label])
        else:
            yield record
