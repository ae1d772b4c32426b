"""What a caller can say about an input, and the limits on every input."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..errors import InputError

TASKS = ("pos", "ner", "entity-type", "textcat")
SPAN_TASKS = ("ner", "entity-type")

UNKNOWN = "???"  # a lone ? or - is a real tag in some tag sets

MAX_LINE = 10_000_000  # characters
MAX_TOKENS = 100_000  # in one sequence


@dataclass(frozen=True)
class ReadOptions:
    format: str | None = None  # None: from the extension and the content
    column: str | None = None  # the labels' column or field: a name, or a number from 1
    label_map: Mapping[str, str] = field(default_factory=dict)
    unknown: str | None = None  # the marker of an unknown label; None: UNKNOWN
    encoding: str = "utf-8"
    on_bad: Callable[[InputError, str], None] | None = None  # takes a bad record's error and text

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> "ReadOptions":
        """From the keyword arguments that a public function has left over."""
        if unknown := sorted(arguments.keys() - cls.__dataclass_fields__.keys()):
            raise InputError(f"There is no argument {unknown[0]!r}. Check its spelling.")
        return cls(**arguments)


def check_choice(what: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise InputError(f"There is no {what} {value!r}. Choose from: {', '.join(choices)}.")
