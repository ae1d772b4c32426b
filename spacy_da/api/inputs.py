"""Reading the corpora that a user names."""

import gc
import hashlib
import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import combinations, islice
from pathlib import Path
from typing import Any

from spacy.language import Language

from ..errors import InputError
from ..formats import UNKNOWN, ReadOptions, read
from ..formats.huggingface import is_dataset
from ..progress import stage
from ..records import Record
from ..tasks import Task

logger = logging.getLogger("spacy_da")


def _is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def _is_file(value: Any) -> bool:
    return _is_path(value) and os.path.isfile(os.path.expanduser(value))


def name_sources(source: Any) -> dict[str, Any]:
    """From one corpus, a mapping of names to corpora, or a list of "[NAME=]PATH" or corpora."""
    if source is None:
        return {}
    if isinstance(source, dict) and not is_dataset(source):
        return {str(name): corpus for name, corpus in source.items()}
    several = isinstance(source, list | tuple) and all(
        _is_path(item) or isinstance(item, list | tuple | Iterator) for item in source
    )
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


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Records make no cycles, and looking for some would take a third of the reading time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@dataclass
class Reader:
    """Reads corpora for one task, and keeps a checksum of each."""

    task: Task
    options: ReadOptions
    log: list[dict[str, Any]] = field(default_factory=list)

    def labelled(self, corpus: Any, role: str, name: str | None = None) -> list[Record]:
        with stage(f"reading {name or role}"), _collector_paused():
            return list(self._stream(corpus, True, self.options, {"role": role, "name": name}))

    def unlabeled(self, corpus: Any) -> Iterator[Record]:
        """--format and --column describe the labelled files, so they do not apply here."""
        options = replace(self.options, format=None, column=None)
        return self._stream(corpus, False, options, {"role": "unlabeled", "name": None})

    def _stream(
        self, corpus: Any, labelled: bool, options: ReadOptions, entry: dict[str, Any]
    ) -> Iterator[Record]:
        path = os.fspath(corpus) if _is_path(corpus) else None
        is_file = _is_file(corpus)
        if isinstance(corpus, list | tuple) and corpus and all(map(_is_file, corpus)):
            for file in corpus:
                yield from self._stream(file, labelled, options, entry)
            return
        digest, count = hashlib.sha256(), 0
        for record in read(corpus, self.task.name, labelled=labelled, options=options):
            count += 1
            if not is_file:
                content = record.text, record.words, record.tags, record.mentions, record.label
                digest.update(ascii((*content, record.weight)).encode())
            yield record
        if not count:
            raise InputError(f"{path or 'The ' + entry['role'] + ' data'} holds no examples.")
        if path and is_file:
            with Path(path).expanduser().open("rb") as file:
                digest = hashlib.file_digest(file, "sha256")
        self.log.append({**entry, "path": path, "records": count, "sha256": digest.hexdigest()})


def warn_of_idle_map(task: Task, options: ReadOptions, records: Iterable[Record]) -> None:
    labels = task.labels_in(records) if options.label_map else set()
    spelt = {label.casefold(): label for label in labels}
    for old, new in options.label_map.items():
        if new not in (*labels, "O", options.unknown or UNKNOWN) or (
            spelt.get(old.casefold(), new) != new and old not in options.label_map.values()
        ):
            found = ", ".join(sorted(labels)[:20])
            logger.warning("--map %s=%s may have missed. The labels are now: %s", old, new, found)


def warn_of_spans_in_tokens(nlp: Language, records: Iterable[Record]) -> None:
    """Training cuts raw text at the entities' edges, which tagging cannot do."""
    raw = islice((record for record in records if record.words is None and record.mentions), 300)
    docs = ((nlp.tokenizer(record.text), record.mentions or ()) for record in raw)
    lost = [doc.char_span(start, end) is None for doc, some in docs for start, end, _ in some]
    if sum(lost) > 0.05 * len(lost):
        logger.warning(
            "%.0f%% of the entities start or end inside a token, so they cannot be found. "
            "Check --lang, or give the tokens too.",
            100 * sum(lost) / len(lost),
        )


def warn_of_renamed_labels(task: Task, corpora: Mapping[str, list[Record]]) -> None:
    """Warn where two corpora seem to have two names for one thing."""
    if len(corpora) < 2:
        return
    found = {name: task.labels_in(records) for name, records in corpora.items()}
    for (first, ours), (second, theirs) in combinations(found.items(), 2):
        pairs = [
            f"--map {b}={a}"
            for a in sorted(ours - theirs)
            for b in sorted(theirs - ours)
            if _alike(a.casefold(), b.casefold(), by_prefix=task.name != "pos")
        ]
        shared, fewest = len(ours & theirs), min(len(ours), len(theirs))
        if pairs:
            advice = " ".join(pairs[:6])
            logger.warning(
                "%s and %s may name one label in two ways: try %s", first, second, advice
            )
        elif shared < fewest / 3:
            logger.warning(
                "%s and %s share %s labels (%s against %s). If they mean the same things, join "
                "them with --map OLD=NEW.",
                *(first, second, shared or "no"),
                *(", ".join(sorted(labels)[:5]) for labels in (ours - theirs, theirs - ours)),
            )


def _alike(a: str, b: str, by_prefix: bool) -> bool:
    short, long = sorted((a, b), key=len)
    return a == b or (by_prefix and len(short) >= 3 and long.startswith(short))
