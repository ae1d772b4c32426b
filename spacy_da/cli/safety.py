"""What keeps a command from leaving a mess behind when it is stopped or runs out of memory."""

import errno
import os
import signal
import sys
import threading
from typing import Any


def exit_on_signals() -> None:
    """Make SIGTERM and SIGHUP unwind the stack as Ctrl-C does, so drafts and workers go too."""

    def leave(number: int, frame: Any) -> None:
        signal.signal(number, signal.SIG_DFL)  # a second one ends the process at once
        sys.exit(128 + number)

    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)  # Windows has no SIGHUP, and nohup ignores it
        if number and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, leave)


def abandon_threads(stop: SystemExit) -> None:
    """After a signal has unwound the stack, end without waiting for fits in other threads."""
    if isinstance(stop.code, int) and stop.code > 128 and threading.active_count() > 1:
        os._exit(stop.code)


def is_out_of_memory(error: Exception) -> bool:
    if isinstance(error, RuntimeError):  # PyTorch's, on a CPU and on a GPU
        return "can't allocate memory" in str(error) or "out of memory" in str(error)
    return isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM
