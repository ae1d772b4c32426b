"""CSV and TSV tables with a text in each row."""

import ast
import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import Any

from ..data.records import Record
from ..errors import InputError
from . import names
from .options import MAX_LINE
from .reading import BadRecord, Reading, quote
from .rows import RowParser
from .text import Text

_NO_DELIMITER = "\x1f"  # for a table of one column
_CLOSING = re.compile(r'(?:[^"\t]|"")*+"(?:\t|$)')  # the last line of a quoted cell
_LISTS = (*names.WORDS, *names.SPANS, *names.ANY_LABEL)
_KNOWN = tuple(name for name in (*names.TEXT, *_LISTS) if name != "pos")  # as in pos and neg


def read_table(text: Text, reading: Reading) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_LINE))
    delimiter = max(("\t", ";", ",", "|", _NO_DELIMITER), key=lambda d: _fitness(text.head, d))
    sample = _sample(text.head, delimiter)
    if not sample:
        raise InputError(
            f"{text.name}:1: no whole row starts the table. Close any open quote, and write a "
            'quote in a text as "".'
        )
    width = _usual_width(sample)
    skipped, heading = _find_header(sample, width, reading, text.name)
    body = [cells for _, cells in sample[skipped:] if len(cells) == width]
    keys, column = _name_columns(heading, body, width, reading, text.name)
    first_line = sample[skipped - 1][0] + 1 if skipped else 1
    reading.count("title rows skipped", max(skipped - 1, 0))
    parse_row = RowParser(reading, column)

    def parse(raw: str) -> Record | None:
        cells = _cells(raw, delimiter)
        if not any(cells) or cells == heading:
            reading.count("repeated header rows skipped", cells == heading)
            return None
        if len(cells) < width or any(cells[width:]):
            raise BadRecord(
                f"the row {quote(raw)} has {len(cells)} columns, and the others {width}. Fill "
                f'each column, and put a text that holds {delimiter!r} between "quotes".'
            )
        row = {
            key: _value(key, cell) for key, cell in zip(keys, cells, strict=False) if key or cell
        }
        return parse_row(row)

    rows = ((number, raw) for number, raw in _rows(text.lines, delimiter) if number >= first_line)
    return reading.records(text.name, rows, parse)


def _rows(lines: Iterable[str], delimiter: str) -> Iterator[tuple[int, str]]:
    """Each row's first line number and its text, which a quoted line break prolongs."""
    mark, quoted = re.escape(delimiter), ' *"(?:[^"]|"")*+'
    unclosed = re.compile(f'(?:(?:{quoted}" *|(?! *")[^{mark}]*+){mark})*+{quoted}')
    numbered = enumerate(pairwise(chain(lines, [""])), 1)
    for number, (line, following) in numbered:
        # Most tab-separated files quote nothing: there, a row like the next one is whole.
        whole = delimiter == "\t" and 0 < line.count("\t") == following.count("\t")
        if whole and '"' in line.rpartition("\t")[2] and _CLOSING.match(following):
            whole = False
        parts, size = [line], len(line)
        if '"' in line and not whole and unclosed.fullmatch(line):
            for _, (more, _) in numbered:
                parts.append(more)
                size += len(more)
                if more.count('"') % 2 or size > MAX_LINE:
                    break
        if line.strip():
            yield number, "\n".join(parts)


def _cells(raw: str, delimiter: str) -> list[str]:
    try:
        reader = csv.reader(
            [raw.rstrip(" ")], delimiter=delimiter, skipinitialspace=True, strict=True
        )
        cells = next(reader)
    except csv.Error:
        tidy = re.sub(f'" +(?={re.escape(delimiter)})', '"', raw)
        if tidy != raw:
            return _cells(tidy, delimiter)
        if "\n" in raw.strip():
            raise BadRecord(
                f'a quote opens in {quote(raw)} and is not closed. Write a quote in a text as "".'
            ) from None
        cells = raw.split(delimiter)  # the quotes are the text's own
    return [cell.strip() for cell in cells]


def _sample(lines: list[str], delimiter: str) -> list[tuple[int, list[str]]]:
    sample = []
    for number, raw in _rows(lines[:500], delimiter):
        try:
            cells = _cells(raw, delimiter)
        except BadRecord:
            continue
        if any(cells):
            sample.append((number, cells))
    return sample


def _usual_width(sample: list[tuple[int, list[str]]]) -> int:
    named = (len(cells) for _, cells in sample[:10] if names.find(_KNOWN, cells) and len(cells) > 1)
    widths = Counter(len(cells) for _, cells in sample)
    return next(named, 0) or max(widths, key=lambda width: (widths[width], width), default=0)


