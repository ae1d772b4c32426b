"""Tell a text's format from its extension and its first lines."""

import re
from collections import Counter
from itertools import pairwise

from . import inline, names, penn
from .column_layout import DOCSTART, data_lines, find_separator, is_tag_like
from .reading import Reading
from .standoff import PASSAGE
from .text import Text
from .word_labels import is_entity_tag

_BY_EXTENSION = (
    dict.fromkeys((".jsonl", ".ndjson", ".json"), "jsonl")
    | dict.fromkeys((".conllu", ".conllup"), "conllu")
    | dict.fromkeys((".mrg", ".ptb"), "penn")
    | {".pubtator": "pubtator"}
)
_COLUMN_EXTENSIONS = {".conll", ".iob", ".iob2", ".bio", ".bioes", ".bilou", ".io"}
_TABLE_EXTENSIONS = {".csv", ".tsv", ".tab"}

_JSON = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')
_CONLLU_ROW = re.compile(r"(1|1-\d+|0\.1)(\t[^\t]+){9}\s*")
_TREE = re.compile(rf"(\s*\([^\s()]*)+\s*{penn.LEAF.pattern}")
_PHRASE = re.compile(r"[^\s:] |[\u0e00-\u0eff\u3000-\u9fff]{8}")  # Thai and CJK have no spaces
_JOINED = {
    "iob": re.compile(r"\S+\|[^\s|]+"),
    "tagged": re.compile(r"(?!\S*://)\S+/[^\s/]{1,20}|\S+_[^\s_a-z]{1,20}"),
}


def detect(text: Text, extension: str, reading: Reading) -> str:
    found = _BY_EXTENSION.get(extension) or _by_opening(text) or _by_joined_labels(text)
    if found:
        return found
    if extension in _COLUMN_EXTENSIONS or text.sample[0].startswith(DOCSTART):
        return "conll"
    lines = data_lines(text)[:500]
    layout = find_separator(lines)
    rows = [cells for line in lines if (cells := layout.split(line))]
    width, count = (Counter(map(len, rows)).most_common(1) or [(0, 0)])[0]
    regular = [cells for cells in rows if len(cells) == width]
    tabular = extension in _TABLE_EXTENSIONS
    heading = _heading(rows, layout.separator)
    if heading == "word" and reading.task != "textcat":
        return "conll"
    if heading == "text" and not reading.labelled and all(map(layout.split, text.head[:-1])):
        return "table"
    if reading.task != "textcat" and count >= 0.6 * len(rows) and _are_words(regular):
        chosen = layout.separator != " " or reading.options.column is not None
        if tabular or (reading.labelled and width > 1 and (chosen or _have_labels(regular))):
            return "conll"
        if _are_tokens(text, regular, layout.separator):
            if width > 1 and layout.separator == " ":
                reading.note(text.name, "each line is read as a token. For texts: --format text.")
            return "conll"
        if width == 1 and count > 4:
            reading.note(text.name, "each line is read as a text. For tokens: --format conll.")
    if tabular or heading == "text":
        return "table"
    if reading.labelled and layout.separator != " ":
        return "table" if reading.task == "textcat" or not _are_words(rows) else "conll"
    return "text"


def _by_opening(text: Text) -> str | None:
    lines = [line for line in text.sample[:200] if not line.startswith(penn.BANNER)]
    opening = "\n".join(lines[:20])[:2000]
    row = next((line for line in lines if not line.startswith("#")), None)
    if _JSON.match(opening):
        return "jsonl"
    if PASSAGE.match(opening):
        return "pubtator"
    if _TREE.match(opening):
        return "penn"
    if opening.startswith("# global.columns") or _CONLLU_ROW.fullmatch(row or ""):
        return "conllu"
    if row is None and re.match(r"# (sent_id|text|newdoc( id)?) =", opening):
        return "conllu"
    return None


def _by_joined_labels(text: Text) -> str | None:
    found = inline.items([line[:5000] for line in text.sample[:100]])[:2000]
    for format, pattern in _JOINED.items():
        joined = [item for item in found if pattern.fullmatch(item)]
        tags = [re.split("[/_|]", item)[-1] for item in joined]
        # Paths, dates and and/or are joined too, but do not end in a few short tags.
        lettered = [tag for tag in tags if not any(map(str.isdigit, tag)) and "." not in tag[1:-1]]
        repeat = len(set(tags)) < len(tags) / 2 or all(map(is_tag_like, tags))
        if len(lettered) > max(1, 0.7 * len(found)) and repeat:
            return format
    return None


def _are_words(rows: list[list[str]]) -> bool:
    return sum(any(map(_PHRASE.search, cells)) for cells in rows) <= 0.4 * len(rows)


def _have_labels(rows: list[list[str]]) -> bool:
    """Whether any column is more like tags than like the words of equally long sentences."""
    return any(
        sum(map(is_tag_like, column)) >= len(rows) / 2 or len(set(column)) < len(rows)
        for column in zip(*rows, strict=True)
    )


def _are_tokens(text: Text, rows: list[list[str]], separator: str) -> bool:
    """Whether rows of equal width are a token each, and not short lines of text."""
    if not rows:
        return False
    if len(rows[0]) == 1:
        sentences = sum(bool(a.strip()) and not b.strip() for a, b in pairwise(text.head))
        return 0 < sentences <= len(text.sample) / 2 and sum(len(c[0]) for c in rows) < 15 * len(
            rows
        )
    for column in list(zip(*rows, strict=True))[1:]:
        tags = [cell for cell in column if is_tag_like(cell) and re.search(r"[^\W\d]", cell)]
        many = len(rows) > 3 or separator == "\t" or any(map(is_entity_tag, tags)) and len(rows) > 1
        if many and len(tags) >= len(rows) / 2:
            return True
        if separator == " " and all(text.head[:-1]):  # short texts repeat words too
            continue
        if len(rows) >= 50 and len(rows[0]) <= 3 and 3 < len(set(column)) < len(rows) / 4:
            return True
    return False


def _heading(rows: list[list[str]], separator: str) -> str | None:
    """Whether the first row heads a column of words, a column of texts, or neither."""
    first = rows[0] if rows and separator != " " else []
    if len(first) < 2 or any(len(cell.split()) > 2 for cell in first):
        return None
    if names.find(names.WORD[:3], first) and names.find(names.ANY_LABEL + names.SENTENCE_ID, first):
        return "word"
    return "text" if names.find(names.TEXT[:2], first) and not is_tag_like(first[-1]) else None
