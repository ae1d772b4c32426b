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

from spacy_da.errors import InputError
from spacy_da.formats.options import MAX_LINE, MAX_TOKENS

_CHUNK = 1 << 16
_MAX_BLOCK = 2 * MAX_TOKENS  # lines: CoNLL-U has more of them than words
_BOM = re.compile("^\ufeff+(?![ \t]+\\S+$)", re.MULTILINE)  # but not a token that is only U+FEFF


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
        raise InputError(f"Cannot decode {path} ({error}). Name its --encoding.") from None


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator["Text"]:
    # Undecodable bytes pass as surrogates, to be reported with the record that holds them.
    with open_file(path, "rt", encoding=encoding, errors="surrogateescape") as stream:
        yield Text(stream, str(path))


def standard_input(encoding: str, live: bool) -> "Text":
    if hasattr(sys.stdin, "reconfigure"):
        sys.stdin.reconfigure(encoding=encoding, errors="surrogateescape", newline=None)
    return Text(sys.stdin, "<stdin>", live=live and not sys.stdin.seekable())


class Text:
    """Lines without their ends, to be read once. One of only spaces and tabs is empty.

    `head` holds the first lines, and `sample` those with content, to judge the layout by.
    A `live` stream is never read ahead, so its head ends at its first line with content.
    """

    def __init__(self, stream: IO[str], name: str, live: bool = False) -> None:
        self.name = name
        chunks = self._chunks(stream, 0 if live else _CHUNK)
        self.head: list[str] = []
        for lines in chunks:
            self.head += lines
            if any(map(str.strip, lines)):
                break
        self.lines = chain(self.head, chain.from_iterable(chunks))
        self.sample = [line for line in self.head if line.strip()][:2000]
        if "\0" in "".join(self.sample[:2]):
            raise InputError(
                f"{name}:1: holds NUL bytes, so it is not UTF-8 text. Unpack it if it is an "
                "archive, export it as CSV if it is a workbook, or pass --encoding utf-16."
            )

    def _chunks(self, stream: IO[str], size: int) -> Iterator[list[str]]:
        count = 0
        while chunk := stream.read(size) + stream.readline(MAX_LINE + 1):
            if "\ufeff" in chunk:
                chunk = _BOM.sub("", chunk if count else chunk.removeprefix("\ufeff"))
            lines = chunk.removesuffix("\n").split("\n")
            if " \n" in chunk or "\t\n" in chunk or chunk[-1:] in " \t":
                lines = [line.strip(" \t") and line for line in lines]
            count += len(lines)
            if len(lines[-1]) > MAX_LINE:
                raise InputError(
                    f"{self.name}:{count}: the line is longer than {MAX_LINE:,} characters. "
                    "Put each document on a line of its own."
                )
            yield lines

    def numbered(self) -> Iterator[tuple[int, str]]:
        """The lines that are not blank."""
        return ((number, line) for number, line in enumerate(self.lines, 1) if line.strip())

    def blocks(self, key: Callable[[str], object] = bool) -> Iterator[tuple[int, str]]:
        return self.runs(self.lines, key, 1)

    def runs(
        self, lines: Iterable[str], key: Callable[[str], object], number: int
    ) -> Iterator[tuple[int, str]]:
        """Runs of lines with the same true `key`, each with the number of its first line."""
        for filled, run in groupby(lines, key):
            while block := list(islice(run, _MAX_BLOCK)):
                if filled and len(block) == _MAX_BLOCK:
                    raise InputError(
                        f"{self.name}:{number}: a sequence runs past {MAX_TOKENS:,} tokens. "
                        "Put a blank line after each sentence."
                    )
                if filled:
                    yield number, "\n".join(block)
                number += len(block)
