"""Spreadsheets to correct labels in: a row for each token, or for each text of a classifier."""

import csv
import io
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from typing import IO, Any

from ..data.layers import Layer
from ..data.records import Record
from ..errors import InputError
from . import names
from .classes import in_one_cell
from .comments import one_line
from .delimited import protect
from .options import UNKNOWN
from .text import File, Text, encoded, open_file
from .word_labels import word_labels

_MAX_ROWS, _MAX_CELL = 1_048_576, 32_767  # Excel's limits
# A workbook writes these as _xHHHH_: what XML forbids or alters, and what looks like an escape.
_ESCAPED = re.compile(r"[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def open_workbook(path: File) -> Text:
    """The first sheet of an .xlsx file, as CSV."""
    from openpyxl.utils.escape import unescape

    content = io.StringIO(newline="")
    with open_file(path, "rb") as stream:
        try:
            with warnings.catch_warnings(action="ignore"):  # they are about styles and the like
                book = _load_workbook(stream)
        except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError):
            raise InputError(f"{path} is not a whole workbook. Save it again.") from None
    filled = [sheet for sheet in book.worksheets if sheet.dimensions != "A1:A1"]
    if len(filled) > 1:
        titles = ", ".join(sheet.title for sheet in filled)
        raise InputError(f"{path} has the sheets {titles}. Save the one to read by itself.")
    sheet = (filled or book.worksheets)[0]
    for row in sheet.iter_rows(min_col=sheet.min_column, values_only=True):
        csv.writer(content).writerow("" if cell is None else unescape(str(cell)) for cell in row)
    content.seek(0)
    return Text(content, str(path), ".csv")


def _load_workbook(stream: IO[bytes]) -> Any:
    """With all its strings still escaped.

    openpyxl takes the `x005F_` out of shared strings, after which `_x0020_` would become a space.
    """
    from openpyxl.cell.text import Text as CellText
    from openpyxl.reader.excel import ExcelReader
    from openpyxl.xml.constants import SHARED_STRINGS
    from openpyxl.xml.functions import fromstring

    class Reader(ExcelReader):
        def read_strings(self) -> None:
            if (part := self.package.find(SHARED_STRINGS)) is not None:
                items = fromstring(self.archive.read(part.PartName[1:])).iterfind("{*}si")
                self.shared_strings = [CellText.from_tree(item).content for item in items]

    reader = Reader(stream, data_only=True)
    reader.read()
    return reader.wb


def write_csv(records: Iterable[Record], layer: Layer, counts: Counter[str]) -> Iterator[bytes]:
    header, *rows = _table(records, layer, counts)
    safe = [[protect(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]
    header = list(map(protect, header))
    if safe != rows:
        header = ["'" + name if name in ("text", "token") else name for name in header]
    content = io.StringIO(newline="")
    csv.writer(content, quoting=csv.QUOTE_NONNUMERIC).writerows([header, *safe])
    # Excel reads a CSV file as UTF-8 only if it starts with a byte-order mark.
    yield encoded("\ufeff" + content.getvalue())


def write_xlsx(records: Iterable[Record], layer: Layer, counts: Counter[str]) -> Iterator[bytes]:
    yield workbook(_table(records, layer, counts))


def workbook(rows: list[list[Any]]) -> bytes:
    """The first row is the header. Strings stay text, whatever they look like."""
    from openpyxl import Workbook

    escaped = partial(_ESCAPED.sub, lambda found: f"_x{ord(found[0]):04X}_")
    rows = [[escaped(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]
    if len(rows) > _MAX_ROWS or any(len(str(cell)) > _MAX_CELL for row in rows for cell in row):
        raise InputError(
            f"A workbook holds {_MAX_ROWS:,} rows, and {_MAX_CELL:,} characters in a cell. "
            "Write this output as .csv or .jsonl."
        )
    book = Workbook()
    sheet = book.worksheets[0]
    sheet.freeze_panes = "A2"
    for row, values in enumerate(rows, 1):
        for column, value in enumerate(values, 1):
            cell = sheet.cell(row, column, value)
            if isinstance(value, str):
                cell.data_type, cell.number_format = "s", "@"  # text, also once it is edited
    book.save(content := io.BytesIO())
    return content.getvalue()


def _table(records: Iterable[Record], layer: Layer, counts: Counter[str]) -> list[list[Any]]:
    """The header, and then the rows."""
    rows = [row for n, record in enumerate(records, 1) for row in _rows(n, record, layer, counts)]
    first = ["text", "label"] if layer.kind == "classes" else ["sentence", "token", "label"]
    header = list(dict.fromkeys([*first, *(key for row in rows for key in row)]))
    headings: list[str] = []
    for heading in map(one_line, header):
        while heading in headings:
            heading = names.INPUT + heading
        headings.append(heading)
    cells = [[row.get(key, "") for key in header] for row in rows]
    if layer.kind == "classes":
        return [headings, *cells]
    return [[*headings, names.ROW_ORDER], *([*row, n] for n, row in enumerate(cells, 1))]


def _rows(
    number: int, record: Record, layer: Layer, counts: Counter[str]
) -> Iterator[dict[str, Any]]:
    """A record's other fields stand in its first row."""
    other: dict[str, Any] = {str(key): one_line(value) for key, value in record.fields.items()}
    if record.weight != 1:
        other["weight"] = record.weight
    if layer.kind == "classes":
        if (label := in_one_cell(record, layer)) is None:
            label = UNKNOWN if layer.several else ""
        share = record.probabilities.get(layer, {}).get(label)
        certainty = {} if share is None else {"probability": share}
        yield certainty | other | {"text": record.text, "label": label}
        return
    labels, shares = word_labels(record, layer, counts)
    for index, word in enumerate(record.words or ()):
        row = {"sentence": number, "token": word, "label": labels[index] if labels else ""}
        certainty = {"probability": shares[index]} if shares else {}
        yield certainty | ({} if index else other) | row
