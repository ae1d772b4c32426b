"""Errors and changes as marked-up stretches of the text, for the pages."""

from collections.abc import Iterator, Sequence
from typing import Any

from ..data.bio import longest
from ..data.records import Mention
from ..tasks import Task
from .mistakes import Mistake

_EXCERPTS = 12  # in one list
_CONTEXT = 90  # characters on each side
_LONGEST = 600  # characters shown of one piece of text, such as a whole document's


def excerpts(task: Task, mistakes: Sequence[Mistake]) -> list[dict[str, Any]]:
    """A few, spread over the list. Each has the gold side and the predicted one."""
    spread = mistakes[:: max(len(mistakes) // _EXCERPTS, 1)][:_EXCERPTS]
    return [_excerpt(mistake, task.layer.is_exhaustive) for mistake in spread]


def _excerpt(mistake: Mistake, marks_neighbours: bool) -> dict[str, Any]:
    found = mistake.match
    marks_all = marks_neighbours or found.are_sets
    sides = [
        list(_pieces(mistake, others if marks_all else {item} if item else set(), item))
        for item, others in [(mistake.gold, found.gold), (mistake.predicted, found.predicted)]
    ]
    probability = mistake.predicted and found.probabilities.get(mistake.predicted)
    return {"sides": sides, "origin": found.record.origin, "probability": probability}


def _pieces(
    mistake: Mistake, items: set[Mention], main: Mention | None
) -> Iterator[tuple[str, str | None, bool]]:
    """The context as stretches of text, each with its label and whether it is the error."""
    text, (position, stop) = mistake.match.record.text, mistake.window(_CONTEXT)
    yield "… " if position else "", None, False
    near = (item for item in items if item.start < stop and item.end > position)
    if main:  # a longer span around it would hide it
        near = (i for i in near if i == main or i.end <= main.start or i.start >= main.end)
    for item in longest(i for i in near if i == main or not mistake.match.are_sets):
        covered = text[item.start : item.end]
        yield text[position : item.start], None, False
        yield covered[:_LONGEST] + " …" * (len(covered) > _LONGEST), item.label, item == main
        position = item.end
    yield text[position:stop][:_LONGEST], None, False
    yield " …" if max(position, stop) < len(text) else "", None, False
    if mistake.match.are_sets:  # the text's other classes follow it
        for item in sorted(items - {main}):
            yield from [(" ", None, False), ("", item.label, False)]
