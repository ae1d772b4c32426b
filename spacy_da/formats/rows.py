"""A record from named fields: a JSON object, a table's row or a dataset's."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from ..data.records import Mention, Record
from ..data.spacy_docs import character_spans, token_spans
from . import names
from .class_columns import class_columns, take_classes
from .classes import Asked, as_label, classes_of
from .offsets import place
from .options import OFFSETS
from .paths import is_path, look_up
from .reading import NEW_DOCUMENT, BadRecord, Reading, UnknownLayout, narrow, only, quote
from .span_fields import parse_spans
from .tools import tool_of
from .tools.prodigy import UNMARKED
from .word_labels import WordLabels, apply_word_weights, is_entity_tag

Row = dict[str, Any]

_NOT_PASSED_ON = (*names.WORDS, *names.DOCUMENT_ID, "spans", "label")
_ID_OR_FILE_NAME = re.compile(
    r"[\w.:/-]*\d[\w.:/-]*|\S+\.[a-z]{2,4}|.+\.(pdf|txt|docx?|html?|xml|json|eml)|", re.ASCII
)


class RowParser:
    """Takes the fields that it understands out of each row. The rest are passed on."""

    def __init__(self, reading: Reading, format: str) -> None:
        self.reading, self.format = reading, format
        self.column, self.text_column = reading.options.column, reading.options.text_column
        self.labels = WordLabels(reading)
        self._guessed: str | None = None  # the texts' field, where it has another name than `text`
        self.class_columns: list[str] | None = None  # None until they are looked for
        self._bare_layout = f"{format}, texts in `text`"
        self._used: list[str] = []  # for the line that says how the input was read

    def __call__(self, given: Any) -> Record | None:
        reading = self.reading
        if not reading.wants_labels and not self.text_column and _is_bare_text(given):
            reading.describe(self._bare_layout)  # `tag`'s usual input
            return Record(given.pop("text"), fields=given, document=NEW_DOCUMENT)
        if (row := self._plain_fields(_as_fields(given))) is None:
            return None
        tokens_key = self._tokens_key(row)
        tokens = row[tokens_key] if tokens_key else []
        text = self._text(row, tokens_key)
        record, places = self._record(text, tokens, row)
        if tokens_key and (places or not tokens):
            del row[tokens_key]
            self._used.append(f"tokens in `{tokens_key}`")
        if not reading.wants_labels:
            self._drop_annotation(row, len(places))
        elif reading.kind == "classes":
            self._classify(record, row)
        else:
            moved = text not in (None, record.text)
            self._annotate(record, row, tokens if places else [], places, moved)
        if reading.labelled:
            self._weigh(record, row, places)
        record.fields = row
        if (key := names.find(names.DOCUMENT_ID, row)) is not None:
            record.document = f"{key}={row[key]}"
        elif record.words is None or record.spaces is not None:  # bare tokens are a sentence's
            record.document = NEW_DOCUMENT
        reading.describe(", ".join(self._used))
        return record

    def _plain_fields(self, row: Row) -> Row | None:
        """With a tool's layout rewritten, and what a path leads to as a field of that name."""
        wanted = self.column, self.text_column, self.reading.options.paths.get("tokens")
        found = {path: look_up(path, row) for path in wanted if path and is_path(path, row)}
        tool = None if self.column in found else tool_of(row)
        self._used = [f"{self.format} from {tool.name}" if tool else self.format]
        try:
            plain = tool.rewrite(row, self.column, self.reading) if tool else row
        except (TypeError, AttributeError) as error:
            raise BadRecord(f"this is not whole {self._used[0]} ({error}).") from None
        return plain and plain | {path: item for path, item in found.items() if item is not None}

    def _tokens_key(self, row: Row) -> str | None:
        chosen = self.reading.options.paths.get("tokens"), self.text_column
        wanted = [name for name in (*chosen, *names.WORDS) if name and name != self.column]
        return _find(row, wanted, list)

    def _text(self, row: Row, tokens_key: str | None) -> str | None:
        key = self._text_key(row, tokens_key)
        if key is not None and isinstance(row[key], str):
            self._used.append(f"texts in `{key}`")
            is_usual = names.plain(key) == "text" or key.startswith("column_") or is_path(key, None)
            return row.pop(key) if is_usual or self.reading.labelled else row[key]
        if tokens_key:
            return None
        if key is not None and (row[key] is None or row[key] != row[key]):  # a data frame's NaN
            return ""
        raise UnknownLayout(
            "no text was found. Put a string in `text` or a list in `tokens`, or say where it is "
            "with --column text=PATH."
        )

    def _text_key(self, row: Row, tokens_key: str | None) -> str | None:
        if self.text_column and (key := names.column(self.text_column, list(row))):
            if key != tokens_key:
                return key
        elif self.text_column and self.reading.labelled:  # unlabelled text may be laid out apart
            raise UnknownLayout(f"there is no field {self.text_column!r}.")
        if (key := names.find(["text"], row)) not in (None, self.column) or tokens_key:
            return key
        if self._guessed not in row:
            strings = [key for key in row if isinstance(row[key], str) and key != self.column]
            likely = [key for key in strings if names.find(names.TEXT, [key]) or " " in row[key]]
            self._guessed = guess_text({key: [row[key]] for key in likely})
        return self._guessed

    def _record(self, text: str | None, tokens: list[Any], row: Row) -> tuple[Record, list[int]]:
        """The record, and where each of the given tokens is among its words: -1 if it is empty."""
        words = [_word(token, text) if isinstance(token, dict) else token for token in tokens]
        are_words = all(isinstance(word, str) for word in words)
        if not tokens or (text and not are_words and not self.reading.wants_tags):
            return Record(text or ""), []
        if not are_words:
            raise UnknownLayout(f"a token in {quote(tokens)} is not a string.")
        spaces = row.pop(key) if (key := _find(row, ["spaces"], list)) else None
        if all(isinstance(token, dict) and "ws" in token for token in tokens):
            spaces = [token["ws"] for token in tokens]
        if spaces is not None and len(spaces) != len(words):
            raise BadRecord(f"{len(words)} tokens have {len(spaces)} spaces. Match them.")
        kept = [index for index, word in enumerate(words) if word]
        self.reading.count("empty tokens skipped", len(words) - len(kept))
        words = [words[index] for index in kept]
        record = Record.from_words(words, spaces and [bool(spaces[index]) for index in kept])
        places: Sequence[int] = range(len(words))
        if text is not None and text != record.text:
            if (aligned := _align(words, text)) is not None:
                record, places = aligned
            elif text and not self.reading.labelled:  # the list is something else, like keywords
                return Record(text), []
            else:
                self.reading.count("texts that differ from their tokens set aside")
        by_token = dict(zip(kept, places, strict=True))
        return record, [by_token.get(index, -1) for index in range(len(tokens))]

    def _drop_annotation(self, row: Row, tokens: int) -> None:
        """Remove only what would be read back in place of a model's answer."""
        if self.reading.kind == "classes":
            row.pop(self.reading.layer.field, None)
        elif self.reading.kind == "words":
            for key, value in list(row.items()):
                aligned = isinstance(value, list) and len(value) == tokens > 0
                if aligned and names.find(self.reading.layer.names, [key]):
                    del row[key]
        elif row.pop("spans", None) is not None:
            row.pop("unknown", None)

    def _take(self, row: Row, key: str | None) -> Any:
        if key is not None:
            self._used.append(f"labels in `{key}`")
        return None if key is None else row.pop(key)

    def _classify(self, record: Record, row: Row) -> None:
        reading, wanted = self.reading, [self.column] if self.column else self.reading.layer.names
        key = names.find(wanted, row)
        if key is None and reading.has_sets and self.class_columns is None:
            sample = [other for other in reading.sample if isinstance(other, dict)]
            self.class_columns = class_columns([row, *sample], reading)
        if key is None and self.class_columns:
            classes, record.only_types = take_classes(row, self.class_columns, reading)
            self._used.append(f"a column for each of {', '.join(self.class_columns)}")
            record.set(reading.layer, classes)
            return
        if key is None and not self.column:
            key = only([key for key in row if names.plain(key) in names.CLASS_RIVALS])
        if isinstance(given := self._take(row, key), Asked):
            record.only_types, given = frozenset([given.name]), [given.name] * given.answer
        record.set(reading.layer, classes_of(given, reading))

    def _weigh(self, record: Record, row: Row, places: list[int]) -> None:
        key = names.find(["weight"], row) or _find(row, ["weights"], list)
        weight = row.pop(key) if key else None
        if isinstance(weight, list):
            if len(weight) != len(places):
                raise BadRecord(f"{len(places)} tokens have {len(weight)} weights. Match them.")
            apply_word_weights(record, dict(zip(places, weight, strict=True)), self.reading)
        elif weight is not None and weight == weight and str(weight).strip():
            record.weight = weight

    def _annotate(
        self, record: Record, row: Row, tokens: list[Any], places: list[int], moved: bool
    ) -> None:
        reading = self.reading
        counting = row.pop("offsets") if str(row.get("offsets")) in OFFSETS else "characters"
        if (given := self._given_labels(row, tokens)) is None:
            return
        if isinstance(given, list) and not all(isinstance(x, dict | list) for x in given):
            self._tag_words(record, given, places)
            return
        if moved and given:
            raise BadRecord("the tokens do not spell the text. Correct or remove `tokens`.")
        place(record, parse_spans(given, record.text, reading), reading, counting, places)
        if reading.labelled and isinstance(row.get("unknown"), list):  # our own, in characters
            holes = parse_spans(row.pop("unknown"), record.text, reading)
            record.unknown = [Mention(hole.start or 0, hole.end or 0) for hole in holes]
        elif row.get("unknown") is UNMARKED and row.pop("unknown"):
            record.unknown = record.outside(record.mentions or [])

    def _given_labels(self, row: Row, tokens: list[Any]) -> Any:
        """Spans, or a label for each token."""
        reading, own, per_word = (
            self.reading,
            self.reading.layer.names,
            self.reading.kind == "words",
        )
        # A field of such a name holds labels, whatever is in it. One of the others only may.
        sure = [self.column] if self.column else () if per_word else names.SPANS
        others = (*own, "spans", "annotations") if reading.labelled else own if tokens else ()
        if reading.labelled and (key := _find(row, sure, str)):
            row[key] = _parsed(row[key], per_word)
        key = _find(row, sure, list | dict) or _find(row, () if self.column else others, list)
        if key is None and tokens and all(isinstance(token, dict) for token in tokens):
            inner = [name for name in own if name not in names.ANY_TAG]
            if per_word:  # spaCy calls a token's own attribute so
                inner = [*map(str.lower, reading.layer.token_attributes[:1]), *own]
            if name := names.find([self.column] if self.column else inner, tokens[0]):
                return [token.get(name) for token in tokens]
        odd = names.find(sure, row) if key is None and reading.labelled else None
        if odd and as_label(row[odd]):
            raise UnknownLayout(
                f"`{odd}` holds {quote(row[odd])}, which is no list of labels. Write it as JSON: "
                f"--task {reading.layer.name} needs {reading.layer.needs}."
            )
        return self._take(row, key)

    def _tag_words(self, record: Record, given: list[Any], places: list[int]) -> None:
        if not places and len(record.text.split()) == len(given):
            record.cut_at_spaces()
            places = [index for index, word in enumerate(record.words or ()) if word.strip()]
        if len(given) != len(places):
            raise UnknownLayout(
                f"{len(places)} tokens have {len(given)} tags. Give a `tokens` list and one tag "
                f"for each ({self.reading.marker} if it is unknown)."
            )
        labels = {index: as_label(x) for index, x in zip(places, given, strict=True) if index >= 0}
        words = record.words or []
        if self.reading.kind == "words" or len(labels) == len(words):
            self.labels.annotate(record, list(map(labels.get, range(len(words)))))
            return
        # The whitespace tokens that alignment added have no tags, and must cut no entity in two.
        at, bare = list(labels), Record.from_words([words[index] for index in labels])
        self.labels.annotate(bare, list(labels.values()))
        record.mentions, record.unknown = (
            character_spans(record, [(at[a], at[b - 1] + 1, x) for a, b, x in token_spans(bare, m)])
            for m in (bare.mentions or [], bare.unknown)
        )


def guess_text(columns: Mapping[str, Sequence[str]]) -> str | None:
    """The texts' column, from some values of each: by its name, or as much the longest."""
    named = [key for key in columns if names.find(names.TEXT, [key])]
    keys = narrow(
        [key for key in columns if names.plain(key) not in names.NOT_TEXT],
        lambda key: names.plain(key) == "text",
        lambda key: not all(map(_ID_OR_FILE_NAME.fullmatch, columns[key])),
        lambda key: len(set(columns[key])) > len(columns[key]) / 2,  # classes repeat
        lambda key: key in named or any(" " in cell.strip() for cell in columns[key]),
    )
    # A usual name outweighs a column that is up to three times as long.
    size = {key: sum(map(len, columns[key])) * (9 if key in named else 1) for key in keys}
    keys.sort(key=size.__getitem__, reverse=True)
    return only(keys[:1] + [key for key in keys[1:] if 3 * size[key] > size[keys[0]]], "text")


def _is_bare_text(given: Any) -> bool:
    """Whether a row that needs no labels has a text, and only fields to pass on beside it."""
    has_text = type(given) is dict and type(given.get("text")) is str
    return has_text and not names.find(_NOT_PASSED_ON, given)


def _as_fields(given: Any) -> Row:
    match given:
        case Mapping():
            return dict(given)
        case str():
            return {"text": given}
        case [str(text), Mapping() as annotation]:  # as in spaCy's own training examples
            return {"text": text, **annotation}
    raise BadRecord(f'{quote(given)} has no named fields. Write {{"text": ...}}.')


