"""CSV and TSV tables with a text in each row."""

import ast
import json
import re
import shlex
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ..data.records import Record
from . import names
from .class_columns import class_columns
from .delimited import NO_DELIMITER, Dialect, is_protected, unprotect, usual_width
from .paths import is_path
from .reading import SAMPLE, BadRecord, Parsed, Reading, chosen_column, only, quote
from .rows import RowParser, guess_text
from .text import Text
from .tools.label_studio import BOOKKEEPING

Sample = list[tuple[int, list[str]]]  # rows, each with its line number

_KNOWN = {*names.TEXT, *names.WORDS, *names.SPANS, *names.ANY_LABEL, "id"} - {"pos"}  # pos and neg
_OUR_HEADERS = (["text", "label"], ["'text", "label"])  # whose further headings may be anything
_TOKENS = re.compile(r"""\[(["']).*\1, ?["'].*["']\]$""")
_NOT_GUESSED_BESIDE = (*names.CLASS_RIVALS, "annotation_id", "_server_id")


def read_table(text: Text, reading: Reading) -> Iterator[Record]:
    dialect = _find_dialect(text, reading)
    sample = dialect.sample(text.opening)
    if not sample or sample[0][0] > text.head.index(text.sample[0]) + 1 and '"' in text.sample[0]:
        raise BadRecord('no whole row starts the table. Close any open quote, or write it as "".')
    header_line, heading = _find_header(sample, reading)
    width = len(heading) or usual_width(cells for _, cells in sample)
    keys = [cell.strip() for cell in heading] or [f"column_{n}" for n in range(1, width + 1)]
    if repeated := [key for key, times in Counter(keys).items() if key and times > 1]:
        raise BadRecord(f"two columns are called {repeated[0]!r}. Rename one.")
    protected = is_protected(keys)
    keys = [key.removeprefix("'") for key in keys] if protected else keys
    if names.find(["annotation_id"], keys):  # Label Studio's, however they have been respelt
        keys = [names.plain(key) if names.plain(key) in BOOKKEEPING else key for key in keys]
    body = [cells for number, cells in sample if number > header_line and len(cells) == width]
    reading.count("title rows skipped", sum(number < header_line for number, _ in sample))
    parse_row = _row_parser(keys, body, reading)

    def fields(cells: list[str]) -> dict[str, Any]:
        cells = [*(map(unprotect, cells) if protected else cells), *[""] * (width - len(cells))]
        pairs = zip(keys, cells, strict=False)
        return {k: _value(k, cell, parse_row) for k, cell in pairs if k or cell}

    with suppress(BadRecord):
        reading.sample += map(fields, body[:SAMPLE])

    def parse(row: Parsed) -> Record | None:
        cells = row.value
        if cells is None:
            raise BadRecord(
                f'a quote opens in {quote(row)} and is not closed. Write a quote in a text as "".'
            )
        if width > 1 and list(map(str.strip, cells)) == list(map(str.strip, heading)):
            reading.count("repeated header rows skipped")
            return None
        if any(map(str.strip, cells[width:])) or (len(cells) < width and not heading):
            raise BadRecord(
                f"the row {quote(row)} has {len(cells)} columns, and the others {width}. Fill "
                f'each column, and put a text that holds {dialect.delimiter!r} between "quotes".'
            )
        return parse_row(fields(cells))

    rows = (row for row in dialect.rows(text.raw_lines()) if row[0] > header_line)
    return reading.records(text.name, rows, parse)


def _find_dialect(text: Text, reading: Reading) -> Dialect:
    """The delimiter that shows a header. Failing that, the one that gives rows of one width."""
    native = "," if text.extension == ".csv" else "\t"
    # A text may hold any other delimiter unquoted, so cutting at one needs a reason.
    must_cut = reading.labelled or reading.options.text_column is not None

    def fitness(dialect: Dialect) -> tuple[int, float]:
        sample = dialect.sample(text.opening)
        width = usual_width(cells for _, cells in sample)
        if dialect.delimiter == NO_DELIMITER:
            return bool(sample and _known_names(sample[0][1], reading)), 0.7
        known = max([0, *(_known_names(cells, reading) for _, cells in sample[:10] if cells[1:])])
        is_usual = dialect.delimiter == native and not dialect.padded  # prose pads its commas
        if width < 2 or not (known or must_cut or is_usual):
            return known, 0.0
        return known, sum(len(cells) == width for _, cells in sample) / len(sample)

    delimiters = dict.fromkeys((native, "\t", ";", ",", "|", NO_DELIMITER))
    return max((Dialect(mark).settled(text.opening) for mark in delimiters), key=fitness)


