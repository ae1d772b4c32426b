"""Tagging a folder's shards on a Ray cluster."""

import logging
import pickle
import socket
from collections.abc import Generator, Iterator
from typing import Any

import numpy as np

from ..errors import InputError
from .shards import Shard, tag_shard
from .worker import Delivery, Order


def import_ray() -> Any:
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


def tag_on_ray(
    order: Order, shards: list[Shard], address: str, workers: int | None
) -> Generator[Delivery, None, None]:
    ray = import_ray()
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
