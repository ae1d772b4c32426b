"""A token per line and a blank line after each sentence: CoNLL-2003 and its kin."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from ..data.records import Record
from .column_layout import COMMENT, DOCSTART, find_layout, is_tag_like
from .comments import apply_comments, comment_lines
from .reading import BadRecord, Reading, quote
from .text import Text
from .word_labels import WordLabels, word_labels

_NOT_SPACING = bytes(set(range(256)) - set(b" \t\n"))


def read_columns(text: Text, reading: Reading) -> Iterator[Record]:
    parser = _Parser(text, reading)
    return reading.records(text.name, parser.sentences(), parser.parse)


class _Parser:
    def __init__(self, text: Text, reading: Reading) -> None:
        self.text, self.reading = text, reading
        self.layout = layout = find_layout(text, reading)
        self.labels = WordLabels(reading, layout.labels)
        self.sentence = "first"
        self.document: str | None = None
        self.row_spacing = (layout.separator * (layout.width - 1) + "\n").encode()

    def sentences(self) -> Iterator[tuple[int, str]]:
        if self.layout.header or self.layout.quoted or self.layout.sentence is not None:
            yield from self._runs(self.text.lines, 1)
            return
        for number, block in self.text.blocks():
            if DOCSTART in block:
                yield from self._runs(block.split("\n"), number)
            else:
                yield number, block

    def _runs(self, lines: Iterable[str], number: int) -> Iterator[tuple[int, str]]:
        for first, block in self.text.runs(
            lines, lambda line: DOCSTART in line or self._sentence_of(line), number
        ):
            if DOCSTART in block:
                self.document = f"{self.text.name}:{first}"
            else:
                yield first, block

    def _sentence_of(self, line: str) -> str | None:
        """The same for the rows of one sentence, and None for a row that is no token's."""
        layout = self.layout
        cells = layout.split(line)
        if not any(cells):
            return None
        if cells == layout.header or line in layout.titles[:1]:
            del layout.titles[:1]
            self.reading.count("header and title rows skipped")
            return None
        if layout.sentence is not None and any(cells[layout.sentence :][:1]):
            self.sentence = cells[layout.sentence]
        return self.sentence

    def parse(self, block: str) -> Record | None:
        layout = self.layout
        comments: list[str] = []
        if not (cells := self._regular_cells(block)):
            for row, line in enumerate(block.split("\n")):
                if not cells and self._is_comment(line):
                    comments.append(line)
                else:
                    cells += self._cells(line, row)
            if not cells:
                return None
        record = Record.from_words(cells[layout.word :: layout.width])
        record.document = self.document
        if comments:
            apply_comments(record, comments, self.reading)
        if layout.label is not None:
            rows = range(len(comments), len(comments) + len(cells))
            self.labels.annotate(record, cells[layout.label :: layout.width], rows)
        return record

    def _regular_cells(self, block: str) -> list[str]:
        """Every cell at once if each row is plainly of the usual width, and otherwise none."""
        separator = self.layout.separator
        if self.layout.quoted or block.startswith("#"):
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
        if not line.startswith("# ") or self.layout.width == 1:
            return False
        cells = self._fitted(line)
        prose = cells is None or not ("\t" in line or self._is_labelled(cells))
        self.reading.count("comment lines skipped", prose)
        return prose

    def _fitted(self, line: str) -> list[str] | None:
        """The row's cells, with a space for a tab, or a tab for a space, forgiven."""
        layout = self.layout
        if layout.width == 1:
            return layout.split(line)[:1] if layout.quoted else [line.strip(" \t").split("\t")[0]]
        # A header may name further columns that are seldom filled, such as notes.
        if (
            layout.width
            <= len(cells := layout.split(line))
            <= max(layout.width, len(layout.header))
        ):
            return cells[: layout.width]
        for cells in (re.split(" *\t[ \t]*", line.strip(" \t")), line.split()):
            if len(cells) == layout.width and self._is_labelled(cells):
                return cells
        return None

    def _is_labelled(self, cells: list[str]) -> bool:
        label = cells[-1 if self.layout.label is None else self.layout.label]
        return label in self.layout.labels or is_tag_like(label)

    def _cells(self, line: str, row: int) -> list[str]:
        layout = self.layout
        cells = self._fitted(line)
        if cells is None and layout.label is None:  # only the word is needed
            cells = (layout.split(line) + [""] * layout.width)[: layout.width]
        needed = [layout.word] if layout.label is None else [layout.word, layout.label]
        if cells is None or not all(cells[index] for index in needed):
            raise BadRecord(
                f"the row {quote(line)} does not have the {layout.width} columns of the others. "
                f"Give each row a word and a label ({self.reading.marker} if it is unknown), with "
                "tabs between the columns.",
                row,
            )
        if layout.separator == "\t" and line.count("\t") < layout.width - 1 and " " in line.strip():
            self.reading.count("rows with a space for a tab")
        return cells


def format_columns(record: Record, task: str, counts: Counter[str]) -> str:
    """Word, label and any probability, between tabs."""
    labels, probabilities = word_labels(record, task, counts)
    columns = [record.words or []]
    if labels is not None:
        columns.append(labels)
    if probabilities is not None:
        columns.append(["_" if p is None else f"{p:.4f}" for p in probabilities])
    lines = comment_lines(record, task, {}) + list(map("\t".join, zip(*columns, strict=True)))
    return "\n".join(lines) + "\n\n"
