"""An ordered map over worker processes.

The standard pools share one pipe, and hang if a worker is killed while it writes there. Here
each worker has a pipe of its own, whose end also tells it that its parent is gone.
"""

import multiprocessing
import signal
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import suppress
from multiprocessing.connection import wait
from typing import Any

from ..errors import InputError

_AHEAD = 4  # results per worker that may wait for an earlier one


def map_in_processes(
    function: Callable[[Any], Any], items: Iterable[Any], size: int, is_awaited: Callable[[], bool]
) -> Generator[Any, None, None]:
    """An InputError, from the function or from the items, is raised in its turn."""
    context = multiprocessing.get_context("spawn")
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
            if isinstance(result, InputError):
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
            worker.terminate()
        for worker in workers:
            worker.join()


def _then_fault(items: Iterable[Any]) -> Iterator[Any]:
    try:
        yield from items
    except InputError as error:
        yield error


def _serve(function: Callable[[Any], Any], pipe: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    with suppress(EOFError, ConnectionError):
        while True:
            item = pipe.recv()
            try:
                result = function(item)
            except InputError as error:
                result = error
            pipe.send(result)
