"""What keeps a command from losing the user's data or leaving a mess behind."""

import errno
import signal
import sys
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any

from ..overwriting import check_output

# The parameters through which commands are given the paths that they read and write.
_READ = "source", "target", "unlabeled", "test", "lexicon", "exclude", "data", "input", "config"
_WRITTEN = "out", "output", "report", "errors"


def protects_inputs(command: Callable[..., None]) -> Callable[..., None]:
    """The command, but refusing to write over or into any of its inputs."""

    @wraps(command)
    def checked(**arguments: Any) -> None:
        inputs = list(_paths(arguments, _READ))
        halves = [path.partition("=")[2] for path in inputs]  # as in --source NAME=PATH
        for output in _paths(arguments, _WRITTEN):
            check_output(output, inputs + halves)
        command(**arguments)

    return checked


def _paths(arguments: dict[str, Any], parameters: tuple[str, ...]) -> Iterator[str]:
    for value in filter(None, map(arguments.get, parameters)):
        yield from map(str, value if isinstance(value, list | tuple) else [value])


def exit_on_signals() -> None:
    """Make SIGTERM and SIGHUP unwind the stack as Ctrl-C does, so drafts and workers go too."""

    def leave(number: int, frame: Any) -> None:
        signal.signal(number, signal.SIG_DFL)  # a second one ends the process at once
        sys.exit(128 + number)

    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)  # Windows has no SIGHUP, and nohup ignores it
        if number and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, leave)


def is_out_of_memory(error: Exception) -> bool:
    if isinstance(error, RuntimeError):  # PyTorch's, on a CPU and on a GPU
        return "can't allocate memory" in str(error) or "out of memory" in str(error)
    return isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM
