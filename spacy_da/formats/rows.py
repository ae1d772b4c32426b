"""A record from named fields: a JSON object, a table's row or a dataset's."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from ..data.records import Mention, Record
from ..data.spacy_docs import best_class
from . import names
from .reading import NEW_DOCUMENT, BadRecord, Reading, quote
from .word_labels import WordLabels

_SPACE = re.compile(r"\s*")
_WHOLE = re.compile(r"(-?[0-9]{1,12})(?:\.0)?")


class RowParser:
    """Takes the fields that it understands out of each row. The rest are passed on."""

    def __init__(self, reading: Reading, column: str | None = None) -> None:
        self.reading = reading
        self.column = column or reading.options.column
        self.labels = WordLabels(reading)

    def __call__(self, given: Any) -> Record | None:
        row, reading = _as_fields(given), self.reading
        if reading.labelled and row.get("answer") in ("reject", "ignore"):
            reading.count("records with the answer reject or ignore skipped")
            return None
        if reading.labelled and self.column and names.find([self.column], row) is None:
            raise BadRecord(
                f"there is no field {self.column!r}. Give --column one of: "
                f"{', '.join(map(str, row))}."
            )
        tokens_key = _find(row, names.WORDS, list)
        tokens = row.get(tokens_key) if tokens_key else None
        text = self._text(row, names.TEXT if tokens is None else names.TEXT[:1])
        if tokens is None and text is None:
            raise BadRecord(
                f"no text among the fields {quote(list(row))}. Put a string in `text`, or a "
                "list in `tokens`."
            )
        record, places = self._record(text, tokens, row)
        if tokens_key and (places or not tokens):
            del row[tokens_key]
        if reading.labelled and (weight := _take(row, ["weight"])) not in (None, ""):
            record.weight = weight
        if not reading.wants_labels:
            self._drop_annotation(row, len(places))
        elif reading.task == "textcat":
            record.label = _class(_take(row, self._label_names()))
        else:
            self._annotate(record, row, tokens, places, moved=text not in (None, record.text))
        record.fields = row
        if (key := names.find(names.DOCUMENT_ID, row)) is not None:
            record.document = f"{key}={row[key]}"
        elif record.words is None or record.spaces is not None:  # bare tokens are a sentence's
            record.document = NEW_DOCUMENT
        return record

    def _text(self, row: dict[str, Any], wanted: Sequence[str]) -> str | None:
        key = _find(row, wanted, str)
        if key is None:
            return None
        if key.lower() == "text":
            return row.pop(key)
        if _find({**row, key: None}, wanted, str):
            self.reading.count(f"texts taken from `{key}` (to choose, name a field `text`)")
        return row.pop(key) if self.reading.labelled else row[key]

    def _drop_annotation(self, row: dict[str, Any], tokens: int) -> None:
        """Remove only what would be read back in place of a model's answer."""
        if self.reading.task == "textcat":
            row.pop("label", None)
        elif self.reading.task == "pos":
            for key, value in list(row.items()):
                aligned = isinstance(value, list) and len(value) == tokens > 0
                if aligned and names.find(names.LABEL["pos"], [key]):
                    del row[key]
        elif row.pop("spans", None) is not None:
            row.pop("unknown", None)

    def _label_names(self) -> tuple[str, ...]:
        return (self.column,) if self.column else names.LABEL[self.reading.task]

    def _record(
        self, text: str | None, tokens: list[Any] | None, row: dict[str, Any]
    ) -> tuple[Record, list[int]]:
        """The record, and where each of the given tokens is among its words."""
        if not tokens:
            return Record(text or ""), []
        words = [token.get("text", "") if isinstance(token, dict) else token for token in tokens]
        if not all(word and isinstance(word, str) for word in words):
            if text and not self.reading.labelled:
                return Record(text), []
            raise BadRecord(f"a token in {quote(tokens)} is empty or not a string. Correct it.")
        places = list(range(len(words)))
        spaces = _take(row, ["spaces"], list)
        if all(isinstance(token, dict) and "ws" in token for token in tokens):
            spaces = [token["ws"] for token in tokens]
        if spaces is not None and len(spaces) != len(words):
            raise BadRecord(f"{len(words)} tokens have {len(spaces)} spaces. Match them.")
        record = Record.from_words(words, spaces and list(map(bool, spaces)))
        if text is None or text == record.text:
            return record, places
        if (aligned := _align(words, text)) is not None:
            return aligned
        if text and not self.reading.labelled:  # the list is something else, such as keywords
            return Record(text), []
        self.reading.count("texts that differ from their tokens set aside")
        return record, places

    def _annotate(
        self,
        record: Record,
        row: dict[str, Any],
        tokens: list[Any] | None,
        places: list[int],
        moved: bool,
    ) -> None:
        reading = self.reading
        given = unknown = None
        if reading.task != "pos":
            unknown = _take(row, ["unknown"], list) if reading.labelled else None
            given = None if self.column else _take(row, names.SPANS, list)
        if given is None and not reading.labelled and not places:
            return  # a `tags` list beside raw text is no annotation of it
        if given is None:
            given = _take(row, self._label_names(), list)
        if given is None and reading.task == "pos" and tokens and isinstance(tokens[0], dict):
            key = names.find(("tag", *self._label_names()), tokens[0])
            given = key and [isinstance(token, dict) and token.get(key) for token in tokens]
        if given is None and reading.task != "pos" and row.get("answer") == "accept":
            given = []  # Prodigy leaves `spans` out where nothing was marked
        if given is None:
            return
        if reading.task != "pos" and all(isinstance(span, dict | list | tuple) for span in given):
            if moved and given:
                raise BadRecord("the tokens do not spell the text. Correct or remove `tokens`.")
            record.mentions = [_mention(span, record, places) for span in given]
            record.unknown = [_mention(span, record, places) for span in unknown or ()]
            return
        if len(given) != len(places):
            raise BadRecord(
                f"{len(places)} tokens have {len(given)} tags. Give a `tokens` list and one tag "
                f"for each ({reading.marker} if it is unknown)."
            )
        labels: list[str | None] = [None] * len(record.words or ())
        for place, label in zip(places, given, strict=True):
            labels[place] = _label(label)
        if reading.task != "pos":
            _bridge_whitespace(labels, places)
        self.labels.annotate(record, labels)


