"""Entity tags to spans over token indices, and back."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, TypeVar

from ..errors import InputError

UNTYPED = "ENTITY"  # the label where tags are a bare B, I and O

SpanT = TypeVar("SpanT", bound=Sequence[Any])

_TAG = re.compile(r"([BIESLUM])(?:[-_](\S.*))?", re.IGNORECASE)


def is_tag(tag: str) -> bool:
    return tag in ("O", "o") or _TAG.fullmatch(tag) is not None


def without_prefix(label: str) -> str:
    """The type of B-TYPE or I-TYPE. Any other label is a type already."""
    return re.sub(r"^[BI]-(?=.)", "", label)


@lru_cache(maxsize=8192)
def _split(tag: str) -> tuple[str, str]:
    match = _TAG.fullmatch(tag)
    if match is None:
        raise InputError(f"{tag!r} is not an entity tag. Write O, B-TYPE or I-TYPE.")
    return match[1].upper(), match[2] or UNTYPED


def spans_from_tags(tags: Iterable[str | None]) -> list[tuple[int, int, str]]:
    """Decode IOB1, IOB2, IOE, IOBES, BILOU, BMES or IO, as conlleval and seqeval do.

    An inside tag with nothing to continue opens an entity. None is read as O.
    """
    spans: list[tuple[int, int, str]] = []
    open_label = None
    for index, tag in enumerate(tags):
        if tag == "O" or tag is None or tag == "o":
            open_label = None
            continue
        prefix, label = _split(tag)
        start = spans.pop()[0] if label == open_label and prefix in "IMEL" else index
        spans.append((start, index + 1, label))
        open_label = label if prefix in "BIM" else None
    return spans


def tags_from_spans(n: int, spans: Iterable[tuple[int, int, str]]) -> list[str]:
    """IOB2 tags for `n` tokens. The spans must not overlap."""
    tags = ["O"] * n
    for start, end, label in spans:
        tags[start:end] = [f"B-{label}"] + [f"I-{label}"] * (end - start - 1)
    return tags


def longest(spans: Iterable[SpanT], reverse: bool = False) -> list[SpanT]:
    """Spans that do not overlap, in order. The longer of two wins, then the earlier.

    In `reverse`, the shorter wins, then the later.
    """
    taken: set[int] = set()
    kept = []
    for span in sorted(spans, key=lambda span: (span[0] - span[1], span[0]), reverse=reverse):
        positions = range(span[0], span[1])
        if taken.isdisjoint(positions):
            taken.update(positions)
            kept.append(span)
    return sorted(kept, key=lambda span: span[0])
