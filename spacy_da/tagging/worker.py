"""Tagging any amount of text in bounded memory, and setting bad records aside."""

import json
import logging
import select
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from spacy.pipeline import Lemmatizer

from ..data.records import Record
from ..errors import InputError
from ..formats import ReadOptions, read, write
from ..formats.jsonl import format_jsonl
from ..pipeline.saving import load_pipeline
from .annotate import check_taggable, find_task, tag_batch

logger = logging.getLogger("spacy_da")

OnBad = Callable[[InputError, str], None]

_KEPT_WORDS = 30_000  # spaCy caches nothing in a memory zone, so the first words stay outside


@dataclass(frozen=True)
class Order:
    """All that another process needs to tag as this one does."""

    model: str
    task: str | None = None
    probabilities: bool = False
    format: str | None = None
    encoding: str = "utf-8"
    output_format: str | None = None
    skip_bad: bool = False


class Worker:
    def __init__(self, order: Order) -> None:
        self.order, self.nlp = order, load_pipeline(order.model)
        self.task = find_task(self.nlp, order.task)[0]
        self._room = len(self.nlp.vocab) + _KEPT_WORDS

    def read(self, source: str | Path, on_bad: OnBad) -> Iterator[Record]:
        order, hook = self.order, on_bad if self.order.skip_bad else None
        options = ReadOptions(format=order.format, encoding=order.encoding, on_bad=hook)
        for record in read(source, self.task.name, labelled=False, options=options):
            try:
                check_taggable(self.nlp, record, self.task)
            except InputError as error:
                if not order.skip_bad:
                    raise
                on_bad(error, format_jsonl(record, self.task.name, Counter()).rstrip())
            else:
                yield record

    def tag(self, records: Sequence[Record]) -> list[Record]:
        """Records hold plain strings, so they outlive the zone that frees their Docs' words."""
        if len(self.nlp.vocab) < self._room:
            return tag_batch(self.nlp, records, self.task, self.order.probabilities)
        for _, pipe in self.nlp.pipeline:
            if isinstance(pipe, Lemmatizer):  # it remembers every word, whatever the zone
                pipe.cache.clear()
        with self.nlp.memory_zone():
            return tag_batch(self.nlp, records, self.task, self.order.probabilities)

    def write(self, records: Iterator[Record], destination: str | Path) -> None:
        write(records, destination, self.task.name, format=self.order.output_format, nlp=self.nlp)


def stdin_is_idle() -> bool:
    """Then whoever feeds it may be waiting for an answer."""
    try:
        return sys.stdin.isatty() or not select.select([sys.stdin], [], [], 0)[0]
    except (OSError, ValueError):  # no real file, or Windows, which cannot poll a pipe
        return False


@contextmanager
def setting_aside(output: str) -> Iterator[OnBad]:
    """Bad records go to OUTPUT.bad.jsonl, or to a temporary file if the output is a stream."""
    target = Path(output).expanduser()
    is_stream = output == "-" or (target.exists() and not (target.is_file() or target.is_dir()))
    path = None if is_stream else Path(f"{target.absolute()}.bad.jsonl")
    file: IO[bytes] | None = None
    count = 0

    def open_file() -> IO[bytes]:
        if path is None:
            return tempfile.NamedTemporaryFile(
                prefix="spacy-da-", suffix=".bad.jsonl", delete=False
            )
        path.parent.mkdir(parents=True, exist_ok=True)
        return path.open("wb")

    def on_bad(error: InputError, text: str) -> None:
        nonlocal file, count
        line = json.dumps({"error": str(error), "record": text}, ensure_ascii=False) + "\n"
        try:
            file = file or open_file()
            file.write(line.encode(errors="backslashreplace"))
            file.flush()
        except OSError as fault:
            raise InputError(f"Cannot set a bad record aside: {fault}. ({error})") from None
        count += 1

    try:
        yield on_bad
        if path is not None and file is None:
            path.unlink(missing_ok=True)  # an earlier run's would pass for this one's
    finally:
        if file is not None:
            logger.warning("Bad records set aside in %s: %s", file.name, f"{count:,}")
            with suppress(OSError):
                file.close()