def _as_fields(given: Any) -> dict[str, Any]:
    match given:
        case Mapping():
            return dict(given)
        case [str(text), Mapping() as annotation]:  # as in spaCy's own training examples
            return {"text": text, **annotation}
    raise BadRecord(f'{quote(given)} has no named fields. Write {{"text": ...}}.')


def _find(row: dict[str, Any], wanted: Sequence[str], kind: type) -> str | None:
    """The first of the `wanted` fields whose value is of this kind."""
    return names.find(wanted, [key for key, value in row.items() if isinstance(value, kind)])


def _take(row: dict[str, Any], wanted: Sequence[str], kind: type = object) -> Any:
    key = _find(row, wanted, kind)
    return None if key is None else row.pop(key)


def _align(words: list[str], text: str) -> tuple[Record, list[int]] | None:
    """Find the words in the text. As in a Doc, whitespace beyond one space becomes a token."""
    found: list[str] = []
    spaces: list[bool] = []
    places, position = [], 0
    for word in [*words, ""]:
        start = text.find(word, position) if word else len(text)
        gap = text[position:start]
        if start < 0 or not _SPACE.fullmatch(gap):
            return None
        if found and gap.startswith(" "):
            spaces[-1], gap = True, gap[1:]
        for piece in filter(None, (gap, word)):
            found.append(piece)
            spaces.append(False)
        places.append(len(found) - 1)
        position = start + len(word)
    return Record(text, found, spaces), places[:-1]


def _bridge_whitespace(tags: list[str | None], places: list[int]) -> None:
    """Tag the whitespace tokens that alignment added, so that they cut no entity in two."""
    for index in sorted(set(range(len(tags))) - set(places)):
        before, after = tags[index - 1] if index else "O", "".join(filter(None, tags[index:][:2]))
        inside = before and after and before[0] in "BIM" and after[0] in "IMEL"
        if inside and before and before[1:] == after[1:]:
            tags[index] = "I" + after[1:]
        else:
            tags[index] = before if before in (None, after) and after[1:2] != "-" else "O"


def _label(value: Any) -> str | None:
    if value is None or value != value:  # NaN, from a data frame
        return None
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if not isinstance(value, str | int):
        raise BadRecord(f"{quote(value)} is not a label. Write a name or a whole number.")
    return str(value).strip()


def _class(value: Any) -> str | None:
    if isinstance(value, dict) and all(isinstance(p, int | float) for p in value.values()):
        return best_class(value)
    if isinstance(value, list):
        return _label(value[0]) if len(value) == 1 else None
    return _label(value)


def _mention(span: Any, record: Record, places: list[int]) -> Mention:
    if isinstance(span, list | tuple):
        span = dict(zip(("start", "end", "label"), span, strict=False))
    span = span if isinstance(span, dict) else {}
    start = _offset(span, ("start", "start_offset", "start_char"))
    end = _offset(span, ("end", "end_offset", "end_char"))
    first, last = span.get("token_start"), span.get("token_end")  # Prodigy's end is inclusive
    if start is None and all(isinstance(i, int) and 0 <= i < len(places) for i in (first, last)):
        starts, last = record.word_starts(), places[span["token_end"]]
        start, end = starts[places[span["token_start"]]], starts[last]
        end += len((record.words or [])[last])
    if start is None or end is None:
        raise BadRecord(f"the span {quote(span)} needs `start` and `end`, as whole numbers.")
    if isinstance(span.get("text"), str):
        check_offsets(record.text, start, end, span["text"])
    return Mention(start, end, _label(_take(dict(span), ("label", "type", "entity"))))


def _offset(span: dict[str, Any], wanted: Sequence[str]) -> int | None:
    """A whole number, also as a data frame or a form saves it: 3.0 or "3"."""
    value = span.get(wanted[0])
    if type(value) is int:
        return value
    whole = _WHOLE.fullmatch(str(span.get(names.find(wanted, span) or "")))
    return int(whole[1]) if whole else None


def check_offsets(text: str, start: int, end: int, expected: str, row: int = 0) -> None:
    if text[start:end].split() != expected.split():
        raise BadRecord(
            f"offsets {start}-{end} give {quote(text[start:end])}, not {quote(expected)}. Count "
            "characters (not bytes) from 0, in the text as it is now.",
            row,
        )
