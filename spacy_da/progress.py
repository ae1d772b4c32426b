"""How long jobs tell a display how far they are, and how they are stopped on the way."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

display: ContextVar[Any] = ContextVar("display", default=None)  # a rich Progress, if one is shown
_conditions: ContextVar[tuple[Callable[[], bool], ...]] = ContextVar("conditions", default=())


class Stopped(BaseException):
    """The result is no longer wanted. Like KeyboardInterrupt, it is not an error of the work."""


@contextmanager
def stopping_if(condition: Callable[[], bool]) -> Iterator[None]:
    """Once the condition holds, any stage within raises `Stopped` when it starts or reports."""
    token = _conditions.set((*_conditions.get(), condition))
    try:
        yield
    finally:
        _conditions.reset(token)


def until(deadline: float) -> Any:
    return stopping_if(lambda: time.monotonic() > deadline)


@contextmanager
def stage(description: str) -> Iterator[Callable[[float], None]]:
    """Yields a function to call with the share that is done."""
    bars, conditions = display.get(), _conditions.get()

    def check() -> None:
        if any(condition() for condition in conditions):
            raise Stopped

    def report(share: float) -> None:
        check()
        if bars is not None:
            bars.update(bar, total=1, completed=share)

    check()
    bar = None if bars is None else bars.add_task(description, total=None)
    try:
        yield report
    finally:
        if bars is not None:
            bars.remove_task(bar)
