"""Independent fits, run side by side. The kernels release the GIL, so threads are enough."""

import threading
from collections import deque
from collections.abc import Callable, Iterable
from contextvars import copy_context
from functools import cache
from typing import TypeVar

from joblib import cpu_count

from ..progress import Stopped, stopping_if

T = TypeVar("T")

_MAX_WORKERS = 6  # each holds a model and its gradients, so this bounds the memory


class _Places:
    """How many more threads may start work, over all calls of `side_by_side`, nested or not."""

    def __init__(self, free: int) -> None:
        self._free, self._lock = free, threading.Lock()

    def take(self) -> bool:
        with self._lock:
            taken = self._free > 0
            self._free -= taken
            return taken

    def add(self, number: int) -> None:
        with self._lock:
            self._free += number


@cache
def _places() -> _Places:
    return _Places(min(cpu_count(), _MAX_WORKERS) - 1)


def side_by_side(calls: Iterable[Callable[[], T]]) -> list[T]:
    """The calls' results, in their order. They do not depend on the number of cores.

    The caller works too, and starts a helper whenever a place is free. So nobody waits for one.
    """
    waiting, places = deque(enumerate(calls)), _places()
    results: dict[int, T] = {}
    errors: list[BaseException] = []
    with stopping_if(lambda: bool(errors)):  # one error, or Ctrl-C, ends all the calls
        context = copy_context()
    lock, helpers = threading.Lock(), deque[threading.Thread]()

    def work() -> None:
        while True:
            with lock:
                if errors or not waiting:
                    return
                number, call = waiting.popleft()
                if waiting and places.take():
                    helpers.append(threading.Thread(target=help_out))
                    helpers[-1].start()
            try:
                results[number] = context.copy().run(call)
            except BaseException as error:
                errors.append(error)

    def help_out() -> None:
        work()
        places.add(1)

    work()
    places.add(1)  # lent to the helpers' own calls, while this thread only waits
    try:
        # A helper may be far from its next report, so a signal does not wait for it.
        while helpers and not any(isinstance(e, KeyboardInterrupt | SystemExit) for e in errors):
            helpers.popleft().join()
    except BaseException as error:
        errors.append(error)
        raise
    finally:
        places.add(-1)
    if errors:
        raise next((error for error in errors if not isinstance(error, Stopped)), errors[0])
    return [results[number] for number in sorted(results)]
