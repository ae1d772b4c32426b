"""A JSON object per line: as Prodigy writes it, or with `tokens` and `tags` lists."""

import json
import re
from base64 import b64encode
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ..data.records import Record
from ..data.spacy_docs import token_spans
from ..errors import InputError
from .reading import BadRecord, Reading, quote
from .rows import RowParser
from .text import Text


def read_jsonl(text: Text, reading: Reading) -> Iterator[Record]:
    parse_row = RowParser(reading)
    # A line that opens with [" is a pair of text and annotation, not an array of records.
    whole = re.match(r'\s*(\[(?!\s*")|\{\s*$)', text.sample[0])
    pieces = _items(text) if whole else text.numbered()
    return reading.records(text.name, pieces, lambda line: parse_row(_load(line)))


def _load(line: str) -> Any:
    try:
        return json.loads(line)
    except json.JSONDecodeError as error:
        near = quote(line[max(0, error.pos - 20) : error.pos + 20])
        raise BadRecord(
            f"not valid JSON near {near} ({error.msg}). Write one whole object on each line."
        ) from None
    except (RecursionError, ValueError):
        raise BadRecord("the JSON is nested too deep, or has an endless number.") from None


def _items(text: Text) -> Iterator[tuple[int, str]]:
    """The items of a JSON array, or objects printed over several lines."""
    content, decoder = "\n".join(text.lines), json.JSONDecoder()
    position = len(content) - len(content.lstrip().removeprefix("["))
    number, counted = 1, 0
    while True:
        while position < len(content) and content[position] in " \t\n,]":
            position += 1
        if position == len(content):
            return
        number += content.count("\n", counted, position)
        try:
            end = decoder.raw_decode(content, position)[1]
        except (RecursionError, ValueError) as error:
            raise InputError(f"{text.name}:{number}: not valid JSON ({error}).") from None
        yield number, content[position:end]
        counted, position = position, end


def format_jsonl(record: Record, task: str, counts: Counter[str]) -> str:
    row: dict[str, Any] = {"text": record.text}
    fields = dict(record.fields)
    if record.words is not None and task != "textcat":
        row["tokens"] = _tokens(record, record.words)
    elif record.words is not None and record.spaces is None:
        row["tokens"] = record.words
    if task == "pos" and record.tags is not None:
        row["tags"] = record.tags
    elif task == "textcat" and record.label is not None:
        row["label"] = record.label
    elif task in ("ner", "entity-type") and record.mentions is not None:
        row["spans"] = _spans(record, fields.pop("probabilities", None))
        if record.unknown:
            row["unknown"] = [{"start": start, "end": end} for start, end, _ in record.unknown]
    if record.weight != 1:
        row["weight"] = record.weight
    for key, value in fields.items():
        if row.setdefault(key, value) is not value:
            counts[f"values of the field `{key}` replaced"] += 1
    try:
        return json.dumps(row, ensure_ascii=False, allow_nan=False, default=_plain_value) + "\n"
    except ValueError:
        return json.dumps(as_json(row), ensure_ascii=False) + "\n"


def as_json(fields: dict[str, Any]) -> dict[str, Any]:
    """The fields in JSON's own types, among which are no NaN and no infinity."""
    return json.loads(json.dumps(fields, default=_plain_value), parse_constant=lambda _: None)


def _plain_value(value: Any) -> Any:
    if isinstance(value, bytes):
        return b64encode(value).decode()
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _tokens(record: Record, words: list[str]) -> list[dict[str, Any]]:
    tokens: list[dict[str, Any]] = [
        {"text": word, "start": start, "end": start + len(word), "id": index}
        for index, (word, start) in enumerate(zip(words, record.word_starts(), strict=True))
    ]
    for token, space in zip(tokens, record.spaces or (), strict=False):
        token["ws"] = space
    return tokens


def _spans(record: Record, probabilities: list[float] | None) -> list[dict[str, Any]]:
    mentions = record.mentions or []
    spans: list[dict[str, Any]] = [
        {"start": start, "end": end, "text": record.text[start:end]}
        | ({"label": label} if label else {})
        for start, end, label in mentions
    ]
    if record.words is not None:
        for span, (first, end, _) in zip(spans, token_spans(record, mentions), strict=True):
            span |= {"token_start": first, "token_end": end - 1}
    for span, probability in zip(spans, probabilities or (), strict=False):
        span["probability"] = probability
    return spans
