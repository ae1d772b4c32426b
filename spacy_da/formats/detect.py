"""Tell a text's format from its extension, or from a mark that ordinary text does not bear.

Without either, an input that needs no labels is plain text. A labelled one cannot be plain text,
so it is read as the simplest layout that holds the task's labels.
"""

import re
from collections.abc import Sequence

from ..data.spacy_docs import UPOS
from . import inline, names
from .column_layout import DOCSTART, data_lines, find_separator, is_tag_like
from .known import FORMATS, format_of_extension
from .penn import BANNER
from .reading import Reading
from .text import Text
from .word_labels import is_entity_tag, is_typed

_PENN_TAGS = (
    "CC CD DT EX FW IN JJ JJR JJS MD NN NNS NNP NNPS PDT POS PRP PRP$ RB RBR RBS RP TO UH VB VBD "
    "VBG VBN VBP VBZ WDT WP WRB HYPH -LRB- -RRB- . , : `` ''"
)
_POS_TAGS = UPOS.union(_PENN_TAGS.split())
_FULL_STOPS = frozenset(".!?。！？।؟")
# A first line that may be the top of a sentence's rows, or of a tree, rather than a text.
_OPENS_BLOCK = re.compile(r"# ?(\w+( id)? =|new(doc|par)\b)|-DOCSTART-|\( ?\(|\(ROOT|\[$|\{$")


def detect(text: Text, reading: Reading) -> str:
    first = text.sample[0]
    if _OPENS_BLOCK.match(first) or _ends_in_tag(first):
        text.look_through_block()
    by_extension = format_of_extension(text.extension)
    if by_extension not in (None, "conll", "table"):
        return by_extension
    opening = "\n".join(line[:2000] for line in text.sample[:200] if not line.startswith(BANNER))
    for name, format in FORMATS.items():
        if format.mark and format.mark(opening):
            return name
    if joined := _joined_format(text, reading):
        return joined
    return by_extension if by_extension == "conll" else _rows_format(text, reading, by_extension)


def _ends_in_tag(line: str) -> bool:
    cells = line.split()
    if "\t" in line:
        return len(cells) == line.count("\t") + 1 and any(map(is_tag_like, cells[1:]))
    return 1 < len(cells) < 6 and (cells[-1] in ("O", "DT", "NNP", "PRP") or is_typed(cells[-1]))


def _are_tags(words: Sequence[str], tags: Sequence[str]) -> bool:
    """Whether these are beyond doubt the words' tags, and not currencies, units or more words."""
    has_full_stop = not _FULL_STOPS.isdisjoint(words)
    if sum(map(is_entity_tag, tags)) >= 0.8 * len(tags):
        return any(map(is_typed, tags)) or has_full_stop or tags.count("O") > 5
    if sum(tag in _POS_TAGS for tag in tags) >= 0.8 * len(tags):
        return len(_POS_TAGS.intersection(tags)) > 2 - has_full_stop
    return has_full_stop and len(tags) >= 20 and len(set(tags)) <= 0.6 * len(set(words))


def _joined_format(text: Text, reading: Reading) -> str | None:
    """word/TAG or word|TAG, where nearly every item is joined to something that can be a tag."""
    items = inline.items([line[:5000] for line in text.sample[:100]])[:2000]
    needs_tags = reading.labelled and reading.task != "textcat"
    for format, mark in (("iob", "|"), ("tagged", "/"), ("tagged", "_")):
        pairs = [(item.split(mark)[0], item.rpartition(mark)[2]) for item in items if mark in item]
        if len(pairs) > max(1, 0.7 * len(items)):
            words, tags = zip(*pairs, strict=True)
            could_be = all(map(is_tag_like, tags)) or len(set(tags)) < len(tags) / 2
            if _are_tags(words, tags) or (needs_tags and could_be and text.extension != ".csv"):
                return format
    return None


def _rows_format(text: Text, reading: Reading, by_extension: str | None) -> str:
    """Choose among a token per row, a text per row of a table, and a text per line."""
    if text.sample[0].startswith(DOCSTART):
        return "conll"
    lines = data_lines(text)[:500]
    layout = find_separator(lines)
    rows = [cells for line in lines if (cells := layout.split(line))]
    if reading.task == "textcat" and any(line.startswith("# label =") for line in text.sample):
        return "conll"
    if heading := _heading(rows, layout.separator, by_extension):
        return heading
    is_delimited = layout.separator != " "
    if reading.task == "textcat" and reading.labelled:
        return "table" if is_delimited else by_extension or "text"
    width = layout.usual_width(rows, reading.labelled)
    regular = [cells for cells in rows if len(cells) == width]
    columns = list(zip(*regular, strict=True)) if len(regular) >= 0.6 * len(rows) else []
    if len(rows) == 1 and not is_delimited and not reading.labelled:
        return by_extension or "text"  # a line of prose may well hold a word such as I-C
    if any(_are_tags(words, tags) for words in columns[:3] for tags in columns if tags != words):
        return "conll"
    are_words = sum(" " in "".join(cells) for cells in rows) <= 0.4 * len(rows)
    if reading.labelled:
        repeats = any(len(set(cells)) < len(cells) or is_tag_like(cells[0]) for cells in columns)
        could_be = is_delimited or reading.options.column or (width > 1 and repeats)
        return "conll" if are_words and could_be else by_extension or "text"
    if columns and are_words and _are_sentences(text, columns, layout.separator):
        return "conll"
    return by_extension or "text"


def _heading(rows: list[list[str]], separator: str, by_extension: str | None) -> str | None:
    """The format that a header among the first rows names the columns of."""
    for cells in rows[: 6 if by_extension else 1] if separator != " " else ():
        if len(cells) < 2 or any(len(cell.split()) > 3 for cell in cells):
            continue
        if names.find(names.WORD[:3], cells) and names.find(names.TOKEN_COLUMNS, cells):
            return "conll"
        if names.find(names.SPANS, cells) or "annotation_id" in cells:
            return "table"
        if not by_extension and "text" in cells and names.find(["id", "label"], cells):
            return "table" if not any(is_entity_tag(row[-1]) for row in rows) else None
    return None


def _are_sentences(text: Text, columns: list[tuple[str, ...]], separator: str) -> bool:
    """Whether blank lines part rows of single words, as they do in a file of tokens."""
    content = "\n".join(text.head).lstrip("\n")
    if "\n\n" not in content + "\n" or separator in ",;":
        return False
    if len(columns) > 1:
        return separator == "\t" and any(all(map(is_tag_like, cells)) for cells in columns[1:])
    words = columns[0]
    repeat = len(words) >= 50 and len(set(words)) < 0.9 * len(words)
    return text.extension == ".tsv" or repeat or not _FULL_STOPS.isdisjoint(words)
