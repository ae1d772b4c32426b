"""Keeping an output from replacing an input or the user's work, or being read as an input."""

import os
import shutil
import stat
import sys
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from typing import IO, Any

from .errors import InputError


def check_output(output: str | os.PathLike[str], inputs: Iterable[Any]) -> None:
    """Files are compared by identity, so links and the shell's < and > are seen through.

    "-" is standard input or output. Inputs that are not paths are ignored.
    """
    is_stream = os.fspath(output) == "-"
    written = _identity(sys.stdout if is_stream else output)
    name = "Standard output" if is_stream else f"The output {output}"
    for given in inputs:
        if not isinstance(given, str | os.PathLike) or not os.fspath(given):
            continue
        if written and written == _identity(sys.stdin if given == "-" else given):
            raise InputError(f"{name} is the same file as the input {given}. Name another file.")
        folder = os.path.expanduser(given)
        if not os.path.isdir(folder):
            continue
        if is_stream:
            is_inside = written and written in map(_identity, Path(folder).rglob("*"))
        else:
            is_inside = Path(output).expanduser().resolve().is_relative_to(Path(folder).resolve())
        if is_inside:
            raise InputError(
                f"{name} lies in the input folder {given}, and would be read as part of it. "
                "Write it outside that folder."
            )


def keep_copy(output: str) -> Path | None:
    """Copy a file that is about to be replaced to NAME.1.bak, or the next free number."""
    path = Path(output).expanduser()
    if not path.is_file() or not path.stat().st_size:
        return None
    names = (path.with_name(f"{path.name}.{number}.bak") for number in count(1))
    return Path(shutil.copy2(path, next(name for name in names if not name.exists())))


def _identity(file: str | os.PathLike[str] | IO[str]) -> tuple[int, int] | None:
    """None for anything but an existing, regular file."""
    try:
        if isinstance(file, str | os.PathLike):
            status = os.stat(os.path.expanduser(file))
        else:
            status = os.fstat(file.fileno())
    except (OSError, ValueError, AttributeError):
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None
