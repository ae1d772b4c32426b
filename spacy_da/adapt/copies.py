"""Carrying labels to another copy of a text, however the two cut words and sentences.

Places count *letters*: the characters that are not whitespace, on which raw text and tokens agree.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from ..data.records import Mention, Record
from ..tasks import Task

_KEY = 16  # letters; a text of fewer than two keys may stand within another by chance


class Copy(NamedTuple):
    """The `size` letters of a text from `start` are those of the held record from `held_start`."""

    record: int
    start: int
    held_start: int
    size: int


def letters_of(record: Record) -> str:
    return "".join(record.text.split())


def _offsets(record: Record) -> list[int]:
    """Where each letter is in the text."""
    return [at for at, character in enumerate(record.text) if not character.isspace()]


class LabelledTexts:
    """Labelled records, as a labeller of whatever text they hold."""

    def __init__(self, task: Task, records: Sequence[Record]) -> None:
        self.task, self.records = task, records
        self._letters = list(map(letters_of, records))
        self._starts = list(accumulate(map(len, self._letters), initial=0))
        self._numbers = defaultdict[str, list[int]](list)
        for number, letters in enumerate(self._letters):
            self._numbers[letters].append(number)

    def label(self, records: Sequence[Record]) -> list[Record]:
        return [self._labelled(record) for record in records]

    def holds(self, record: Record) -> bool:
        return sum(copy.size for copy in self.copies(record)) >= len(letters_of(record))

    def copies(self, record: Record) -> list[Copy]:
        """The same text, or else a stretch of the records, or else the records within the text."""
        letters = letters_of(record)
        if same := self._numbers.get(letters):
            return [Copy(number, 0, 0, len(letters)) for number in same]
        if self.task.labels_whole_texts or len(letters) < 2 * _KEY:
            return []
        return list(self._around(letters)) or list(self._within(letters))

    @cached_property
    def _stream(self) -> str:
        return "".join(self._letters)

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        """The stream is cut into keys, so a long enough stretch of it holds one whole."""
        places = defaultdict[str, list[int]](list)
        for at in range(0, len(self._stream), _KEY):
            places[self._stream[at : at + _KEY]].append(at)
        return places

    @cached_property
    def _openings(self) -> dict[str, list[int]]:
        numbers = defaultdict[str, list[int]](list)
        for letters, same in self._numbers.items():
            if len(letters) >= 2 * _KEY:
                numbers[letters[: 2 * _KEY]].append(same[0])
        return numbers

    def _around(self, letters: str) -> Iterator[Copy]:
        keys = ((skip, letters[skip : skip + _KEY]) for skip in range(_KEY))
        places = (at - skip for skip, key in keys for at in self._places.get(key, ()) if at >= skip)
        first = next((at for at in places if self._stream.startswith(letters, at)), None)
        if first is None:
            return
        starts, end = self._starts, first + len(letters)
        for number in range(bisect_right(starts, first) - 1, bisect_left(starts, end)):
            start, stop = max(first, starts[number]), min(end, starts[number + 1])
            yield Copy(number, start - first, start - starts[number], stop - start)

    def _within(self, letters: str) -> Iterator[Copy]:
        at = 0
        while at < len(letters):
            numbers = self._openings.get(letters[at : at + 2 * _KEY], ())
            held = [n for n in numbers if letters.startswith(self._letters[n], at)]
            if held:
                yield (copy := Copy(held[0], at, 0, len(self._letters[held[0]])))
            at += copy.size if held else 1

    def _labelled(self, record: Record) -> Record:
        """Labels are unknown wherever no copy gives them."""
        copies, task = self.copies(record), self.task
        if not task.classifies_spans:  # each copy of a text may hold other mentions to classify
            copies = list({copy.start: copy for copy in copies}.values())
            for held in (self.records[copy.record] for copy in copies):
                if held.text == record.text and held.words == record.words:
                    return replace(held)
        offsets = _offsets(record) if copies else []
        items, unknown, covered = list[Mention](), list[Mention](), list[Mention]()
        for number, start, held_start, size in filter(lambda copy: copy.size, copies):
            held = self.records[number]
            theirs, ours = _offsets(held)[held_start : held_start + size], offsets[start:]
            items += _moved(task.items(held), theirs, ours)
            unknown += _moved(held.unknown, theirs, ours)
            covered.append(Mention(ours[0], ours[size - 1] + 1))
        labelled = task.answered(task.unlabelled(record), items)
        if task.has_sets:
            asked = self.records[copies[-1].record].only_types if copies else frozenset()
            labelled = replace(labelled, only_types=asked)
        if task.has_outside:
            labelled = replace(labelled, unknown=sorted(unknown + record.outside(covered)))
        return labelled


def _moved(mentions: Sequence[Mention], old: list[int], new: list[int]) -> Iterator[Mention]:
    """The part of each mention that is on the letters at the old offsets, at the new offsets."""
    for start, end, label in mentions:
        first, stop = bisect_left(old, start), bisect_left(old, end)
        if first < stop:
            yield Mention(new[first], new[stop - 1] + 1, label)