def _parsed(cell: str, per_word: bool) -> Any:
    """Tags between spaces, or JSON as an LLM's answer is kept, even with its code fence."""
    with suppress(ValueError, RecursionError):
        return json.loads(cell.strip().strip("`").removeprefix("json"))
    tags = cell.split()
    return tags if tags and (per_word or all(map(is_entity_tag, tags))) else cell


def _find(row: Row, wanted: Sequence[str], kind: Any) -> str | None:
    """The first of the `wanted` fields whose value is of this kind."""
    if (key := names.find(wanted, row)) is None or isinstance(row[key], kind):
        return key  # as in most rows
    return names.find(wanted, [key for key, value in row.items() if isinstance(value, kind)])


def _word(token: Row, text: str | None) -> Any:
    match token:
        case {"text": word}:
            return word
        case {"start": int(start), "end": int(end)} if text:  # as `Doc.to_json` writes it
            return text[start:end]
    return token.get(names.find((*names.WORD, "surface", "orth"), token) or "")


def _align(words: list[str], text: str) -> tuple[Record, list[int]] | None:
    """Find the words in the text. As in a Doc, whitespace beyond one space becomes a token."""
    found: list[str] = []
    spaces: list[bool] = []
    places, position = [], 0
    for word in [*words, ""]:
        start = text.find(word, position) if word else len(text)
        gap = text[position:start]
        if start < 0 or gap.strip():
            return None
        if found and gap.startswith(" "):
            spaces[-1], gap = True, gap[1:]
        for piece in filter(None, (gap, word)):
            found.append(piece)
            spaces.append(False)
        places.append(len(found) - 1)
        position = start + len(word)
    return Record(text, found, spaces), places[:-1]
