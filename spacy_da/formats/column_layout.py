"""Work out from a token-per-line file's first rows how it is separated and what is where."""

import csv
import re
from collections import Counter
from dataclasses import dataclass, field

from spacy_da.errors import InputError
from spacy_da.formats import names
from spacy_da.formats.reading import Reading
from spacy_da.formats.text import Text
from spacy_da.formats.word_labels import are_entity_tags, is_entity_tag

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
        if line == ",,," and self.separator == "," and self.width == 2:
            return [",", ","]  # a comma tagged as one and left unquoted, not an empty row
        if self.quoted:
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
        return sum(bool(re.search(pattern, line)) for line in lines) >= share * len(lines)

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
    for index, (_, cells) in enumerate(rows[:6]):
        if _is_header(cells, [cells for _, cells in rows[index + 1 :]], layout, reading, index):
            layout.header, layout.titles = cells, [line for line, _ in rows[:index]]
            rows = rows[index + 1 :]
            break
    columns = list(zip(*(cells for _, cells in rows if len(cells) == layout.width), strict=True))
    if columns:
        layout.word = _word_column(layout, columns)
        if (name := names.find(names.SENTENCE_ID, layout.header)) is not None:
            layout.sentence = layout.header.index(name)
        if reading.wants_labels and reading.task != "textcat":
            layout.label = _label_column(layout, columns, reading, text.name)
            layout.labels = set() if layout.label is None else set(columns[layout.label])
    return layout


def _is_header(
    cells: list[str], below: list[list[str]], layout: Layout, reading: Reading, index: int
) -> bool:
    if len(cells) != layout.width:
        return False
    if layout.width == 1:
        return index == 0 and cells[0] in ("token", "tokens", "word", "words")
    label_names = (*names.ANY_LABEL, reading.options.column or "label")
    if (word := names.find(names.WORD, cells)) is not None:
        return names.find(label_names, [cell for cell in cells if cell != word]) is not None
    # Names in any language: the one row whose last cell is in small letters, over tags.
    tags = [row[-1] for row in below if len(row) == layout.width]
    named = index == 0 and cells[-1].isalpha() and not is_tag_like(cells[-1])
    return named and len(tags) > 4 and all(map(is_tag_like, tags))


def _word_column(layout: Layout, columns: list[tuple[str, ...]]) -> int:
    if (name := names.find(names.WORD, layout.header)) is not None:
        return layout.header.index(name)
    for index, cells in enumerate(columns[:-1]):
        numbers = [int(cell) for cell in cells if re.fullmatch("[0-9]{1,9}", cell)]
        counting = len(numbers) == len(cells) > 1 and len(columns) > 2 and numbers[0] <= 1
        if any(cells) and not counting:
            return index
    return len(columns) - 1


def _label_column(
    layout: Layout, columns: list[tuple[str, ...]], reading: Reading, name: str
) -> int | None:
    choice, task = reading.options.column, reading.task
    if choice is not None:
        index = names.column_index(choice, layout.header, layout.width)
        if index is None and reading.labelled:
            raise InputError(f"{name}: {names.no_such_column(choice, layout.header, layout.width)}")
        if index == layout.word:
            raise InputError(f"{name}: column {choice} holds the words. Give --column the labels.")
        return index
    if (heading := names.find(names.LABEL[task], layout.header)) is not None:
        return layout.header.index(heading)
    others = range(layout.word + 1, layout.width)
    known = {i: [cell for cell in columns[i] if cell != reading.marker] for i in others}
    filled = [i for i in others if not all(map(_NUMBER.fullmatch, columns[i]))] or list(others)
    entities = [i for i in filled if are_entity_tags(known[i])]
    if task == "pos":
        found = [i for i in filled if i not in entities] or filled
        found = [i for i in found if not _are_lemmas(columns[i], columns[layout.word])] or found
        if found and found[0] in entities and any(len(tag) > 2 for tag in known[found[0]]):
            raise InputError(
                f"{name}: column {found[0] + 1} holds entity tags. Use --task ner, or pass "
                f"--column {found[0] + 1} to learn them as plain tags."
            )
    else:
        found = [i for i in entities if _CHUNK_TAGS.isdisjoint(columns[i])] or entities
        # Of an outer and a nested layer, the outer has more entities; of equals, take the last.
        found.sort(key=lambda i: (columns[i].count("O"), -i))
        found = found or (filled[-1:] if reading.labelled else [])
    if len(found) > 1:
        reading.note(name, f"labels read from column {found[0] + 1}. --column chooses another.")
    return found[0] if found else None


def _are_lemmas(cells: tuple[str, ...], words: tuple[str, ...]) -> bool:
    alike = (a[:3].lower() == b[:3].lower() for a, b in zip(cells, words, strict=True))
    return sum(alike) > len(words) / 2
