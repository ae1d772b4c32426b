"""The columns of a file with a token on each line: how they are parted, and what each holds."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from . import names
from .delimited import is_protected, unprotect, usual_width
from .reading import BadRecord, Reading, chosen_column, narrow, only
from .text import Text
from .word_labels import are_entity_tags, is_entity_tag, is_tag_like

DOCSTART = "-DOCSTART-"
COMMENT = re.compile(r"# (?:[\w.:-]+(?: [\w.:-]+)? = |new(?:doc|par)\b|id [\w-]{8})")

_LABEL_STUDIO = " -X- _ "  # between word and label in its export, where labels may hold spaces
_SPREADSHEET_QUOTES = re.compile(r'(^|\t)(""""|"[,;]")\t|^"[^\t]+"\t"[^\t]+"(\t|$)', re.MULTILINE)
_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+(e-?\d+)?|[_-]?")
_CHUNK_TAG = re.compile(r"[BIES]-(NP|VP|PP|NC|VC|PC)")

Columns = list[tuple[str, ...]]


@dataclass
class Layout:
    """A file's separator, and which of its columns holds what, counted from 0."""

    separator: str  # a space stands for any run of spaces and tabs
    quoted: bool = False  # as a spreadsheet quotes cells
    protected: bool = False  # as our own CSV files protect cells from a spreadsheet
    width: int = 1
    header: list[str] = field(default_factory=list)
    titles: list[list[str]] = field(default_factory=list)  # rows above the header
    word: int = 0
    label: int | None = None
    nested: list[int] = field(default_factory=list)  # further columns of entity tags
    ids: list[int] = field(default_factory=list)  # a sentence ends where one of these changes
    labels: set[str] = field(default_factory=set)  # those in the first rows

    def split(self, line: str) -> list[str]:
        if self.separator == " ":
            return re.split("[ \t]+", line.strip(" \t"))
        if line == ",,," and self.separator == "," and self.width == 2 >= len(self.header):
            return [",", ","]  # a comma tagged as one and left unquoted, not an empty row
        if self.quoted:
            csv.field_size_limit(max(csv.field_size_limit(), len(line)))
            cells = next(csv.reader([line], delimiter=self.separator, skipinitialspace=True), [])
        else:
            cells = line.split(self.separator)
        cells = [cell.strip(" ") for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        return list(map(unprotect, cells)) if self.protected else cells

    def columns(self, rows: list[list[str]]) -> Columns:
        """The columns of the rows of the usual width, or none if those are not most rows."""
        regular = [cells for cells in rows if len(cells) == self.width]
        words = narrow(regular, lambda cells: cells[0] != "#")  # which may open a comment
        whole = [cells for cells in rows if len(cells) > 1 or self.separator == " "]
        return list(zip(*words, strict=True)) if len(regular) > len(whole) / 2 else []

    def named(self, wanted: Sequence[str]) -> int | None:
        name = names.find(wanted, self.header)
        return None if name is None else self.header.index(name)

    def heading(self, index: int) -> str:
        heading = self.header[index].lstrip("'") if self.header else None
        return f"`{heading}`" if heading else f"column {index + 1}"


def opening_rows(text: Text, reading: Reading) -> tuple[Layout, list[list[str]]]:
    """A layout with the separator and the width of the opening rows, and those rows."""
    lines = [line for line in text.sample if DOCSTART not in line and not COMMENT.match(line)]
    layout = _with_separator(lines)
    rows = [cells for line in lines if (cells := layout.split(line))]
    may_lack_labels = reading.labelled and layout.separator != " "  # as some words do so far
    layout.width = usual_width(row for row in rows if row[1:] or not may_lack_labels) or 1
    return layout, rows


def _with_separator(lines: list[str]) -> Layout:
    def most(pattern: str, share: float) -> bool:
        return len(list(filter(re.compile(pattern).search, lines))) >= share * len(lines)

    if lines and most(_LABEL_STUDIO, 0.9):
        return Layout(_LABEL_STUDIO)
    if most(r"\S *\t", 0.5):
        return Layout("\t", quoted=bool(_SPREADSHEET_QUOTES.search("\n".join(lines))))
    for separator in ";,":
        if most(rf"\S{separator}\S|^[^ {separator}]+ ?{separator} \S|^{separator}+$", 0.7):
            return Layout(separator, quoted=True)
    return Layout(" ")


def find_layout(text: Text, reading: Reading) -> Layout:
    layout, rows = opening_rows(text, reading)
    if (top := _header_index(rows, layout.width, reading)) is not None:
        layout.titles, layout.protected = rows[:top], is_protected(rows[top])
        layout.header, *rows = (
            list(map(unprotect, r)) if layout.protected else r for r in rows[top:]
        )
        layout.width = len(layout.header)
        # Under a header, cells at the end of a row may be empty, as those of notes mostly are.
        rows = [cells + [""] * (layout.width - len(cells)) for cells in rows]
    if columns := layout.columns(rows):
        layout.word = _word_column(layout, columns, reading)
        layout.ids = _id_columns(layout, columns, text)
        layout.label = _label_column(layout, columns, reading) if reading.wants_tags else None
        if layout.label is not None and reading.layer.several and reading.layer.is_exhaustive:
            layout.nested = _nested_columns(layout, columns, reading)
        layout.labels = set() if layout.label is None else set(columns[layout.label]) - {""}
    elif rows and reading.labelled:
        raise BadRecord("the rows differ in their number of columns. Put tabs between them.")
    return layout


def _header_index(rows: list[list[str]], width: int, reading: Reading) -> int | None:
    """A header has usual names, or else a name above a column of tags that it is unlike."""
    if width == 1 and rows and rows[0] in (["token"], ["tokens"], ["word"], ["words"]):
        return 0
    label_names = (*names.TOKEN_COLUMNS, "id", reading.options.column or "label")
    for index, cells in enumerate(rows[:6]):
        word = names.find(names.WORD, cells)
        if word and names.find(label_names, set(cells) - {word, "NE"}):  # NE is a German tag
            return index
        if len(cells) == width > 1:
            break
    if not rows or len(rows[0]) != width or width == 1:
        return None
    word, below = names.find(names.WORD, rows[0]), [row for row in rows if row != rows[0]]
    for index, top in enumerate(rows[0]):
        tags = {row[index] for row in below if len(row) == width}
        if top in (*tags, "NE") or is_entity_tag(top.replace(" ", "-")):
            continue
        is_name = len(rows) > 5 and not is_tag_like(top) or word is not None and len(top) > 6
        is_label = names.find(label_names, [top]) or is_name and all(map(is_tag_like, tags))
        if is_label and (index == width - 1 or word and "O" in tags):
            return 0
    return None


def _word_column(layout: Layout, columns: Columns, reading: Reading) -> int:
    chosen = names.column_index(reading.options.text_column or "", layout.header, layout.width)
    for index in (chosen, layout.named(names.WORD)):
        if index is not None:
            return index
    if len(columns) == 2 and not reading.layer.is_text and _are_tags_then_words(*columns):
        return 1
    for index, cells in enumerate(columns[:-1]):
        counts = all(map(str.isdecimal, cells)) and (cells[0] in ("0", "1") or len(cells) > 9)
        is_id = len(columns) - index > 2 and (counts and len(cells) > 1 or _is_id_in_runs(cells))
        if any(cells) and not is_id:
            return index
    return len(columns) - 1


def _are_tags_then_words(first: Sequence[str], second: Sequence[str]) -> bool:
    is_tag_set = ("O" in first or len(set(first)) < len(set(second))) and first[0][:1].isalpha()
    are_words = not are_entity_tags(second) and not all(map(is_tag_like, second))
    return is_tag_set and are_words and all(map(is_tag_like, first))


def _changes(cells: Sequence[str]) -> float:
    """In which share of the rows a new value starts. An id is repeated, or left empty."""
    return sum(cell not in (above, "") for above, cell in pairwise(cells)) / len(cells)


def _is_id_in_runs(cells: Sequence[str]) -> bool:
    has_digits = all(re.search(r"\d", cell) for cell in cells if cell)
    return has_digits and len(cells) > 3 and _changes(cells) < 1 / 3


def _id_columns(layout: Layout, columns: Columns, text: Text) -> list[int]:
    """Sentence ids may start again in each document, so every id before the words counts."""
    if (sentence := layout.named(names.SENTENCE_ID)) is not None:
        ids = [i for i in range(min(sentence, layout.word)) if _changes(columns[i]) < 1 / 2]
        ids = [i for i in ids if not names.find(names.ANY_LABEL, [layout.header[i]])]
    elif any(line and not above for above, line in pairwise(text.head)):
        ids = []  # blank lines part the sentences
    else:
        ids = [index for index in range(layout.word) if _is_id_in_runs(columns[index])]
    return [i for i in (*ids, sentence, layout.named(names.DOCUMENT_ID)) if i is not None]


def _label_column(layout: Layout, columns: Columns, reading: Reading) -> int | None:
    if (choice := reading.options.column) is not None:
        if (index := chosen_column(choice, layout.header, layout.width)) == layout.word:
            raise BadRecord(f"column {choice} holds the words. Give --column the labels.")
        return index
    named = [i for name in reading.layer.names if (i := layout.named([name])) is not None]
    # A column that is mostly empty describes whole sentences, in the first row of each.
    found = narrow(named, lambda i: columns[i].count("") < len(columns[i]) / 3)[:1]
    is_reversed = layout.width == 2 == layout.word + 1 and not layout.header and any(columns[0])
    found = found or ([0] if is_reversed else list(range(layout.word + 1, layout.width)))
    found = narrow(found, lambda i: not all(map(_NUMBER.fullmatch, columns[i])))
    known = {i: [cell for cell in columns[i] if cell not in (reading.marker, "")] for i in found}
    entities = [index for index in found if are_entity_tags(known[index])]
    if reading.kind != "words" and entities:
        return _entity_column(entities, columns, reading)
    if reading.kind != "words":
        return found[-1] if found and (reading.labelled or named) else None
    if reading.layer.spelling:
        return only(narrow(found, lambda i: any("=" in cell for cell in columns[i])))
    if reading.layer.is_text:
        return only(narrow(found, lambda i: _are_lemmas(columns[i], columns[layout.word])))
    found = narrow(found, lambda i: i not in entities, lambda i: all(map(is_tag_like, columns[i])))
    found = narrow(found, lambda i: not _are_lemmas(columns[i], columns[layout.word]))
    if found and found[0] in entities and any(len(tag) > 2 for tag in known[found[0]]):
        raise BadRecord(
            f"column {found[0] + 1} holds entity tags. Use --task ner, or pass "
            f"--column {found[0] + 1} to learn them as plain tags."
        )
    if len(found) > 1:  # such as coarse and fine tags, either of which can be learnt
        choices = " and ".join(str(index + 1) for index in found)
        reading.note(f"columns {choices} hold tags. The first is read; --column chooses.")
    return found[0] if found else None


def _nested_columns(layout: Layout, columns: Columns, reading: Reading) -> list[int]:
    """The other columns of entity tags, as in GermEval. One may have no entity so far."""
    others = [i for i in range(layout.word + 1, layout.width) if i != layout.label]
    return [
        index
        for index in ([] if reading.options.column else others)
        if all(is_entity_tag(tag) and not _CHUNK_TAG.fullmatch(tag) for tag in columns[index])
    ]


def _entity_column(found: list[int], columns: Columns, reading: Reading) -> int:
    """Of several columns of B-/I-/O tags, the one that is neither of chunks nor a nested layer."""
    marked = {i: {row for row, tag in enumerate(columns[i]) if tag != "O"} for i in found}
    found = narrow(found, lambda i: not any(map(_CHUNK_TAG.fullmatch, columns[i])))
    found = narrow(found, lambda i: 0 < len(marked[i]) < 0.6 * len(columns[i]))  # or other chunks
    widest = max((marked[i] for i in found), key=len)
    found = [i for i in found if not (marked[i] < widest and len(marked[i]) < len(widest) / 2)]
    if reading.labelled and not (reading.layer.several and reading.layer.is_exhaustive):
        only(list({columns[index]: index + 1 for index in found}.values()))
    return found[-1]


def _are_lemmas(cells: Sequence[str], words: Sequence[str]) -> bool:
    alike = (a[:3].lower() == b[:3].lower() for a, b in zip(cells, words, strict=True))
    return sum(alike) > len(words) / 2
