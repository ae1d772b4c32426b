"""CoNLL-U and CoNLL-U Plus: https://universaldependencies.org/format.html"""

import re
from collections import Counter
from collections.abc import Iterator

from ..data.records import Record
from ..data.spacy_docs import UPOS
from ..errors import InputError
from . import names
from .comments import apply_comments, comment_lines, one_line
from .reading import BadRecord, Reading, quote
from .text import Text
from .word_labels import LAYER, WordLabels, word_labels

_COLUMNS = ["ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC"]
_DECLARATION = "# global.columns = "
_ID = re.compile(r"([0-9]{1,9})(?:([-.])([0-9]{1,9}))?")
# Entity tags in MISC: NE= and name= as spaCy reads them, ner= as Stanza writes; NE2= is nested.
_ENTITY = re.compile(r"(?:^|\|)(?:NER?\d*|name(?==(?:[BIESLU]-|O\b)))=([^|]+)", re.IGNORECASE)


def read_conllu(text: Text, reading: Reading) -> Iterator[Record]:
    return reading.records(text.name, text.blocks(), _Parser(text, reading).parse)


class _Parser:
    def __init__(self, text: Text, reading: Reading) -> None:
        self.reading, self.labels = reading, WordLabels(reading)
        declared = text.sample[0].startswith(_DECLARATION)
        self.columns = text.sample[0].removeprefix(_DECLARATION).split() if declared else _COLUMNS
        if self.columns[:2] != _COLUMNS[:2]:
            raise InputError(f"{text.name}:1: global.columns must start with ID and FORM.")
        rows = [row for line in text.sample if (row := self._cells(line)) and row[0].isdigit()]
        self.misc = self.columns.index("MISC") if "MISC" in self.columns else None
        self.has_entities = any(self._entity_tag(row) for row in rows)
        self.label = self._label_column(rows, text.name) if reading.wants_labels else None

    def _label_column(self, rows: list[list[str]], name: str) -> int | None:
        choice, width = self.reading.options.column, len(self.columns)
        if self.reading.task == "textcat":
            return None
        if choice is not None:
            index = names.column_index(choice, self.columns, width)
            if index is None or index < 2:
                raise InputError(f"{name}: {names.no_such_column(choice, self.columns, width)}")
            return None if index == self.misc else index
        if self.reading.task != "pos":
            return None
        found = [self.columns.index(name) for name in ("UPOS", "XPOS") if name in self.columns]
        return min(found, key=lambda index: sum(row[index] == "_" for row in rows), default=None)

    def _cells(self, line: str) -> list[str] | None:
        cells = line.strip(" \t").split("\t")
        if len(cells) != len(self.columns):
            cells = line.split()
        return [cell.strip(" ") for cell in cells] if len(cells) == len(self.columns) else None

    def _entity_tag(self, cells: list[str]) -> str:
        return "" if self.misc is None else LAYER.join(_ENTITY.findall(cells[self.misc]))

    def parse(self, block: str) -> Record | None:
        comments: list[str] = []
        rows: dict[int, list[str]] = {}  # the words, by their line in the block
        spaces: list[bool] = []
        ranges: list[tuple[int, int, list[str]]] = []
        for offset, line in enumerate(block.split("\n")):
            if line.lstrip().startswith("#"):
                comments.append(line.lstrip())
                continue
            cells = self._cells(line)
            if cells is None or not cells[1] or not (found := _ID.fullmatch(cells[0])):
                raise BadRecord(
                    f"the row {quote(line)} is not CoNLL-U. Give it {len(self.columns)} columns "
                    "between tabs, a number and a word first, and _ for an empty one.",
                    offset,
                )
            if found[2] == ".":
                self.reading.count("empty nodes skipped")
            elif int(found[1]) != len(rows) + 1:
                raise BadRecord(
                    f"word {found[0]} follows word {len(rows)}. Number the words from 1, and put "
                    "a blank line between sentences.",
                    offset,
                )
            elif found[2] == "-" and int(found[3]) <= len(rows):
                raise BadRecord(f"the range {found[0]} runs backwards. Correct its end.", offset)
            elif found[2] == "-":
                ranges.append((len(rows), int(found[3]), cells))
            else:
                rows[offset] = cells
                spaces.append(self._space_after(cells))
        if not rows:
            return None
        words = [cells[1] for cells in rows.values()]
        spaced = not all(spaces) or any(line.startswith("# text =") for line in comments)
        for start, end, cells in ranges:
            # "do" + "n't" spell their token and are joined; "de" + "le" for "du" stay apart.
            parts = words[start:end]
            spaces[start:end] = ["".join(parts) != cells[1]] * len(parts)
            spaces[start + len(parts) - 1] = self._space_after(cells)
        record = Record.from_words(words, [*spaces[:-1], False] if spaced or ranges else None)
        apply_comments(record, comments, self.reading)
        record.fields.pop("global.columns", None)
        return self._annotate(record, rows)

    def _space_after(self, cells: list[str]) -> bool:
        return self.misc is None or "SpaceAfter=No" not in cells[self.misc]

    def _annotate(self, record: Record, rows: dict[int, list[str]]) -> Record:
        if self.reading.task == "textcat" or not self.reading.wants_labels:
            return record
        if self.label is not None:
            labels = [cells[self.label] for cells in rows.values()]
            if self.reading.task != "pos":
                labels = ["O" if label == "_" else label for label in labels]
            return self.labels.annotate(record, labels, list(rows))
        tags = list(map(self._entity_tag, rows.values()))
        self.has_entities |= any(tags)
        if self.has_entities and self.reading.task != "pos":
            self.labels.annotate(record, [tag or "O" for tag in tags], list(rows))
        return record


def format_conllu(record: Record, task: str, counts: Counter[str]) -> str:
    """Tags go to XPOS, and to UPOS too if they are universal. Entity tags go to MISC."""
    labels, probabilities = word_labels(record, task, counts)
    words, spaces = record.words or [], record.spaces
    fields = {k: v for k, v in record.fields.items() if re.fullmatch(r"[\w.:-]+( id)?", str(k))}
    lines = comment_lines(record, task, fields | {"probabilities": None, "text": None})
    if spaces is not None:
        lines.append(f"# text = {one_line(record.text)}")
    universal = UPOS.issuperset(filter(None, record.tags or ()))
    for index, word in enumerate(words):
        tag = (record.tags[index] if task == "pos" and record.tags else None) or "_"
        misc = []
        if labels is not None and task != "pos":
            layers = enumerate(labels[index].split(LAYER), 1)
            misc += [f"NE{depth if depth > 1 else ''}={label}" for depth, label in layers]
        if probabilities is not None and probabilities[index] is not None:
            misc.append(f"Prob={probabilities[index]:.4f}")
        if spaces is not None and not spaces[index] and index + 1 < len(words):
            misc.append("SpaceAfter=No")
        cells = [str(index + 1), word, "_", tag if universal else "_", tag, *"____"]
        lines.append("\t".join([*cells, "|".join(misc) or "_"]))
    return "\n".join(lines) + "\n\n"
