"""A teacher's labels on disk, written as they come, since it may be slow or cost money."""

import inspect
import json
import logging
from collections.abc import Iterator
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from typing import Any

from spacy.language import Language

from ...data.records import Mention

logger = logging.getLogger("spacy_da")


def digest(*parts: Any) -> str:
    return blake2b(repr(parts).encode("utf-8", "surrogatepass"), digest_size=16).hexdigest()


def fingerprint(nlp: Language) -> str:
    """It changes with the pipeline's config and version, and with any of its components."""
    hashed = blake2b(digest(nlp.config, nlp.meta["name"], nlp.meta["version"]).encode())
    for name, pipe in nlp.pipeline:
        for part in (name.encode(), *_identity(pipe)):
            hashed.update(part)
    return hashed.hexdigest()[:32]


def _identity(pipe: Any) -> Iterator[bytes]:
    """A component's weights, its code, and its strings, such as a prompt or a model's name."""
    if hasattr(pipe, "to_bytes"):
        with suppress(Exception):  # a third party's may be unable to save itself
            yield pipe.to_bytes()
    with suppress(OSError, TypeError):  # compiled, or typed at a prompt
        yield inspect.getsource(pipe if inspect.isfunction(pipe) else type(pipe)).encode()
    values = dict(getattr(pipe, "__dict__", {}))
    for function in filter(inspect.isfunction, (pipe, type(pipe).__call__)):
        with suppress(ValueError):
            outside = inspect.getclosurevars(function)
            values |= {**outside.globals, **outside.nonlocals}
    yield digest(sorted(item for item in values.items() if isinstance(item[1], str))).encode()


class LabelStore:
    """A line holds a text's hash and its labels. The text itself is not kept."""

    def __init__(self, path: Path) -> None:
        self.path, self._writable = path, True
        self.labels: dict[str, list[Mention]] = {}
        with suppress(OSError), path.open("rb") as file:
            for line in file:
                with suppress(ValueError, TypeError):  # a run may have stopped within a line
                    key, labels = json.loads(line)
                    self.labels[key] = [Mention(*label) for label in labels]

    def add(self, key: str, labels: list[Mention]) -> None:
        self.labels[key] = labels
        if not self._writable:
            return
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("a", encoding="utf-8") as file:
                file.write("\n" + json.dumps([key, labels]))
        except OSError as error:
            self._writable = False
            logger.warning(
                "The teacher's labels cannot be kept in %s (%s), so another run will ask for them "
                "again. Set SPACY_DA_CACHE to a writable folder.",
                self.path.parent,
                error.strerror,
            )

    def forget(self) -> None:
        with suppress(OSError):
            self.path.unlink()
