"""Independent fits, run side by side. The kernels release the GIL, so threads are enough."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

from joblib import cpu_count

T = TypeVar("T")

_MAX_WORKERS = 6  # each holds a model and its gradients, so this bounds the memory


def side_by_side(calls: Iterable[Callable[[], T]]) -> list[T]:
    """The calls' results, in their order. They do not depend on the number of cores."""
    pool = ThreadPoolExecutor(min(cpu_count(), _MAX_WORKERS))
    try:
        futures = [pool.submit(copy_context().run, call) for call in calls]
        return [future.result() for future in futures]
    finally:
        pool.shutdown(cancel_futures=True)
