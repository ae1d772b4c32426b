"""A token per line and a blank line after each sentence: CoNLL-2003 and its kin."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from ..data.layers import Layer
from ..data.records import Record
from . import names
from .column_layout import COMMENT, DOCSTART, find_layout
from .comments import apply_comments, comment_lines
from .delimited import FORMULA, protect, unprotect
from .reading import Reading
from .row_order import SortCheck, in_written_order
from .text import Text
from .word_labels import (
    LAYER,
    WordLabels,
    apply_word_weights,
    is_entity_tag,
    is_tag_like,
    word_labels,
)

# Common tokens that start like a formula and cannot be one. Other programs read these files too.
_NO_FORMULA = re.compile(r"[-+=@]+|-[A-Z]+-|@\w+")
_PROTECTED = "# protected = apostrophes"  # above a sentence whose cells went through `protect`
_SPACED_TAG = re.compile(r" [BI]-\S+( [^\s-]+)+$")
_NO_WORD = re.compile(r"#\S.*|<.+>|([-=*_])\1{3,}|\S+( \S+){2,}")  # a comment, markup, a rule
_NOT_SPACING = bytes(set(range(256)) - set(b" \t\n"))


def read_columns(text: Text, reading: Reading) -> Iterator[Record]:
    parser = _Parser(text, reading)
    layout = parser.layout
    labels = "" if layout.label is None else f", labels in {layout.heading(layout.label)}"
    reading.describe(f"a token per line, words in {layout.heading(layout.word)}{labels}")
    yield from reading.records(text.name, parser.sentences(), parser.parse)
    parser.sort_check.finish()


class _Parser:
    def __init__(self, text: Text, reading: Reading) -> None:
        self.text, self.reading = text, reading
        self.layout = layout = find_layout(text, reading)
        self.labels = WordLabels(reading, layout.labels)
        self.ids = dict.fromkeys(layout.ids, "")
        self.has_sentence_ids = layout.named(names.SENTENCE_ID) is not None
        self.document_column = layout.named(names.DOCUMENT_ID)
        self.weight_column = layout.named(["weight"]) if reading.labelled else None
        self.document: str | None = None
        self.sort_check = SortCheck()
        self.line_numbers: list[int] = []  # of the current sentence, in a sheet that may be sorted
        self.row_spacing = (layout.separator * (layout.width - 1) + "\n").encode()

    def sentences(self) -> Iterator[tuple[int, str]]:
        if (column := self.layout.named([names.ROW_ORDER])) is not None:
            lines = in_written_order(self.text.lines(), self.layout, column)
            for first, block in self._runs((line for _, line in lines), 0):
                self.line_numbers = [n for n, _ in lines[first : first + block.count("\n") + 1]]
                yield self.line_numbers[0], block
        elif self.layout.header or self.layout.quoted or self.layout.ids:
            yield from self._runs(self.text.lines(), 1)
        else:
            for n, block in self.text.blocks():
                yield from self._runs(block.split("\n"), n) if DOCSTART in block else [(n, block)]

    def _runs(self, lines: Iterable[str], number: int) -> Iterator[tuple[int, str]]:
        for first, block in self.text.runs(lines, self._sentence_of, number):
            if DOCSTART in block:
                self.document = f"{self.text.name}:{first}"
            else:
                yield first, block

    def _sentence_of(self, line: str) -> object:
        """The same for the rows of one sentence, and None for a row that is no token's."""
        if DOCSTART in line:
            return DOCSTART
        layout, cells = self.layout, self.layout.split(line)
        if not any(cells):  # where sentences have ids, an empty row does not end one
            return ("sentence", *self.ids.values()) if self.has_sentence_ids else None
        if cells == layout.header or cells in layout.titles[:1]:
            self.reading.count("title rows skipped", cells != layout.header)
            del layout.titles[:1]
            return None
        # An id may stand on the first of its rows only.
        self.ids |= {index: cells[index] for index in self.ids if any(cells[index:][:1])}
        return ("sentence", *self.ids.values())

    def parse(self, block: str) -> Record | None:
        layout = self.layout
        comments: list[str] = []
        rows: list[int] = []  # each token's line within the block, if that is not plain
        is_protected = False
        if not (cells := self._regular_cells(block)):
            for row, line in enumerate(block.split("\n")):
                if not cells and line.startswith(_PROTECTED):
                    is_protected = True
                elif not cells and self._is_comment(line):
                    comments.append(line)
                elif token := self._cells(line):
                    cells += map(unprotect, token) if is_protected else token
                    rows.append(row)
            if not cells:
                return None
        if numbers := self.line_numbers:
            rows = [numbers[row] - numbers[0] for row in rows or range(len(numbers))]
        record = Record.from_words(cells[layout.word :: layout.width])
        labels = [] if layout.label is None else cells[layout.label :: layout.width]
        for column in layout.nested:
            pairs = zip(labels, cells[column :: layout.width], strict=True)
            labels = [a if b in ("O", "") else a + LAYER + b for a, b in pairs]
        ids = tuple(cells[index] for index in layout.ids)
        self.sort_check.add(ids if all(ids) else (), len(cells) // layout.width, labels)
        if self.document_column is not None:
            self.document = cells[self.document_column] or self.document
        record.document = self.document
        if comments:
            apply_comments(record, comments, self.reading)
        if layout.label is not None:
            if not all(labels) and self.reading.marker and self.reading.labelled:
                if not any(labels):
                    return record  # the sentence is not labelled yet
                self.reading.count("words without a label read as unknown", labels.count(""))
            self.labels.annotate(record, labels, rows or range(len(labels)))
        if self.weight_column is not None:
            given = enumerate(cells[self.weight_column :: layout.width])
            weights = {index: cell.replace(",", ".") for index, cell in given if cell}
            apply_word_weights(record, weights or {0: record.weight}, self.reading)
        return record

    def _regular_cells(self, block: str) -> list[str]:
        """Every cell at once if each row is plainly of the usual width, and otherwise none."""
        separator = self.layout.separator
        if self.layout.quoted or self.layout.protected or block.startswith("#"):
            return []
        spacing = block.encode().translate(None, _NOT_SPACING) + b"\n"
        if spacing != self.row_spacing * (len(spacing) // len(self.row_spacing)):
            return []
        cells = block.replace("\n", separator).split(separator)
        return cells if all(cells) else []

    def _is_comment(self, line: str) -> bool:
        """A `#` may as well be a token, so a line that fits the columns is one."""
        if COMMENT.match(line):
            return True
        if not line.startswith(("# ", "#\t")) or self.layout.width == 1:
            return False
        cells = self._fitted(line)
        is_token = cells is not None and cells[self.layout.word] == "#"
        any_tag_fits = line[1] == "\t" and (
            self.layout.label is None or self.reading.kind == "words"
        )
        prose = not (is_token and (any_tag_fits or self._is_labelled(cells or [])))
        self.reading.count("comment lines skipped", prose)
        return prose

    def _fitted(self, line: str) -> list[str] | None:
        """The row's cells, with a space for a tab, or a tab for a space, forgiven."""
        layout = self.layout
        if layout.width == 1:
            return layout.split(line)[:1] if layout.quoted else [line.strip(" \t").split("\t")[0]]
        if len(cells := layout.split(line)) == layout.width:
            return cells
        if layout.header and max(layout.word, layout.label or 0) < len(cells) < layout.width:
            return cells + [""] * (layout.width - len(cells))
        # The last two read a label, or a word, that holds spaces in a file with spaces for tabs.
        for other in (
            re.split(" *\t[ \t]*", line.strip(" \t")),
            line.split(None, layout.width - 1) if _SPACED_TAG.search(line) else [],
            line.strip().rsplit(None, layout.width - 1),
        ):
            if len(other) == layout.width and self._is_labelled(other):
                spaced = layout.separator == "\t" and "\t" not in line.strip()
                self.reading.count("rows with a space for a tab", spaced)
                return other
        return None

    def _is_labelled(self, cells: list[str]) -> bool:
        label = cells[-1 if self.layout.label is None else self.layout.label]
        return label in self.layout.labels or is_tag_like(label)

    def _is_odd(self, line: str, cells: list[str]) -> bool:
        """Whether a row of another width is no token's, rather than one with cells left out."""
        layout = self.layout
        if len(cells) == 1 or layout.label is None:
            return layout.separator not in line.strip(" ") and bool(_NO_WORD.fullmatch(line))
        is_long = len(cells) > max(layout.label, layout.word + 1)
        return is_long and (cells[layout.label] not in layout.labels or layout.separator == " ")

    def _cells(self, line: str) -> list[str] | None:
        """A token's cells, with empty ones where the row is short. None if it holds no token."""
        layout = self.layout
        if self.has_sentence_ids and not layout.split(line):
            return None
        if (cells := self._fitted(line)) is None:
            cells = layout.split(line)
            is_lone_tag = len(cells) == 1 and is_entity_tag(cells[0])
            if (is_lone_tag or line[0] == layout.separator == " ") and cells[-1] in layout.labels:
                cells = [""]  # the token was a space
            elif self._is_odd(line, cells):
                self.reading.skip_line(line)
                return None
            cells = (cells + [""] * layout.width)[: layout.width]
        if not cells[layout.word]:
            self.reading.count("empty tokens skipped")
            return None
        return cells


def format_columns(record: Record, layer: Layer, counts: Counter[str]) -> str:
    """Word, label and any probability, between tabs."""
    labels, probabilities = word_labels(record, layer, counts)
    columns = [record.words or []]
    if labels is not None:
        columns.append(labels)
    if probabilities is not None:
        columns.append(["_" if p is None else f"{p:.4f}" for p in probabilities])
    lines = comment_lines(record, layer, {}) + list(map("\t".join, zip(*columns, strict=True)))
    return "\n".join(lines) + "\n\n"


def format_tsv(record: Record, layer: Layer, counts: Counter[str]) -> str:
    """The same, for a file that is likely to be opened in a spreadsheet, which runs formulas."""
    block = format_columns(record, layer, counts)
    rows = [line.split("\t") for line in block.split("\n")]
    if not any(FORMULA.match(c) and not _NO_FORMULA.fullmatch(c) for row in rows for c in row):
        return block
    safe = ("\t".join([*map(protect, row[:2]), *row[2:]]) for row in rows)
    return "\n".join([_PROTECTED, *safe])
