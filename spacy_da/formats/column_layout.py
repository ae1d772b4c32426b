"""Work out from a token-per-line file's first rows how it is separated and what is where."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from ..errors import InputError
from . import names
from .delimited import is_protected, unprotect
from .reading import Reading
from .text import Text
from .word_labels import are_entity_tags, is_entity_tag

DOCSTART = "-DOCSTART-"
COMMENT = re.compile(r"# (?:[\w.:-]+(?: [\w.:-]+)? = |new(?:doc|par)\b|id [\w-]{8})")

_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+(e-?\d+)?|[_-]?")
_CHUNK_TAG = re.compile(r"[BIES]-(NP|VP|PP|NC|VC|PC)")
_LABEL_STUDIO = " -X- _ "  # between word and label in its export, where labels may hold spaces
_SPREADSHEET_QUOTES = re.compile(r'(^|\t)(""""|"[,;]")\t|^"[^\t]+"\t"[^\t]+"$', re.MULTILINE)


@dataclass
class Layout:
    separator: str  # a space stands for any run of spaces and tabs
    quoted: bool = False  # as a spreadsheet quotes cells
    protected: bool = False  # as our own CSV files protect cells from a spreadsheet
    width: int = 1
    header: list[str] = field(default_factory=list)
    titles: list[str] = field(default_factory=list)  # lines above the header
    word: int = 0
    label: int | None = None
    sentence: int | None = None  # a column that numbers the sentences
    document: int | None = None  # one that names the documents
    weight: int | None = None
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

    def usual_width(self, rows: list[list[str]], labelled: bool) -> int:
        widths = Counter(map(len, rows))
        if labelled and self.separator != " " and len(widths) > 1:
            del widths[1]  # words that are not labelled yet
        return max(widths, key=lambda width: (widths[width], width), default=1)

    def describe(self) -> str:
        def name(index: int) -> str:
            return (
                f"`{self.header[index].lstrip(chr(39))}`" if self.header else f"column {index + 1}"
            )

        labels = "" if self.label is None else f", labels in {name(self.label)}"
        return f"a token per line, words in {name(self.word)}{labels}"


def is_tag_like(label: str) -> bool:
    return label == label.upper() or is_entity_tag(label)


def data_lines(text: Text) -> list[str]:
    return [line for line in text.sample if DOCSTART not in line and not COMMENT.match(line)]


def find_separator(lines: list[str]) -> Layout:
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
    lines = data_lines(text)
    layout = find_separator(lines)
    rows = [(line, cells) for line in lines if (cells := layout.split(line))]
    layout.width = layout.usual_width([cells for _, cells in rows], reading.labelled)
    top = _header_index([cells for _, cells in rows], layout.width, reading)
    if top is not None:
        layout.header, layout.titles = rows[top][1], [line for line, _ in rows[:top]]
        layout.width, layout.protected = len(layout.header), is_protected(layout.header)
        rows = [(line, layout.split(line)) for line, _ in rows[top + 1 :]]
        # Under a header, cells at the end of a row may be empty, as those of notes mostly are.
        rows = [(line, cells + [""] * (layout.width - len(cells))) for line, cells in rows]
    regular = [(line, cells) for line, cells in rows if len(cells) == layout.width]
    if len(regular) < len(rows) / 2 and reading.labelled:
        raise InputError(
            f"{text.name}: the rows differ in their number of columns. Give each word a row with "
            "its label, and put tabs between the columns."
        )
    tokens = [cells for line, cells in regular if not line.startswith(("# ", "#\t"))]
    if columns := list(zip(*(tokens or [cells for _, cells in regular]), strict=True)):
        layout.word = _word_column(layout, columns, reading)
        layout.sentence = _sentence_column(layout, columns, text)
        layout.document = _named_column(names.DOCUMENT_ID, layout)
        layout.weight = _named_column(["weight"], layout) if reading.labelled else None
        if reading.wants_labels and reading.task != "textcat":
            layout.label = _label_column(layout, columns, reading, text.name)
            layout.labels = set() if layout.label is None else set(columns[layout.label]) - {""}
    return layout


