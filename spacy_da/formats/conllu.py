"""CoNLL-U and CoNLL-U Plus: https://universaldependencies.org/format.html"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..data.records import Multiword, Record
from ..tasks import TASKS
from .comments import apply_comments
from .reading import BadRecord, Reading, chosen_column, quote
from .text import Text
from .word_labels import LAYER, WordLabels

# A declaration of columns, or any comments and then a first row of ten columns.
MARK = re.compile(r"# global\.columns|(#.*\n)*(1|1-\d+|0\.1)(\t[^\t\n]+){9}[ \t]*(\n|$)")

COLUMNS = ["ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC"]
_DECLARATION = "# global.columns ="
_ID = re.compile(r"([0-9]{1,9})(?:([-.])([0-9]{1,9}))?")
# Entity tags in MISC: NE= and name= as spaCy reads them, ner= as Stanza writes; NE2= is nested.
_ENTITY = re.compile(r"(?:^|\|)(?:NER?\d*|name(?==(?:[BIESLU]-|O\b)))=([^|]+)", re.IGNORECASE)

# English treebanks cut these off even without an apostrophe: dont, im, cannot, gonna.
_ENGLISH_CLITIC = re.compile(r"nt?|not|s|m|re?|ve?|ll|d|na|ta", re.IGNORECASE)


class _Token(NamedTuple):
    form: str
    space_after: bool
    line: int  # within the sentence's block
    rows: list[list[str]]  # one, or those of the words that a contraction stands for


def read_conllu(text: Text, reading: Reading) -> Iterator[Record]:
    return reading.records(text.name, text.blocks(), _Parser(text, reading).parse)


def _can_be_cut(form: str, parts: list[str]) -> bool:
    """Whether a tokenizer finds these words in the token, as in `don't` but not Portuguese `ao`."""
    has_seam = not form.isalpha() or any(map(_ENGLISH_CLITIC.fullmatch, parts[1:]))
    return has_seam and "".join(parts) == form


class _Parser:
    def __init__(self, text: Text, reading: Reading) -> None:
        self.reading, self.labels = reading, WordLabels(reading)
        first = text.sample[0].strip()
        declared = first.lower().startswith(_DECLARATION)
        self.columns = first[len(_DECLARATION) :].upper().split() if declared else COLUMNS
        if "FORM" not in self.columns:
            raise BadRecord("global.columns has no FORM, which holds the words.")
        places = {name: index for index, name in enumerate(self.columns)}
        self.form, self.id, self.misc = places["FORM"], places.get("ID"), places.get("MISC")
        rows = [row for line in text.sample if line[0] != "#" and (row := self._cells(line))]
        self.has_entities = any(self._entity_tag(row) for row in rows)
        self.label = self._label_column(rows) if reading.wants_tags else None
        labels = "" if self.label is None else f", labels in {self.columns[self.label]}"
        reading.describe(f"CoNLL-U{labels}")

    def _label_column(self, rows: list[list[str]]) -> int | None:
        if (choice := self.reading.options.column) is not None:
            if (index := chosen_column(choice, self.columns, len(self.columns))) == self.form:
                raise BadRecord(f"column {choice} holds the words. Give --column the labels.")
            name, layer = self.columns[index], self.reading.layer
            owner = next((t for t in TASKS.values() if name in t.layer.conllu_columns), None)
            if owner and owner.layer.is_text and owner.layer != layer:
                raise BadRecord(f"the column {name} is learnt with --task {owner.name}.")
            return None if index == self.misc else index
        short = [name.rpartition(":")[2] for name in self.columns]  # without a project's prefix
        found = [short.index(name) for name in self.reading.layer.conllu_columns if name in short]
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
        tokens: list[_Token] = []
        ranges: list[tuple[int, int, _Token]] = []
        for offset, line in enumerate(block.split("\n")):
            if line.lstrip().startswith("#") and not (self.form == 0 and line.startswith("#\t")):
                comments.append(line.lstrip())
                continue
            cells = self._cells(line)
            number = cells[self.id] if cells and self.id is not None else str(len(tokens) + 1)
            found = _ID.fullmatch(number)
            if not cells or not found or not cells[self.form]:
                raise BadRecord(
                    f"the row {quote(line)} is not CoNLL-U. Give it {len(self.columns)} columns "
                    "between tabs, a number and a word first, and _ for an empty one.",
                    offset,
                )
            space_after = self.misc is None or "SpaceAfter=No" not in cells[self.misc]
            token = _Token(cells[self.form], space_after, offset, [cells])
            if found[2] == ".":
                self.reading.count("empty nodes skipped")
            elif int(found[1]) != len(tokens) + 1:
                raise BadRecord(
                    f"word {found[0]} follows word {len(tokens)}. Number the words from 1, and "
                    "put a blank line between sentences.",
                    offset,
                )
            elif found[2] == "-" and int(found[3]) <= len(tokens):
                raise BadRecord(f"the range {found[0]} runs backwards. Correct its end.", offset)
            elif found[2] == "-":
                ranges.append((len(tokens), int(found[3]), token))
            else:
                tokens.append(token)
        if not tokens:
            return None
        multiwords = self._join_ranges(tokens, ranges)
        spaces = [token.space_after for token in tokens]
        spaced = ranges or not all(spaces) or any(line.startswith("# text =") for line in comments)
        words = [token.form for token in tokens]
        record = Record.from_words(words, [*spaces[:-1], False] if spaced else None)
        record.multiwords = multiwords
        apply_comments(record, comments, self.reading)
        record.fields.pop("global.columns", None)
        return self._annotate(record, tokens)

    def _join_ranges(
        self, tokens: list[_Token], ranges: list[tuple[int, int, _Token]]
    ) -> tuple[Multiword, ...]:
        """Change `tokens` to those of the text: `do` and `n't` touch, and `à le` becomes `au`."""
        multiwords, removed = [], 0
        for start, end, whole in ranges:
            start, end = start - removed, end - removed
            if not (parts := tokens[start:end]):
                continue
            if _can_be_cut(whole.form, [part.form for part in parts]):
                joined = [part._replace(space_after=False) for part in parts[:-1]]
                joined.append(parts[-1]._replace(space_after=whole.space_after))
            else:
                joined = [whole._replace(rows=[part.rows[0] for part in parts])]
            tokens[start:end] = joined
            removed += len(parts) - len(joined)
            has_tags = self.reading.layer.has_two_tag_sets and self.label is not None
            tags = [part.rows[0][self.label or 0] if has_tags else None for part in parts]
            first = sum(len(token.form) + token.space_after for token in tokens[:start])
            words = tuple(zip((part.form for part in parts), tags, strict=True))
            multiwords.append(Multiword(first, first + len(whole.form), words))
        return tuple(multiwords)

    def _annotate(self, record: Record, tokens: list[_Token]) -> Record:
        per_word, label = self.reading.kind == "words", self.label
        if not self.reading.wants_tags or (per_word and label is None):
            return record
        lines = [token.line for token in tokens]
        if per_word:  # a contraction takes the tag of its first word
            return self.labels.annotate(record, [t.rows[0][label or 0] for t in tokens], lines)

        def entity_tag(token: _Token) -> str:
            tags = [self._entity_tag(row) if label is None else row[label] for row in token.rows]
            self.has_entities |= any(tags)
            return next((tag for tag in tags if tag not in ("", "_", "O")), "O")

        tags = list(map(entity_tag, tokens))
        return self.labels.annotate(record, tags, lines) if self.has_entities else record