def _fitness(lines: list[str], delimiter: str) -> tuple[int, float]:
    """How many known names a header has, then the share of rows that are equally wide."""
    sample = _sample(lines, delimiter)
    width = _usual_width(sample)
    if not sample or (width < 2 and delimiter != _NO_DELIMITER):
        return 0, 0.0
    tops = [cells for _, cells in sample[: 10 if width > 1 else 1] if len(cells) == width]
    known = max((sum(names.plain(cell) in _KNOWN for cell in cells) for cells in tops), default=0)
    if width == 1:
        return known, 0.7
    return known, sum(len(cells) == width for _, cells in sample) / len(sample)


def _find_header(
    sample: list[tuple[int, list[str]]], width: int, reading: Reading, name: str
) -> tuple[int, list[str] | None]:
    """The number of rows down to the header, and its cells."""
    wanted = (*_KNOWN, reading.options.column or "label")
    known = {}
    for index, (_, cells) in enumerate(sample[:10]):
        # A class may be called `review` or `comment`; a header's word does not come again.
        below = {cell for _, row in sample[index + 1 :] if row != cells for cell in row}
        fresh = [cell for cell in cells if cell not in below and len(cell) < 40]
        found = sum(not cell.isdigit() and bool(names.find(wanted, [cell])) for cell in fresh)
        under_titles = all(sum(map(bool, row)) < max(width, 2) for _, row in sample[:index])
        short = all(len(cell.split()) <= 4 for cell in cells)
        if len(cells) == width and short and found > (not under_titles or width == 1 <= index):
            known[index] = found
    if known:
        index = max(known, key=known.__getitem__)
        return index + 1, sample[index][1]
    first, *others = (cells for _, cells in sample if len(cells) == width)
    columns = list(zip(*others, strict=True))
    repeating = [i for i, cells in enumerate(columns) if len(set(cells)) <= len(cells) / 2]
    new = repeating and all(first[index] not in columns[index] for index in repeating)
    if new and all(len(cell.split()) <= 2 for cell in first):
        reading.note(name, f"{quote(first)} is read as the header.")
        return [cells for _, cells in sample].index(first) + 1, first
    return 0, None


def _name_columns(
    heading: list[str] | None, body: list[list[str]], width: int, reading: Reading, name: str
) -> tuple[list[str], str | None]:
    """Each column's field name, with `text` among them, and the labels' name if it is unusual."""
    keys = list(heading or (f"column_{number}" for number in range(1, width + 1)))
    columns = list(zip(*body, strict=True)) or [()] * width
    repeated = [key for key, number in Counter(keys).items() if key and number > 1]
    if repeated:
        raise InputError(f"{name}: two columns are called {repeated[0]!r}. Rename one.")
    label = names.find(names.LABEL[reading.task], keys)
    if (choice := reading.options.column) is not None:
        index = names.column_index(choice, heading or [], width)
        if index is None and reading.labelled:
            raise InputError(f"{name}: {names.no_such_column(choice, heading or [], width)}")
        label = None if index is None else keys[index]
    content = names.find((*names.TEXT, *names.WORDS), [key for key in keys if key != label])
    others = [i for i, key in enumerate(keys) if key not in (label, content) and any(columns[i])]
    others = [index for index in others if names.plain(keys[index]) not in ("id", "weight")]
    if content is None and others:
        longest = max(others, key=lambda index: sum(map(len, columns[index])))
        others.remove(longest)
        keys[longest] = "text"
        if width > 1:
            reading.note(name, f"texts read from column {longest + 1}. To choose, head one `text`.")
    if label is None and reading.labelled and reading.task == "textcat" and body:
        if len(others) != 1:
            raise InputError(
                f"{name}: cannot tell which column holds the labels. Head it `label`, or give "
                f"--column its number or name: {', '.join(keys)}."
            )
        label = keys[others[0]]
        reading.note(name, f"labels read from column {others[0] + 1}. --column chooses another.")
    return keys, label


def _value(key: str, cell: str) -> Any:
    """Lists as JSON or pandas writes them, and a weight with a decimal comma."""
    if cell.startswith("[") and names.find(_LISTS, [key]):
        if re.search(r"""[\[,]\s*(['"])[^'"]*\1\s+['"]""", cell):  # Python would join 'a' 'b'
            raise BadRecord(f"the list {quote(cell)} has no commas. Save it as JSON.")
        try:
            return ast.literal_eval(cell)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return cell
    if key.lower() == "weight" and re.fullmatch(r"\d+,\d{1,2}|0,\d+", cell):
        return cell.replace(",", ".")
    return cell