def _header_index(rows: list[list[str]], width: int, reading: Reading) -> int | None:
    if width == 1 and rows and rows[0] in (["token"], ["tokens"], ["word"], ["words"]):
        return 0
    label_names = (*names.ANY_LABEL, reading.options.column or "label")
    for index, cells in enumerate(rows[:6]):
        others = [cell for cell in cells if cell != "NE"]  # NE is a German tag
        if (word := names.find(names.WORD, cells)) is not None:
            others.remove(word)
            if names.find((*label_names, *names.SENTENCE_ID, "id"), others):
                return index
        if len(cells) != width or width == 1:
            continue
        last = cells[-1]
        tags = {row[-1] for row in rows[index + 1 :] if len(row) == width and row != cells}
        if index or last in tags or is_entity_tag(last.replace(" ", "-")) or last == "NE":
            return None
        # Other names are told by one that we know, or by small letters above tags in capitals.
        is_name = len(rows) > 5 and not is_tag_like(last) or word is not None and len(last) > 6
        if names.find(label_names, [last]) or (is_name and all(map(is_tag_like, tags))):
            return 0
    return None


def _named_column(wanted: Sequence[str], layout: Layout) -> int | None:
    name = names.find(wanted, layout.header)
    return None if name is None else layout.header.index(name)


def _word_column(layout: Layout, columns: list[tuple[str, ...]], reading: Reading) -> int:
    choice = reading.options.text_column or ""
    for index in (
        names.column_index(choice, layout.header, layout.width),
        _named_column(names.WORD, layout),
    ):
        if index is not None:
            return index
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
    if (index := _named_column(names.SENTENCE_ID, layout)) is not None:
        return index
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
        if index == layout.word:
            raise InputError(f"{name}: column {choice} holds the words. Give --column the labels.")
        return index
    if (index := _named_column(names.LABEL[task], layout)) is not None:
        is_vague = layout.header[index].lower() in ("tag", "label")
        if task == "pos" and is_vague and _are_typed(columns[index]):
            raise _entities_for_tags(name, index)
        return index
    tags_first = layout.width == 2 and layout.word == 1 and not layout.header and any(columns[0])
    others = [0] if tags_first else range(layout.word + 1, layout.width)
    known = {i: [cell for cell in columns[i] if cell not in (reading.marker, "")] for i in others}
    filled = [i for i in others if not all(map(_NUMBER.fullmatch, columns[i]))] or list(others)
    entities = [i for i in filled if are_entity_tags(known[i])]
    if task != "pos":
        return (
            _entity_column(entities, columns, name, reading)
            if entities
            else (filled[-1] if filled and reading.labelled else None)
        )
    found = [i for i in filled if i not in entities] or filled
    found = [i for i in found if not _are_lemmas(columns[i], columns[layout.word])] or found
    if found and _are_typed(known[found[0]]):
        raise _entities_for_tags(name, found[0])
    found = [i for i in found if all(map(is_tag_like, columns[i]))] or found
    if len(found) > 1:  # such as coarse and fine tags, either of which can be learnt
        choices = " and ".join(str(index + 1) for index in found)
        reading.note(name, f"columns {choices} hold tags. The first is read; --column chooses.")
    return found[0] if found else None


def _entity_column(
    found: list[int], columns: list[tuple[str, ...]], name: str, reading: Reading
) -> int:
    """Of several columns of B-/I-/O tags, the one that is neither of chunks nor a nested layer."""
    marked = {i: {row for row, tag in enumerate(columns[i]) if tag != "O"} for i in found}
    found = [i for i in found if not any(map(_CHUNK_TAG.fullmatch, columns[i]))] or found
    # Chunks under other names still cover most of the words.
    found = [i for i in found if 0 < len(marked[i]) < 0.6 * len(columns[i])] or found
    widest = max((marked[i] for i in found), key=len)
    found = [i for i in found if not (marked[i] < widest and len(marked[i]) < len(widest) / 2)]
    if len({columns[index] for index in found}) > 1 and reading.labelled:
        first, last = found[0] + 1, found[-1] + 1
        raise InputError(
            f"{name}: columns {first} and {last} both hold entity tags. Choose with --column "
            f"{first} or --column {last}."
        )
    return found[-1]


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
