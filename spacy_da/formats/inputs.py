"""Reading the corpora that a user names, with a checksum of each."""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..collector import collector_paused
from ..data.records import Record
from ..errors import InputError
from ..progress import stage
from ..tasks import Task
from .catalogue import PREFIX
from .huggingface import HUB_PREFIX, is_dataset
from .later_labels import with_later_labels
from .names import in_order
from .options import ReadOptions
from .sources import read


def _is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def lists_corpora(value: Any, labelled: bool) -> bool:
    """Whether a list names files, folders or public corpora, rather than holding texts."""

    def is_name(item: Any) -> bool:
        if isinstance(item, os.PathLike) or item.startswith((PREFIX, HUB_PREFIX)):
            return True
        return os.path.exists(os.path.expanduser(item))

    if not (isinstance(value, list | tuple) and value and all(map(_is_path, value))):
        return False
    # A mistyped path beside a right one is reported as missing, and not read as a text.
    like_paths = all(is_name(item) or re.fullmatch(r"\S+(/\S*|\.\w+)", item) for item in value)
    return labelled or (like_paths and any(map(is_name, value)))


def _is_corpus(item: Any) -> bool:
    """Whether an item of a list is a whole corpus, rather than one example."""
    match item:
        case [str(), Mapping()]:  # a text and its annotation
            return False
    return _is_path(item) or isinstance(item, list | tuple | Iterator) or is_dataset(item)


def _are_corpora(value: Any) -> bool:
    return isinstance(value, list | tuple) and bool(value) and all(map(_is_corpus, value))


def _by_file(path: Any, records: list[Record]) -> list[tuple[str, list[Record]]]:
    """A folder's files in the order of their names, where round2 comes before round10."""
    if not os.path.isdir(os.path.expanduser(path)):
        return [(os.fspath(path), records)]
    files: dict[str, list[Record]] = {}
    for record in records:
        files.setdefault(record.origin.rpartition(":")[0], []).append(record)
    return sorted(files.items(), key=lambda file: in_order(file[0]))


def name_sources(source: Any) -> dict[str, Any]:
    """From one corpus, a mapping of names to corpora, or a list of "[NAME=]PATH" or corpora."""
    if source is None:
        return {}
    if isinstance(source, dict) and not is_dataset(source):
        return {str(name): corpus for name, corpus in source.items()}
    several = isinstance(source, list | tuple) and all(map(_is_corpus, source))
    named: dict[str, Any] = {}
    for n, item in enumerate(source if several else [source], 1):
        name = os.fspath(item) if _is_path(item) else f"source{n}"
        given, equals, path = name.partition("=")
        if isinstance(item, str) and given and equals and not os.path.exists(item):
            name, item = given, path
        if name in named:
            raise InputError(
                f"The source {name!r} is given twice. Give each its own name, as in "
                "--source NAME=PATH, or put one source's files in a folder."
            )
        named[name] = item
    return named


@dataclass
class Reader:
    """Reads corpora for one task, and keeps a checksum of each."""

    task: Task
    options: ReadOptions
    log: list[dict[str, Any]] = field(default_factory=list)

    def labelled(self, corpus: Any, role: str, name: str | None = None) -> list[Record]:
        with stage(f"reading {name or role}"), collector_paused():
            entry = {"role": role, "name": name}
            if role != "target":
                return list(self._stream(corpus, True, self.options, entry))
            files = []
            for number, part in enumerate(corpus if _are_corpora(corpus) else [corpus], 1):
                records = list(self._stream(part, True, self.options, entry))
                files += _by_file(part if _is_path(part) else f"list {number}", records)
            return with_later_labels(files, self.task.layer)

    def unlabeled(self, corpus: Any) -> Iterator[Record]:
        """--format and --column describe the labelled files, so they do not apply here."""
        options = replace(self.options, format=None, column=None)
        return self._stream(corpus, False, options, {"role": "unlabeled", "name": None})

    def _stream(
        self, corpus: Any, labelled: bool, options: ReadOptions, entry: dict[str, Any]
    ) -> Iterator[Record]:
        path = os.fspath(corpus) if _is_path(corpus) else None
        is_file = path and os.path.isfile(os.path.expanduser(path))
        options = options.for_input(entry["role"], entry["name"])
        if lists_corpora(corpus, labelled):
            for file in corpus:
                yield from self._stream(file, labelled, options, entry)
            return
        digest, count = hashlib.sha256(), 0
        for record in read(corpus, self.task.layer, labelled=labelled, options=options):
            count += 1
            if not is_file:
                content = record.text, record.words, record.tags, record.mentions, record.label
                digest.update(ascii((*content, *record.layers.values(), record.weight)).encode())
            yield record
        if not count:
            raise InputError(f"{path or 'The ' + entry['role'] + ' data'} holds no examples.")
        if path and is_file:
            with Path(path).expanduser().open("rb") as file:
                digest = hashlib.file_digest(file, "sha256")
        self.log.append({**entry, "path": path, "records": count, "sha256": digest.hexdigest()})
