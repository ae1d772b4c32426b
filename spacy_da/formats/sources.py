"""From any source to its records: choose the reader, and walk folders."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..data.records import Record
from ..errors import InputError
from . import catalogue, huggingface
from .columns import read_columns
from .conllu import read_conllu
from .detect import detect
from .docbin import parse_doc, read_docbin
from .documents import read_document
from .inline import read_iob, read_tagged
from .jsonl import read_jsonl
from .options import TASKS, ReadOptions, check_choice
from .penn import read_penn
from .reading import BadRecord, Reading, quote
from .rows import RowParser
from .standoff import brat_partner, read_brat, read_pubtator
from .tables import read_table
from .text import Text, open_text, standard_input, suffix


def _read_plain_text(text: Text, reading: Reading) -> Iterator[Record]:
    return reading.records(text.name, text.numbered(), lambda line: Record(line.strip()))


_TEXT_READERS: dict[str, Callable[[Text, Reading], Iterator[Record]]] = {
    "conll": read_columns,
    "conllu": read_conllu,
    "penn": read_penn,
    "tagged": read_tagged,
    "iob": read_iob,
    "jsonl": read_jsonl,
    "table": read_table,
    "pubtator": read_pubtator,
    "text": _read_plain_text,
}
_FILE_READERS: dict[str, Callable[[Path, Reading], Iterator[Record]]] = {
    "spacy": read_docbin,
    "brat": read_brat,
    "document": read_document,
    "parquet": huggingface.read_parquet,
    "hf": huggingface.read_saved,
}
_FILE_EXTENSIONS = {".spacy": "spacy", ".ann": "brat", ".parquet": "parquet", ".arrow": "hf"}
READ_FORMATS = (*_TEXT_READERS, *_FILE_READERS)

NOT_DATA = re.compile(
    r"\.|__|~\$|(readme|licen[cs]e|copying)(\.|$)|thumbs\.db$|desktop\.ini$|.*(\.conf|~)$"
    r"|_(success|metadata|common_metadata|started|committed)",  # left by Spark beside its shards
    re.IGNORECASE,
)


def read(
    source: Any,
    task: str,
    *,
    labelled: bool = True,
    options: ReadOptions = ReadOptions(),  # noqa: B008 (frozen)
) -> Iterator[Record]:
    """Stream the records of a file, a folder, "-", "hf:NAME[:SPLIT]", a Dataset or an iterable.

    "corpus:NAME[/SPLIT]" names a corpus of the catalogue, which is fetched on first use.
    With `labelled`, every record has the annotation of `task`; without, that is left out.
    """
    check_choice("task", task, TASKS)
    if isinstance(source, str | os.PathLike):
        options = options.for_input(os.fspath(source))
    if options.format is not None:
        options = replace(options, format=options.format.lower())
        check_choice("format", options.format or "", READ_FORMATS)
    try:
        "".encode(options.encoding)
    except LookupError:
        raise InputError(f"There is no encoding {options.encoding!r}. Try utf-8.") from None
    if isinstance(source, str | Path) and str(source).startswith(catalogue.PREFIX):
        source = catalogue.locate(str(source), task if labelled else None)
        options = ReadOptions(label_map=options.label_map, partial=options.partial)
    if options.partial and task != "ner":
        raise InputError(f"--partial is about entity types, so it needs --task ner, not {task}.")
    records = _read(source, Reading(task, labelled, options))
    return _with_marked_types(records) if options.partial and labelled else records


def _with_marked_types(records: Iterable[Record]) -> Iterator[Record]:
    held = list(records)
    types = frozenset(m.label for record in held for m in record.mentions or () if m.label)
    for record in held:
        record.only_types = types
        yield record


def _read(source: Any, reading: Reading) -> Iterator[Record]:
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else "<input>"
    if name == "-":
        name = "<stdin>"
        records = _read_standard_input(reading)
    elif name.startswith(huggingface.HUB_PREFIX) or (
        isinstance(source, str) and reading.options.format == "hf" and not os.path.exists(name)
    ):
        records = huggingface.read_hub(name.removeprefix(huggingface.HUB_PREFIX), reading)
    elif huggingface.is_dataset(source):
        records = huggingface.read_dataset(source, name, reading)
    elif isinstance(source, str | os.PathLike):
        records = _read_path(Path(name).expanduser(), reading)
    else:
        records = _read_objects(source, name, reading)
    yield from records
    reading.report(name)
    if reading.labelled and reading.all_unknown:
        raise InputError(f"{name}: {reading.missing_labels()}")


def _read_standard_input(reading: Reading) -> Iterator[Record]:
    with standard_input(reading.options.encoding, live=not reading.labelled) as text:
        yield from _read_text(text, "", reading)


def _read_path(path: Path, reading: Reading) -> Iterator[Record]:
    if not os.path.exists(path):
        raise InputError(f"{path} does not exist. Check the path.")
    format = reading.options.format or _FILE_EXTENSIONS.get(suffix(path))
    if format is None and brat_partner(path):
        format = "brat"
    if huggingface.is_saved_dataset(path):
        yield from huggingface.read_saved(path, reading)
    elif path.is_dir():
        yield from _read_folder(path, reading)
    elif format in _FILE_READERS:
        yield from _FILE_READERS[format](path, reading)
    else:
        with open_text(path, reading.options.encoding) as text:
            yield from _read_text(text, suffix(path), reading)


def _read_folder(folder: Path, reading: Reading) -> Iterator[Record]:
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}.") from None
    format = reading.options.format
    if {"train", "test"} <= {part for path in paths for part in re.split(r"[\W_]", path.name)}:
        reading.note(str(folder), "train and test files are read as one. To part them, name one.")
    for path in paths:
        if NOT_DATA.match(path.name):
            reading.count("hidden, README, licence and settings files skipped")
        elif suffix(path) == ".ann" and format not in (None, "brat"):
            reading.count("brat annotation files skipped")
        elif not (suffix(path) == ".txt" and format in (None, "brat") and brat_partner(path)):
            for record in _read_path(path, reading):
                record.document = record.document or str(path)
                yield record


def _read_text(text: Text, extension: str, reading: Reading) -> Iterator[Record]:
    if not text.sample:
        return iter(())
    format = reading.options.format or detect(text, extension, reading)
    if format not in _TEXT_READERS:
        raise InputError(f"The {format} format cannot come from standard input. Name the file.")
    return _TEXT_READERS[format](text, reading)


def _read_objects(items: Iterable[Any], name: str, reading: Reading) -> Iterator[Record]:
    parse_row = RowParser(reading)

    def parse(item: Any) -> Record | None:
        if isinstance(item, Record):
            return replace(item, fields=dict(item.fields))
        if isinstance(item, str):
            return Record(item)
        if isinstance(item, os.PathLike):
            raise BadRecord(f"{item} is in a list. Pass one path, or the folder that holds them.")
        if isinstance(item, Mapping | list | tuple):
            return parse_row(item)
        doc = getattr(item, "reference", item)  # an Example's gold side
        if not hasattr(doc, "has_annotation"):
            raise BadRecord(f"cannot read {quote(item)}. Pass Docs, Examples, dicts or strings.")
        return parse_doc(doc, reading)

    if hasattr(items, "has_annotation") or isinstance(items, Record | Mapping):
        items = [items]
    elif hasattr(items, "iterrows"):  # a data frame, which would iterate over its headings
        items = (row.to_dict() for _, row in items.iterrows())
    if not isinstance(items, Iterable):
        raise InputError(f"Cannot read {quote(items)}. Pass a path, a Dataset or a list of Docs.")
    return reading.records(name, enumerate(items, 1), parse)
