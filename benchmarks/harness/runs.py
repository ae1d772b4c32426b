"""Seeds, and the log of finished runs, from which an interrupted benchmark resumes."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

# These options choose among runs, and change no run's result.
_SELECTING = {"corpora", "targets", "seeds", "log", "parts", "labels"}


def logged(options: Namespace, key: str, work: Callable[[], Any]) -> Any:
    """The result of `work`, or that which `--log` holds for the same key and options.

    The log is JSONL and is only appended to, so several processes can share it.
    """
    if options.log is None:
        return work()
    settings = {name: str(value) for name, value in vars(options).items() if name not in _SELECTING}
    lines = options.log.read_text("utf-8").splitlines() if options.log.exists() else []
    for entry in map(json.loads, lines):
        if (entry["run"], entry["options"]) == (key, settings):
            return entry["result"]
    result = work()
    with options.log.open("a", encoding="utf-8") as file:
        file.write(json.dumps({"run": key, "options": settings, "result": result}) + "\n")
    return result


def mean_over_seeds(options: Namespace, key: str, work: Callable[[int], Sequence]) -> list[float]:
    runs = [logged(options, f"{key} {seed}", partial(work, seed)) for seed in range(options.seeds)]
    return np.mean(runs, axis=0).tolist()


def add_parts(parser: ArgumentParser, parts: dict[str, Callable], default: Sequence = ()) -> None:
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(default or parts))


def run_parts(options: Namespace, parts: dict[str, Callable[[Namespace], None]]) -> None:
    for name in options.parts:
        parts[name](options)
