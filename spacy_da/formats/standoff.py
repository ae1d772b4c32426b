"""Raw text with entities given by character offsets: PubTator and brat."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..data.records import Mention, Record
from ..errors import InputError
from .reading import NEW_DOCUMENT, BadRecord, Reading, quote
from .rows import check_offsets
from .text import Text, open_file, open_text, suffix

PASSAGE = re.compile(r"([^|\t ]+)\|([ta])\|(.*)")

_PUBTATOR_MENTION = re.compile(r"[^\t]+\t(\d{1,9})\t(\d{1,9})\t([^\t]*)\t([^\t]+)")
_PUBTATOR_RELATION = re.compile(r"[^\t]+\t[^\t\d][^\t]*\t[^\t]+\t[^\t]+")
_BRAT_MENTION = re.compile(r"T\S*\s+(\S+)\s+(\d{1,9} \d{1,9}(?:;\d{1,9} \d{1,9})*)(?:\s(.*))?")


def read_pubtator(text: Text, reading: Reading) -> Iterator[Record]:
    def parse(block: str) -> Record:
        lines = [line.lstrip() for line in block.split("\n")]
        passages = [found for line in lines[:2] if (found := PASSAGE.fullmatch(line))]
        if not passages or passages[0][2] != "t":
            raise BadRecord(f"{quote(lines[0])} has no title line. Start with ID|t|Title.")
        title, abstract = passages[0][3], passages[1][3] if len(passages) > 1 else ""
        rows = list(enumerate(lines))[len(passages) :] if reading.wants_labels else []
        # Spaces that an editor left after the title count only if the offsets count them.
        try:
            record = _abstract(f"{title.rstrip()} {abstract}", rows)
        except BadRecord:
            record = _abstract(f"{title} {abstract}", rows)
        reading.count("relations skipped", len(rows) - len(record.mentions or ()))
        record.fields["id"] = passages[0][1]
        return record

    def article(line: str) -> str:
        return re.split(r"[|\s]", line.lstrip(), maxsplit=1)[0] or line.strip()

    return reading.records(text.name, text.runs(text.lines, article), parse)


def _abstract(text: str, rows: list[tuple[int, str]]) -> Record:
    mentions = []
    for row, line in rows:
        if found := _PUBTATOR_MENTION.match(line):
            check_offsets(text, int(found[1]), int(found[2]), found[3], row)
            mentions.append(Mention(int(found[1]), int(found[2]), found[4].strip()))
        elif not _PUBTATOR_RELATION.match(line):
            raise BadRecord(
                f"{quote(line)} is not an annotation. Write ID, start, end, text and type, with "
                "tabs between them.",
                row,
            )
    return Record(text.rstrip(), mentions=mentions, document=NEW_DOCUMENT)


def brat_partner(path: Path) -> Path | None:
    """The .ann beside a .txt, or the .txt beside an .ann."""
    other = {".txt": ".ann", ".ann": ".txt"}.get(suffix(path))
    stem = Path(re.sub(r"(?i)\.gz$", "", path.name)).stem
    endings = (other, other.upper(), other + ".gz") if other else ()
    return next(filter(Path.is_file, (path.with_name(stem + ending) for ending in endings)), None)


def read_brat(path: Path, reading: Reading) -> Iterator[Record]:
    partner = brat_partner(path)
    if partner is None:
        raise InputError(f"{path}: brat needs NAME.txt and NAME.ann side by side. Add the other.")
    annotations, document = (path, partner) if suffix(path) == ".ann" else (partner, path)
    encoding = reading.options.encoding
    # brat counts carriage returns, so they are left as they are.
    with open_file(document, "rt", encoding=encoding, errors="surrogateescape", newline="") as file:
        content = file.read()
    with open_text(annotations, encoding) as text:
        lines = "\n".join(text.lines) if reading.wants_labels else ""

    def parse(lines: str) -> Record:
        try:
            record = _document(content, lines)
        except BadRecord:  # the text may have been saved again on Windows since it was annotated
            record = _document(content.removeprefix("\ufeff").replace("\r\n", "\n"), lines)
        kinds = [line[0] for line in lines.split("\n") if line.strip()]
        reading.count(
            "relations, events, attributes and notes skipped", len(kinds) - kinds.count("T")
        )
        extra = len(record.mentions or ()) - kinds.count("T")
        reading.count("further fragments of discontinuous entities read as entities", extra)
        record.fields["id"] = annotations.name.rpartition(".ann")[0] or annotations.stem
        return record

    # The text passes by itself first, so that a fault in it is placed in its own file.
    readable: list[str] = []
    yield from reading.records(str(document), [(1, content)], readable.append)
    if readable:
        yield from reading.records(str(annotations), [(1, lines)], parse)


def _document(text: str, lines: str) -> Record:
    mentions = []
    shift = text.startswith("\ufeff")
    for row, line in enumerate(lines.split("\n")):
        if not line.strip() or re.match(r"[REAMN#]\d*\s|\*\s", line):
            continue
        if not (found := _BRAT_MENTION.fullmatch(line)):
            raise BadRecord(f"{quote(line)} is not brat's. Write T1<tab>TYPE 0 5<tab>text.", row)
        fragments = [tuple(map(int, pair.split())) for pair in found[2].split(";")]
        covered = " ".join(text[start:end] for start, end in fragments)
        if found[3] is not None and covered.split() != found[3].split():
            check_offsets(text, fragments[0][0], fragments[-1][1], found[3], row)
        # brat cuts an entity at each line break; only a gap with words in it is a real one.
        merged = [fragments[0]]
        for start, end in fragments[1:]:
            joined = text[merged[-1][1] : start].isspace()
            merged.append((merged.pop()[0] if joined else start, end))
        mentions += [Mention(start - shift, end - shift, found[1]) for start, end in merged]
    return Record(text[shift:].rstrip(), mentions=mentions, document=NEW_DOCUMENT)
