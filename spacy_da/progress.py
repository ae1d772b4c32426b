"""How long jobs tell a display how far they are."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

display: ContextVar[Any] = ContextVar("display", default=None)  # a rich Progress, if one is shown


@contextmanager
def stage(description: str) -> Iterator[Callable[[float], None]]:
    """Yields a function to call with the share that is done."""
    bars = display.get()
    if bars is None:
        yield lambda _: None
        return
    bar = bars.add_task(description, total=None)
    try:
        yield lambda share: bars.update(bar, total=1, completed=share)
    finally:
        bars.remove_task(bar)
