"""Work out from a token-per-line file's first rows how it is separated and what is where."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from ..errors import InputError
from . import names
from .reading import Reading
from .text import Text
from .word_labels import are_entity_tags, is_entity_tag

DOCSTART = "-DOCSTART-"
COMMENT = re.compile(r"# (?:[\w.:-]+(?: [\w.:-]+)? = |new(?:doc|par)\b|id [\w-]{8})")

_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+(e-?\d+)?|[_-]?")
_CHUNK_TAGS = {"B-NP", "I-NP", "B-VP", "I-VP"}
_SPREADSHEET_QUOTES = re.compile(r'(^|\t)(""""|"[,;]")\t|^"[^\t]+"\t"[^\t]+"$', re.MULTILINE)


@dataclass
class Layout:
    separator: str  # a space stands for any run of spaces and tabs
    quoted: bool = False  # as a spreadsheet quotes cells
    width: int = 1
    header: list[str] = field(default_factory=list)
    titles: list[str] = field(default_factory=list)  # lines above the header
    word: int = 0
    label: int | None = None
    sentence: int | None = None  # a column that numbers the sentences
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
        return cells


def is_tag_like(label: str) -> bool:
    return label == label.upper() or is_entity_tag(label)


def data_lines(text: Text) -> list[str]:
    return [line for line in text.sample if DOCSTART not in line and not COMMENT.match(line)]


def find_separator(lines: list[str]) -> Layout:
    def most(pattern: str, share: float) -> bool:
        return len(list(filter(re.compile(pattern).search, lines))) >= share * len(lines)

    if most(r"\S *\t", 0.5):
        return Layout("\t", quoted=bool(_SPREADSHEET_QUOTES.search("\n".join(lines))))
    for separator in ";,":
        if most(rf"\S{separator}\S|^[^ {separator}]+ ?{separator} \S|^{separator}+$", 0.7):
            return Layout(separator, quoted=True)
    return Layout(" ")


def find_layout(text: Text, reading: Reading) -> Layout:
    lines = data_lines(text)
    layout = find_separator(lines)
    rows = [(line, cells) for line in lines if (cells := layout.split(line))]
    widths = Counter(len(cells) for _, cells in rows)
    if reading.labelled and layout.separator != " " and len(widths) > 1:
        del widths[1]
    layout.width = max(widths, key=lambda width: (widths[width], width), default=1)
    top = _header_index([cells for _, cells in rows], layout.width, reading)
    if top is not None:
        layout.header, layout.titles = rows[top][1], [line for line, _ in rows[:top]]
        rows = rows[top + 1 :]
        layout.width = min(layout.width, len(layout.header))
    regular = [c for line, c in rows if len(c) == layout.width and not line.startswith("# ")]
    regular = regular or [cells for _, cells in rows if len(cells) == layout.width]
    if columns := list(zip(*regular, strict=True)):
        layout.word = _word_column(layout, columns)
        layout.sentence = _sentence_column(layout, columns, text)
        if reading.wants_labels and reading.task != "textcat":
            layout.label = _label_column(layout, columns, reading, text.name)
            layout.labels = set() if layout.label is None else set(columns[layout.label])
    return layout


def _header_index(rows: list[list[str]], width: int, reading: Reading) -> int | None:
    if width == 1 and rows and rows[0][0] in ("token", "tokens", "word", "words"):
        return 0
    label_names = (*names.ANY_LABEL, reading.options.column or "label")
    for index, cells in enumerate(rows[:6]):
        tags = {row[-1] for row in rows[index + 1 :] if len(row) == width and row != cells}
        word = names.find(names.WORD, cells)
        others = [cell for cell in cells if cell != word and cell != "NE"]  # NE is a German tag
        if word and names.find((*label_names, *names.SENTENCE_ID, "id"), others):
            return index
        if len(cells) != width or width == 1:
            continue
        if cells[-1] in tags:  # a token's row, so nothing below it is a header
            return None
        if index == 0 and _is_foreign_header(cells, tags, len(rows), label_names):
            return 0
    return None


def _is_foreign_header(
    cells: list[str], tags: set[str], rows: int, label_names: tuple[str, ...]
) -> bool:
    """A first row that is known by one name only, or by its small letters over tags."""
    last = cells[-1]
    if last != "NE" and names.find(label_names, [last]):
        return True
    if not tags or not all(map(is_tag_like, tags)) or is_entity_tag(last):
        return False
    if names.find(names.WORD, cells[:-1]) and len(last) > 6:
        return True
    return rows > 5 and not is_tag_like(last) and bool(re.fullmatch(r"[^\W\d]{2,}([ -]\w+)*", last))