def _known_names(cells: list[str], reading: Reading) -> int:
    """How many of the cells name a column. None do in a row that holds a sentence."""
    chosen = map(names.plain, filter(None, (reading.options.column, reading.options.text_column)))
    if any(len(cell.split()) > 4 for cell in cells) and cells[:2] not in _OUR_HEADERS:
        return 0
    words = (names.plain(cell) for cell in cells if re.fullmatch(r"\s*'?[^\W\d][\w -]*#?\s*", cell))
    return sum(map(_KNOWN.union(chosen).__contains__, words))


def _find_header(sample: Sample, reading: Reading) -> tuple[int, list[str]]:
    """The header's line number and cells, or 0 and no cells."""
    if sample[0][1][:2] in _OUR_HEADERS:
        return sample[0]
    width, known = usual_width(cells for _, cells in sample), {}
    for index, (_, cells) in enumerate(sample[: 10 if width > 1 else 1]):
        # A class may be called `review` or `comment`, but a header's word does not come again.
        below = {cell for _, row in sample[index + 1 :] if row != cells for cell in row}
        found = _known_names([cell for cell in cells if cell not in below], reading)
        under_titles = all(sum(map(bool, row)) < width for _, row in sample[:index])
        if found > (not under_titles):
            known[index] = found, len(cells) == width
    if known:
        return sample[max(known, key=known.__getitem__)]
    (number, first), *others = (row for row in sample if len(row[1]) == width)
    # Unknown names are told by a column of classes or of numbers that the first cell is not one of.
    columns = zip(first, *(cells for _, cells in others), strict=True) if others[1:] else ()
    odd = [
        not cell[:1].isdigit() and cell not in below
        for cell, *below in columns
        if any(below) and _are_classes_or_numbers(below)
    ]
    if width > 1 and odd and all(odd) and all(len(cell.split()) <= 2 for cell in first):
        reading.note(f"{quote(first)} is read as the header.")
        return number, first
    return 0, []


def _are_classes_or_numbers(cells: list[str]) -> bool:
    repeat = min(Counter(cells).values()) > 1 or len(set(cells)) < len(cells) / 4
    return repeat or all(re.fullmatch(r"-?\d[\d.,]*", cell) for cell in cells)


def _row_parser(keys: list[str], body: list[list[str]], reading: Reading) -> RowParser:
    """A parser that knows the texts' column and, where the labels' has no usual name, that too."""
    columns = dict(zip(keys, zip(*body, strict=True) if body else [()] * len(keys), strict=True))
    parser = RowParser(reading, "a table")

    def chosen(choice: str | None, is_needed: object) -> str | None:
        if choice and is_needed and not is_path(choice, None):
            return keys[chosen_column(choice, keys, len(keys))]
        return choice and (names.column(choice, keys) or choice)

    is_named = parser.column or names.find((*reading.layer.names, *_NOT_GUESSED_BESIDE), keys)
    if reading.labelled and reading.kind == "classes" and (parser.column or not is_named):
        found = class_columns((dict(zip(keys, cells, strict=True)) for cells in body), reading)
        if reading.has_sets:
            parser.class_columns = found
        elif len(found) > 1 and all(any(columns[key]) for key in found[:2]):
            raise BadRecord(
                f"the columns {quote(found)} may each be a class. To learn them all, use --task "
                f"textcat-multilabel. To learn one, pass --column {shlex.quote(found[0])}."
            )
    parser.column = None if parser.class_columns else chosen(parser.column, reading.labelled)
    text = chosen(parser.text_column, reading.labelled or not names.find(["text"], keys))
    if not text and (not names.find(names.WORDS, keys) or names.find(["text"], keys)):
        text = guess_text({key: cells for key, cells in columns.items() if key != parser.column})
    parser.text_column = text
    if reading.labelled and reading.kind == "classes" and not (is_named or parser.class_columns):
        others = [key for key in keys if key != text and any(columns[key])]
        parser.column = only([k for k in others if names.plain(k) not in ("id", "weight", "")])
    return parser


def _value(key: str, cell: str, parser: RowParser) -> Any:
    """Lists as JSON or pandas writes them, and a weight with a decimal comma."""
    if key == parser.text_column and not (parser.reading.wants_tags and _TOKENS.match(cell)):
        return cell
    is_chosen = key in (parser.column, parser.text_column) or ".responses" in key  # or Argilla's
    has_lists = is_chosen or names.plain(key) in _KNOWN | {"pos", "weights"}
    if cell.lstrip().startswith(("[", "{") if has_lists else ("[{", '{"choices"')):
        with suppress(ValueError, RecursionError):
            return json.loads(cell)
        if re.search(r"""[\[,]\s*(['"])[^'"]*\1\s+['"]""", cell):  # Python would join 'a' 'b'
            raise BadRecord(f"the list {quote(cell)} has no commas. Save it as JSON.")
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return ast.literal_eval(cell.strip())
    if key.lower() == "weight" and re.fullmatch(r"\d+,\d{1,2}|0,\d+", cell.strip()):
        return cell.replace(",", ".")
    return cell
