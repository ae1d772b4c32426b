"""Reading the word lists that --lexicon names."""

import hashlib
import io
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import dropwhile
from pathlib import Path
from typing import Any

from ..data.records import MAX_LABELS, NAMELESS
from ..errors import InputError
from . import names
from .delimited import Dialect
from .options import ReadOptions
from .text import open_file, suffix

_HEADINGS = (*names.WORD, "entry", "term", "name", "phrase", "pattern", "entity")
_LABEL_HEADINGS = ("label", "tag", "type", "class", "category")


def _named(lexicon: Any) -> list[tuple[str | None, Any]]:
    """From "[LABEL=]PATH", a list of those, or a mapping of labels to a path or to entries."""
    if isinstance(lexicon, Mapping):
        return [(str(label), given) for label, given in lexicon.items()]
    named: list[tuple[str | None, Any]] = []
    for item in lexicon if isinstance(lexicon, list | tuple) else [lexicon]:
        if not isinstance(item, str | os.PathLike):
            raise InputError(f"A lexicon is [LABEL=]PATH or {{LABEL: entries}}, not {item!r:.80}.")
        label, _, path = os.fspath(item).partition("=")
        named.append((label, path) if label and path and not os.path.exists(item) else (None, item))
    return named


def _read_text(path: str, encoding: str) -> str:
    try:
        with open_file(Path(path).expanduser(), "rt", encoding=encoding) as stream:
            text = stream.read().removeprefix("\ufeff")
    except LookupError:
        text = "\0"
    except InputError as error:
        raise InputError(str(error).replace("Cannot read", "Cannot read the lexicon")) from None
    if "\0" in text:
        raise InputError(f"The lexicon {path} is not {encoding} text. Give its --encoding.")
    return text


def _rows(text: str, path: str | None) -> Iterator[tuple[int, list[str]]]:
    """Each line's cells. Only a .csv file quotes them, or parts them by commas or semicolons."""
    if path is None or suffix(Path(path)) != ".csv":
        yield from enumerate((line.split("\t") for line in text.split("\n")), 1)
        return
    # An entry may hold any delimiter but the file's own, which is in every row below the titles.
    dialect, first = Dialect(",").settled(text), 1
    for other in (Dialect(mark).settled(text) for mark in ",;\t"):
        sample = other.sample(text)
        body = list(dropwhile(lambda row: not any(row[1][1:]), sample))
        is_table = len(body) >= max(len(sample) / 2, min(2, len(sample)), 1)
        if is_table and all(any(cells[1:]) for _, cells in body):
            dialect, first = other, body[0][0]
    for number, row in dialect.rows(io.StringIO(text, newline="")):
        if row.value is None:
            raise InputError(f"{path}:{number}: a quote opens and is not closed.")
        if number >= first:
            yield number, row.value


def read_lexicons(
    lexicon: Any, options: ReadOptions, log: list[dict[str, Any]]
) -> dict[str, list[str]]:
    """Each label's entries. A line is an entry, or else an entry and then its labels."""
    entries: dict[str, list[str]] = defaultdict(list)
    for n, (label, given) in enumerate(_named(lexicon), 1):
        path = os.fspath(given) if isinstance(given, str | os.PathLike) else None
        own = options.for_input("lexicon", label, path)
        text = _read_text(path, own.encoding) if path is not None else "\n".join(map(str, given))
        count, default = 0, label or f"{NAMELESS}{n}"
        firsts, others = set[str](), set[str]()
        for number, cells in _rows(text, path):
            entry, *labels = list(filter(None, map(str.strip, cells))) or [""]
            is_header = (
                not count
                and labels
                and names.find(_HEADINGS, [entry])
                and names.find(_LABEL_HEADINGS, labels)
            )
            if not entry or is_header:
                continue
            if labels and label:
                raise InputError(
                    f"{path or 'The lexicon'}:{number}: {entry[:60]!r} has a second column, but "
                    f"the list is labelled {label}. Keep one column, or leave out {label}=."
                )
            for name in labels or [default]:
                entries[own.label_map.get(name, name)].append(entry)
            count += 1
            firsts.add(entry)
            others.update(labels)
        if len(firsts) < min(count, len(others)) / 1.5:
            raise InputError(
                f"The first column of the lexicon {path} repeats a few values, such as "
                f"{min(firsts)[:60]!r}, as labels do. Put each entry first, and then its label."
            )
        if not count:
            raise InputError(f"The lexicon {path or label} holds no entries.")
        digest = hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()
        entry_of_log = {"role": "lexicon", "name": label, "path": path, "records": count}
        log.append({**entry_of_log, "sha256": digest})
    if len(entries) > MAX_LABELS:
        raise InputError(
            f"The lexicons hold {len(entries):,} labels, such as {next(iter(entries))!r}. A line "
            "must be an entry, or an entry, a tab and its label: remove any other columns."
        )
    return entries
