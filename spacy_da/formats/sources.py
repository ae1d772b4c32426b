"""From any source to its records: choose the reader, and walk folders."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from ..data.layers import Layer
from ..data.records import Record
from ..errors import InputError
from ..tasks import layer_of
from . import catalogue, foreign, huggingface
from .advice import advice
from .archives import open_archive
from .classes import without_false_classes
from .detect import format_of_file, format_of_text, named_format
from .docbin import parse_doc
from .known import FORMATS
from .options import OFFSETS, PATHS, ReadOptions, check_choice
from .reading import BadRecord, Reading, quote
from .rows import RowParser
from .sheets import open_workbook
from .standoff import brat_partner
from .text import NOT_DATA, File, Text, entries, open_text, standard_input, suffix

READ_FORMATS = tuple(FORMATS)


def read(
    source: Any,
    task: str | Layer,
    *,
    labelled: bool = True,
    options: ReadOptions = ReadOptions(),  # noqa: B008 (frozen)
) -> Iterator[Record]:
    """Read an input, one record at a time, and then log how it was read.

    Args:
        source: A file, a folder, "-" for standard input, "corpus:NAME[/SPLIT]",
            "hf:NAME[:SPLIT]", a Dataset, a data frame, or an iterable of strings, dicts or Docs.
        task: The layer that is wanted, or the name of the task that learns it.
        labelled: Whether the records must have the layer's labels. If not, labels are left out.
        options: How the input is read, such as its format, encoding and columns.

    Raises:
        InputError: The input cannot be read. The message names the file, the line and the cause.
    """
    layer = layer_of(task)
    if isinstance(source, str | os.PathLike):
        options = options.for_input(os.fspath(source))
    options = replace(options, format=named_format(options.format))
    if options.offsets is not None:
        check_choice("way of counting offsets", options.offsets, (*OFFSETS, "search"))
    for role in options.paths:
        check_choice("path for", role, PATHS)
    try:
        "".encode(options.encoding)
    except LookupError:
        raise InputError(f"There is no encoding {options.encoding!r}. Try utf-8.") from None
    if isinstance(source, str | Path) and str(source).startswith(catalogue.PREFIX):
        source = catalogue.locate(str(source), layer if labelled else None)
        options = ReadOptions(label_map=options.label_map, partial=options.partial)
    if options.partial and not (layer.is_exhaustive or (layer.kind == "classes" and layer.several)):
        raise InputError(
            "--partial is about labels that an input never marks, so it needs --task ner, spancat "
            f"or textcat-multilabel, not {layer.name}."
        )
    records = _read(source, Reading(layer, labelled, options))
    return _with_marked_types(records, layer) if options.partial and labelled else records


def _with_marked_types(records: Iterable[Record], layer: Layer) -> Iterator[Record]:
    held = list(records)
    types = frozenset(m.label for record in held for m in record.marks(layer) if m.label)
    for record in held:
        record.only_types = record.only_types or types
        yield record


def _read(source: Any, reading: Reading) -> Iterator[Record]:
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else "<input>"
    name = "<stdin>" if name == "-" else name
    records: Iterable[Record] = chain(_read_source(source, name, reading), reading.best_versions())
    if reading.labelled and reading.kind == "classes":
        records = without_false_classes(name, records, reading)
    try:
        yield from reading.report(name, records)
    except InputError as error:
        if not reading.n_labels and (kind := foreign.kind_of(reading)):
            raise InputError(f"{name}: {kind}\nReading it stopped with: {error}") from None
        raise InputError(f"{error}{advice(reading, has_failed=True)}") from None
    if reading.labelled and not reading.n_labels and (flags := advice(reading, has_failed=False)):
        raise InputError(f"{name}: no labels were found where they usually are.{flags}")


def _read_source(source: Any, name: str, reading: Reading) -> Iterator[Record]:
    if name == "<stdin>":
        with standard_input(reading.options.encoding, answered=not reading.labelled) as text:
            yield from _read_text(text, reading)
    elif name.startswith(huggingface.HUB_PREFIX) or (
        isinstance(source, str) and reading.options.format == "hf" and not os.path.exists(name)
    ):
        yield from huggingface.read_hub(name.removeprefix(huggingface.HUB_PREFIX), reading)
    elif huggingface.is_dataset(source):
        yield from huggingface.read_dataset(source, name, reading)
    elif not isinstance(source, str | os.PathLike):
        yield from _read_objects(source, name, reading)
    elif os.path.exists(path := Path(name).expanduser()):
        yield from _read_path(path, reading)
    else:
        raise InputError(f"{path} does not exist. Check the path.")


def _read_path(path: File, reading: Reading) -> Iterator[Record]:
    format = format_of_file(path, reading)
    if isinstance(path, Path) and huggingface.is_saved_dataset(path):
        yield from huggingface.read_saved(path, reading)
    elif path.is_dir():
        yield from _read_folder(path, reading)
    elif suffix(path) == ".zip":
        with open_archive(path) as folder:
            yield from _read_folder(folder, reading)
    elif format and (read_file := FORMATS[format].read_file):
        yield from read_file(path, reading)
    elif format == "xlsx" or suffix(path) == ".xlsx":
        yield from _read_text(open_workbook(path), reading)
    else:
        with open_text(path, reading.options.encoding) as text:
            yield from _read_text(text, reading)


def _read_folder(folder: File, reading: Reading) -> Iterator[Record]:
    paths, format = entries(folder), reading.options.format
    reading.folder = reading.folder or folder
    if {"train", "test"} <= {part for path in paths for part in re.split(r"[\W_]", path.name)}:
        reading.note("train and test files are read as one. To part them, name one.", str(folder))
    for path in paths:
        if NOT_DATA.match(path.name):
            reading.count("hidden, README, licence and settings files skipped")
        elif suffix(path) == ".ann" and format not in (None, "brat"):
            reading.count("brat annotation files skipped")
        elif not (suffix(path) == ".txt" and format in (None, "brat") and brat_partner(path)):
            own = reading.options.for_input(str(path))
            if own == reading.options:
                records = _read_path(path, reading)
            else:
                records = read(path, reading.layer, labelled=reading.labelled, options=own)
            for record in records:
                record.document = record.document or str(path)
                yield record


def _read_text(text: Text, reading: Reading) -> Iterator[Record]:
    if not text.sample:
        return
    reading.file, reading.opening, reading.sample = text.name, text.opening, []
    try:
        format = format_of_text(text, reading)
        if (read_text := FORMATS[format].read_text) is None:
            raise BadRecord(f"the {format} format cannot come from standard input. Name the file.")
        yield from read_text(text, reading)
    except BadRecord as fault:  # in the file's layout, since those of records are placed already
        raise InputError(f"{text.name}: {fault}") from None


def _python_values(value: Any) -> Any:
    """With NumPy's arrays and numbers as Python's own, at any depth."""
    if type(value) is str:
        return value
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _python_values(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_python_values, value))
    return None if type(value).__name__ == "NAType" else value  # pandas' missing value


def _rows_of_columns(fields: dict[str, Any]) -> list[dict[str, Any]]:
    """A dict is one example, unless it holds a list of texts or of token lists."""
    match fields:
        case {"text": list(first)} | {"tokens": [list(), *_] as first}:
            if any(not isinstance(v, list) or len(v) != len(first) for v in fields.values()):
                raise InputError("The dict's columns differ in length. Give each a value per text.")
            rows = zip(*fields.values(), strict=True)
            return [dict(zip(fields, row, strict=True)) for row in rows]
    return [fields]


def _read_objects(items: Iterable[Any], name: str, reading: Reading) -> Iterator[Record]:
    parse_row = RowParser(reading, "Python objects")
    reading.is_from_python = True

    def parse(item: Any) -> Record | None:
        if isinstance(item, Record):
            return replace(item, fields=dict(item.fields), probabilities={})
        if isinstance(item, str):
            return Record(str(item))  # it may be NumPy's kind of string
        if isinstance(item, os.PathLike):
            raise BadRecord(f"{item} is in a list. Pass one path, or the folder that holds them.")
        if isinstance(item, Mapping | list | tuple):
            return parse_row(reading.sampled(_python_values(item)))
        doc = getattr(item, "reference", item)  # an Example's gold side
        if not hasattr(doc, "has_annotation"):
            raise BadRecord(f"cannot read {quote(item)}. Pass Docs, Examples, dicts or strings.")
        return parse_doc(doc, reading)

    if isinstance(items, Mapping):
        items = _rows_of_columns(_python_values(items))
    elif hasattr(items, "has_annotation") or isinstance(items, Record):
        items = [items]
    elif hasattr(items, "iterrows"):  # a data frame, which would iterate over its headings
        items = items.to_dict("records")  # type: ignore[attr-defined]
    if not isinstance(items, Iterable):
        raise InputError(f"Cannot read {quote(items)}. Pass a path, a Dataset or a list of Docs.")
    return reading.records(name, enumerate(items, 1), parse)
