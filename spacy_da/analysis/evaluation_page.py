"""The page that `evaluate --report` writes."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

from ..data.bio import longest
from ..data.records import Mention
from .mistakes import KINDS, Mistake
from .pages import write_page

_EXAMPLES = 12  # of each kind of error
_CONTEXT = 90  # characters on each side of one
_LONGEST = 600  # characters shown of one piece of text, such as a whole document's
_GOLDEN_ANGLE = 137.5  # degrees: hues that follow one another lie far apart


def write_evaluation_page(
    path: str | os.PathLike[str], result: dict[str, Any], mistakes: Sequence[Mistake]
) -> None:
    labels = enumerate(result["per_label"])
    hues = {label: round(190 + _GOLDEN_ANGLE * number) % 360 for number, label in labels}
    examples = {}
    for kind in KINDS:
        some = [mistake for mistake in mistakes if mistake.kind == kind]
        spread = some[:: max(len(some) // _EXAMPLES, 1)][:_EXAMPLES]
        examples[kind] = [_example(mistake, result["task"] == "ner") for mistake in spread]
    write_page(path, "evaluation.html", result=result, hues=hues, examples=examples)


def _example(mistake: Mistake, marks_neighbours: bool) -> dict[str, Any]:
    found = mistake.match
    sides = {}
    for name, item, others in (
        ("gold", mistake.gold, found.gold),
        ("model", mistake.predicted, found.predicted),
    ):
        marked = others if marks_neighbours else {item} if item else set()
        sides[name] = list(_pieces(mistake, marked, item))
    probability = mistake.predicted and found.probabilities.get(mistake.predicted)
    return {"sides": sides, "origin": found.record.origin, "probability": probability}


def _pieces(
    mistake: Mistake, items: set[Mention], main: Mention | None
) -> Iterator[tuple[str, str | None, bool]]:
    """The context as stretches of text, each with its label and whether it is the error."""
    text, (position, stop) = mistake.match.record.text, mistake.window(_CONTEXT)
    yield "… " if position else "", None, False
    for item in longest(item for item in items if item.start < stop and item.end > position):
        covered = text[item.start : item.end]
        yield text[position : item.start], None, False
        yield covered[:_LONGEST] + " …" * (len(covered) > _LONGEST), item.label, item == main
        position = item.end
    yield text[position:stop][:_LONGEST], None, False
    yield " …" if max(position, stop) < len(text) else "", None, False
