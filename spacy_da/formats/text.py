"""A text file or standard input, as numbered lines and as blocks between blank lines."""

import gzip
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, groupby, islice
from pathlib import Path
from typing import IO, Any

from ..errors import InputError
from .options import MAX_LINE, MAX_TOKENS

_CHUNK = 1 << 16
_MAX_BLOCK = 2 * MAX_TOKENS  # lines: CoNLL-U has more of them than words
_BOM = re.compile("^\ufeff+(?![ \t]+\\S+$)", re.MULTILINE)  # but not a token that is only U+FEFF
_PADDED = re.compile(r"\n(?<=[ \t]\n)")  # the line break first, as that is searched for faster
_BLANK = re.compile(r"^[ \t]+$", re.MULTILINE)


def suffix(path: Path) -> str:
    """The extension in lower case, under any .gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_file(path: Path, mode: str, **how: Any) -> Iterator[IO[Any]]:
    """Open a plain or gzipped file for reading."""
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, mode, **how) as stream:
            yield stream
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is not a whole gzip file ({error}). Copy it again.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None
    except UnicodeError as error:
        raise _undecodable(str(path), error) from None


def _undecodable(name: str, error: UnicodeError) -> InputError:
    return InputError(f"Cannot decode {name} ({error}). Name its --encoding.")


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator["Text"]:
    # Undecodable bytes pass as surrogates, to be reported with the record that holds them.
    with open_file(path, "rt", encoding=encoding, errors="surrogateescape") as stream:
        yield Text(stream, str(path))


@contextmanager
def standard_input(encoding: str, live: bool) -> Iterator["Text"]:
    """With `live`, a pipe is not read past what has come: its writer may await an answer."""
    stream: Any = sys.stdin
    if hasattr(stream, "reconfigure"):
        stream.reconfigure(encoding=encoding, errors="surrogateescape", newline=None)
    ready = None
    if live and not stream.seekable():
        peek = getattr(getattr(stream, "buffer", None), "peek", bytes)
        ready = peek().decode(encoding, "ignore").count("\n")
    try:
        yield Text(stream, "<stdin>", ready)
    except UnicodeError as error:
        raise _undecodable("<stdin>", error) from None


class Text:
    """Lines without their ends, to be read once. One of only spaces and tabs is empty.

    `head` holds the first lines, and `sample` those with content, to judge the layout by.
    Where only `ready` lines can be had without waiting, the rest are read one at a time.
    """

    def __init__(self, stream: IO[str], name: str, ready: int | None = None) -> None:
        self.name = name
        chunks = self._read(stream, _CHUNK if ready is None else 0)
        opening = "".join(islice(chunks, ready or 1))
        while not opening.strip() and (chunk := next(chunks, "")):
            opening += chunk
        self._chunks = chain([opening], chunks)
        self.head = _lines(opening)
        self.lines = chain.from_iterable(map(_lines, self._chunks))
        self.sample = list(islice(filter(str.strip, self.head), 2000))
        for line in self.sample[:2]:
            if "\0" in line:
                raise InputError(
                    f"{name}:{self.head.index(line) + 1}: holds NUL bytes, so it is not UTF-8 "
                    "text. Unpack it if it is an archive, export it as CSV if it is a workbook, "
                    "or pass --encoding utf-16."
                )

    def _read(self, stream: IO[str], size: int) -> Iterator[str]:
        """Pieces of whole lines, each ending in a line break."""
        count = 0
        while chunk := stream.read(size) + stream.readline(MAX_LINE + 1):
            if "\ufeff" in chunk:
                chunk = _BOM.sub("", chunk if count else chunk.removeprefix("\ufeff"))
            chunk = chunk if chunk.endswith("\n") else chunk + "\n"
            count += chunk.count("\n")
            if len(chunk) - chunk.rfind("\n", 0, -1) - 2 > MAX_LINE:
                raise InputError(
                    f"{self.name}:{count}: the line is longer than {MAX_LINE:,} characters. "
                    "Put each document on a line of its own."
                )
            yield _BLANK.sub("", chunk) if _PADDED.search(chunk) else chunk

    def numbered(self) -> Iterator[tuple[int, str]]:
        """The lines that are not blank."""
        return ((number, line) for number, line in enumerate(self.lines, 1) if line.strip())

    def blocks(self) -> Iterator[tuple[int, str]]:
        """What stands between blank lines, each block with the number of its first line."""
        number, unfinished, length = 1, [], 0
        for chunk in chain(self._chunks, ["\n"]):
            unfinished.append(chunk)
            if chunk.startswith("\n") or "\n\n" in chunk:
                *finished, chunk = "".join(unfinished).split("\n\n")
                for padded in finished:
                    if block := padded.lstrip("\n"):
                        yield number + len(padded) - len(block), block
                    number += padded.count("\n") + 2
                unfinished, length = [chunk], 0
            length += chunk.count("\n")
            if length >= _MAX_BLOCK:
                raise self._endless(number + unfinished[0].startswith("\n"))

    def runs(
        self, lines: Iterable[str], key: Callable[[str], object], number: int = 1
    ) -> Iterator[tuple[int, str]]:
        """Runs of lines with the same true `key`, each with the number of its first line."""
        for filled, run in groupby(lines, key):
            while block := list(islice(run, _MAX_BLOCK)):
                if filled and len(block) == _MAX_BLOCK:
                    raise self._endless(number)
                if filled:
                    yield number, "\n".join(block)
                number += len(block)

    def _endless(self, number: int) -> InputError:
        return InputError(
            f"{self.name}:{number}: a sequence runs past {MAX_TOKENS:,} tokens. "
            "Put a blank line after each sentence."
        )


def _lines(chunk: str) -> list[str]:
    return chunk.split("\n")[:-1]