def _word_column(layout: Layout, columns: list[tuple[str, ...]]) -> int:
    if (name := names.find(names.WORD, layout.header[: layout.width])) is not None:
        return layout.header.index(name)
    if len(columns) == 2 and _is_tags_then_words(*columns):
        return 1
    for index, cells in enumerate(columns[:-1]):
        numbers = [int(cell) for cell in cells if re.fullmatch("[0-9]{1,9}", cell)]
        counting = len(numbers) == len(cells) > 1 and (numbers[0] <= 1 or len(cells) > 9)
        if any(cells) and not (len(columns) - index > 2 and (counting or _is_in_runs(cells))):
            return index
    return len(columns) - 1


def _is_tags_then_words(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    if are_entity_tags(first) and "O" in first:
        return not are_entity_tags(second) and not all(map(is_tag_like, second))
    tags = sum(cell.isalpha() and cell.isupper() for cell in first)
    words = sum(not is_tag_like(cell) for cell in second)
    varied = len(set(second)) > len(set(first))
    return varied and min(tags, words) > len(first) / 2 and all(map(is_tag_like, first))


def _is_in_runs(cells: tuple[str, ...]) -> bool:
    """As ids are and words are not: each is repeated, or left empty, until the next takes over."""
    changes = sum(cell not in (above, "") for above, cell in pairwise(cells))
    named = all(re.search(r"\d", cell) for cell in cells if cell)
    return named and len(cells) > 3 and changes < len(cells) / 3


def _sentence_column(layout: Layout, columns: list[tuple[str, ...]], text: Text) -> int | None:
    if (name := names.find(names.SENTENCE_ID, layout.header)) is not None:
        return layout.header.index(name)
    if any(not above and line for above, line in pairwise(text.head)):
        return None
    ids = [index for index in range(layout.word) if _is_in_runs(columns[index])]
    return max(ids, key=lambda index: len(set(columns[index])), default=None)


def _label_column(
    layout: Layout, columns: list[tuple[str, ...]], reading: Reading, name: str
) -> int | None:
    choice, task = reading.options.column, reading.task
    if choice is not None:
        index = names.column_index(choice, layout.header, layout.width)
        if index is None and reading.labelled:
            raise InputError(f"{name}: {names.no_such_column(choice, layout.header, layout.width)}")
        if index is not None and index >= layout.width:
            raise InputError(f"{name}: column {choice} is mostly empty. Give each word a label.")
        if index == layout.word:
            raise InputError(f"{name}: column {choice} holds the words. Give --column the labels.")
        return index
    if (heading := names.find(names.LABEL[task], layout.header[: layout.width])) is not None:
        index = layout.header.index(heading)
        if task == "pos" and heading.lower() in ("tag", "label") and _are_typed(columns[index]):
            raise _entities_for_tags(name, index)
        return index
    tags_first = layout.width == 2 and layout.word == 1 and not layout.header and any(columns[0])
    others = [0] if tags_first else range(layout.word + 1, layout.width)
    known = {i: [cell for cell in columns[i] if cell != reading.marker] for i in others}
    filled = [i for i in others if not all(map(_NUMBER.fullmatch, columns[i]))] or list(others)
    entities = [i for i in filled if are_entity_tags(known[i])]
    if task == "pos":
        found = [i for i in filled if i not in entities] or filled
        found = [i for i in found if not _are_lemmas(columns[i], columns[layout.word])] or found
        if found and _are_typed(known[found[0]]):
            raise _entities_for_tags(name, found[0])
    else:
        found = [i for i in entities if _CHUNK_TAGS.isdisjoint(columns[i])] or entities
        # Of an outer and a nested layer, the outer has more entities; of equals, take the last.
        found.sort(key=lambda i: (columns[i].count("O"), -i))
        found = found or (filled[-1:] if reading.labelled else [])
    if len(found) > 1:
        reading.note(name, f"labels read from column {found[0] + 1}. --column chooses another.")
    return found[0] if found else None


def _are_typed(tags: Sequence[str]) -> bool:
    return are_entity_tags(tags) and any(len(tag) > 2 and is_entity_tag(tag) for tag in tags)


def _entities_for_tags(name: str, index: int) -> InputError:
    return InputError(
        f"{name}: column {index + 1} holds entity tags. Use --task ner, or pass "
        f"--column {index + 1} to learn them as plain tags."
    )


def _are_lemmas(cells: tuple[str, ...], words: tuple[str, ...]) -> bool:
    alike = (a[:3].lower() == b[:3].lower() for a, b in zip(cells, words, strict=True))
    return sum(alike) > len(words) / 2
