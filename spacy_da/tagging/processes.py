"""An ordered map over worker processes.

The workers of loky's pool and of the standard library's share one pipe for their results. If one
is killed while it writes there, as the system does when memory runs out, the pool waits for ever.
Here each worker has a pipe of its own.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import suppress
from multiprocessing.connection import wait
from typing import Any

from ..errors import InputError

_AHEAD = 4  # results per worker that may wait for an earlier one


def map_in_processes(
    function: Callable[[Any], Any],
    items: Iterable[Any],
    size: int,
    is_awaited: Callable[[], bool] = lambda: False,
    can_fork: bool = False,
) -> Generator[Any, None, None]:
    """An InputError, from the function or from the items, is raised in its turn.

    A forked worker starts with the model loaded. Forking is only safe on Linux, and only if no
    library has started threads or a GPU, which the caller says with `can_fork`.
    """
    method = "fork" if can_fork and sys.platform == "linux" else "spawn"
    context: Any = multiprocessing.get_context(method)
    workers = []
    idle: list[Any] = []
    busy: dict[Any, int] = {}
    done: dict[int, Any] = {}
    turn = 0

    def collect() -> None:
        ready: list[Any] = wait(list(busy))
        for pipe in ready:
            done[busy.pop(pipe)] = pipe.recv()
            idle.append(pipe)

    def in_turn() -> Iterator[Any]:
        nonlocal turn
        while turn in done:
            result, turn = done.pop(turn), turn + 1
            if isinstance(result, InputError | MemoryError):
                raise result
            yield result

    try:
        for _ in range(size):
            ours, theirs = context.Pipe()
            with theirs:
                worker = context.Process(target=_serve, args=(function, theirs), daemon=True)
                worker.start()
            workers.append(worker)
            idle.append(ours)
        for number, item in enumerate(_then_fault(items)):
            if isinstance(item, InputError):
                done[number] = item
                break
            while not idle or (len(done) > _AHEAD * size and turn not in done):
                collect()
            idle[-1].send(item)
            busy[idle.pop()] = number
            while busy and is_awaited():
                collect()
            yield from in_turn()
        while busy:
            collect()
            yield from in_turn()
        yield from in_turn()
    except (EOFError, OSError):
        raise InputError(
            "A tagging process ended early, perhaps for lack of memory. Try fewer --processes."
        ) from None
    finally:
        for worker in workers:
            worker.kill()
        for worker in workers:
            worker.join()


def _then_fault(items: Iterable[Any]) -> Iterator[Any]:
    try:
        yield from items
    except InputError as error:
        yield error


def _serve(function: Callable[[Any], Any], pipe: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        while True:
            item = pipe.recv()
            try:
                result = function(item)
            except InputError as error:
                result = error
            except MemoryError:
                result = MemoryError()
            pipe.send(result)


def _exit_with_parent() -> None:
    """A parent that is killed outright cannot stop its workers."""
    multiprocessing.parent_process().join()  # type: ignore[union-attr]
    os._exit(1)
