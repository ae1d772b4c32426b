"""Tell a text's format from its extension and its first lines."""

import re
from collections import Counter

from spacy_da.formats.column_layout import DOCSTART, data_lines, find_separator, is_tag_like
from spacy_da.formats.reading import Reading
from spacy_da.formats.text import Text

_BY_EXTENSION = {".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl", ".conllu": "conllu"}
_COLUMN_EXTENSIONS = {".conll", ".iob", ".iob2", ".bio", ".bioes", ".bilou", ".io"}
_TABLE_EXTENSIONS = {".csv", ".tsv", ".tab"}


def detect(text: Text, extension: str, reading: Reading) -> str:
    if extension in _BY_EXTENSION:
        return _BY_EXTENSION[extension]
    first = "".join(text.sample[:1])
    if re.match(r'\s*(\[\s*)?\{\s*"', "\n".join(text.sample[:3])):
        return "jsonl"
    if extension in _COLUMN_EXTENSIONS or first.startswith(DOCSTART):
        return "conll"
    if reading.task != "textcat" and (extension in _TABLE_EXTENSIONS or _has_columns(text)):
        return "conll"
    return "text"


def _has_columns(text: Text) -> bool:
    lines = data_lines(text)
    rows = list(map(find_separator(lines).split, lines))
    width, count = (Counter(map(len, rows)).most_common(1) or [(0, 0)])[0]
    return width > 0 and count > 0.8 * len(rows) and (width == 1 or is_tag_like(rows[0][-1]))
