"""Spreading `tag` over one process, one machine's cores, or a Ray cluster."""

import logging
import pickle
import socket
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from ..data.records import Record
from ..errors import InputError
from ..overwriting import check_output
from .annotate import batches
from .processes import map_in_processes
from .shards import Delivery, Shard, find_shards, is_folder, tag_shard, worker_for
from .worker import Order, setting_aside, stdin_is_idle

_MAX_PROCESSES = 1024


def tag_files(
    order: Order, source: str, output: str, processes: int | None = None, ray: str | None = None
) -> None:
    if processes is not None and not 1 <= processes <= _MAX_PROCESSES:
        raise InputError(f"--processes must be from 1 to {_MAX_PROCESSES}, not {processes}.")
    if ray is not None:
        _import_ray()
    if order.skip_bad and output != "-":
        check_output(f"{Path(output)}.bad.jsonl", [source])
    by_shard = ray is not None or is_folder(output)
    shards = find_shards(source, output, order.output_format) if by_shard else []
    if (folder := Path(order.model).expanduser()).is_dir():
        order = replace(order, model=str(folder.resolve()))
    with ExitStack() as stack:
        stack.callback(worker_for.cache_clear)
        worker = worker_for(order)
        on_bad = stack.enter_context(setting_aside(output)) if order.skip_bad else _stop
        if ray is not None:
            done = _on_ray(order, shards, ray, processes)
        elif by_shard:
            done = _mapped(partial(_whole_shard, order), shards, min(processes or 1, len(shards)))
        else:
            is_awaited = stdin_is_idle if source == "-" else bool
            work = batches(worker.read(source, on_bad), is_awaited)
            done = _mapped(partial(_tag_batch, order), work, processes or 1, is_awaited)
        deliveries = stack.enter_context(closing(done))
        records = chain.from_iterable(delivery.unpack(on_bad) for delivery in deliveries)
        if is_folder(output):
            deque(records, 0)  # the workers have written them
        else:
            worker.write(records, output)


def _stop(error: InputError, text: str) -> None:
    raise error


def _tag_batch(order: Order, records: list[Record]) -> Delivery:
    return Delivery(worker_for(order).tag(records))


def _whole_shard(order: Order, shard: Shard) -> Delivery:
    (delivery,) = tag_shard(order, shard)
    return delivery


def _mapped(
    function: Callable[[Any], Delivery],
    items: Iterable[Any],
    processes: int,
    is_awaited: Callable[[], bool] = bool,
) -> Generator[Delivery, None, None]:
    if processes == 1:
        return (function(item) for item in items)
    return map_in_processes(function, items, processes, is_awaited)


def _import_ray() -> Any:
    try:
        import ray.data
    except ImportError:
        raise InputError('--ray needs an extra: pip install "spacy-da[ray]".') from None
    return ray


class _RayWorker:
    """Ray Data keeps a class alive in an actor, and gives a lost actor's shards to another."""

    def __init__(self, order: Order, shards: list[Shard]) -> None:
        self.order, self.shards = order, shards

    def __call__(self, rows: dict[str, Any]) -> Iterator[dict[str, Any]]:
        for number in rows["id"]:
            for delivery in tag_shard(self.order, self.shards[number]):
                yield {"delivery": np.array([pickle.dumps(delivery)], object)}


def _on_ray(
    order: Order, shards: list[Shard], address: str, workers: int | None
) -> Generator[Delivery, None, None]:
    ray = _import_ray()
    # Ray itself would start a cluster for "local", and wait for minutes at a wrong address.
    if address != "auto":
        _check_address(address)
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except ConnectionError as error:
        raise InputError(f"Cannot join a Ray cluster at {address}: {error}") from None
    try:
        logging.getLogger("ray.data").setLevel(logging.ERROR)
        context = ray.data.DataContext.get_current()
        context.execution_options.preserve_order = True
        context.enable_progress_bars = context.print_on_execution_start = False
        size = min(len(shards), workers or max(1, int(ray.cluster_resources().get("CPU", 1))))
        numbers = ray.data.from_items(
            [{"id": n} for n in range(len(shards))], override_num_blocks=len(shards)
        )
        done = numbers.map_batches(
            _RayWorker,
            fn_constructor_args=(order, shards),
            batch_size=1,
            num_cpus=1,
            compute=ray.data.ActorPoolStrategy(min_size=1, max_size=size),
        )
        for row in done.iter_rows():
            yield pickle.loads(row["delivery"])
    except ray.exceptions.RayError as error:
        cause = str(error).strip().splitlines()[-1]
        raise InputError(f"Ray gave up: {cause} Check that every node has spacy-da.") from None
    finally:
        ray.shutdown()
    for _, destination in shards:
        if destination is not None and not destination.exists():
            raise InputError(
                f"A worker wrote {destination}, but it is not here. Give --output a folder that "
                "all nodes share."
            )


def _check_address(address: str) -> None:
    host, _, port = address.rpartition(":")
    if not host or "/" in host or not port.isdecimal():
        raise InputError(f"--ray takes auto, or the head node's HOST:PORT, not {address!r}.")
    try:
        socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
    except (OSError, OverflowError) as error:
        raise InputError(f"No Ray cluster answers at {address} ({error}). Start one.") from None
