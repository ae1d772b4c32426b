"""Comparing predicted records with gold ones, item by item."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy import ndarray
from spacy.language import Language

from ..data.records import Mention, Record
from ..pipeline.component import Component
from ..tasks import Task
from ..tasks.task import score

_THRESHOLDS = 0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99


@dataclass(frozen=True)
class Match:
    """One record's items."""

    record: Record
    gold: set[Mention]
    predicted: set[Mention]
    unscored: set[Mention] = field(default_factory=set)  # predictions of types that do not count
    probabilities: dict[Mention, float] = field(default_factory=dict)  # of the predictions
    are_sets: bool = False  # whether the items are any number of the text's classes


def match(task: Task, gold: Record, predicted: Record) -> Match:
    """Predictions that touch text whose gold label is unknown do not count."""
    wanted, found = set(task.items(gold)), set(task.items(predicted))
    if gold.only_types is not None:
        found = {item for item in found if item.label in gold.only_types}
    if unknown := sorted(task.unknown(gold)):
        starts = [start for start, *_ in unknown]
        reach = np.maximum.accumulate([0, *(end for _, end, *_ in unknown)])
        found = {m for m in found if m in wanted or reach[bisect_left(starts, m.end)] <= m.start}
    return Match(gold, wanted, found, set(), _item_probabilities(task, predicted), task.has_sets)


def _item_probabilities(task: Task, record: Record) -> dict[Mention, float]:
    if not (given := record.probabilities.get(task.layer)):
        return {}
    marks = record.marks(task.layer)
    shares = [given[mark.label] for mark in marks] if isinstance(given, dict) else given
    pairs = zip(marks, shares, strict=True)
    return {mark: share for mark, share in pairs if mark.label and share is not None}


def match_all(
    nlp: Language, task: Task, gold: Sequence[Record], predicted: Iterable[Record]
) -> list[Match]:
    """The one scoring rule, which `evaluate`, `train --test` and `compare` share.

    An entity type is scored if the gold data marks it, or if a spacy-da component that ran was
    trained on it. So a general pipeline's dates are no errors in data that never marks dates.
    """
    matches = [match(task, *pair) for pair in zip(gold, predicted, strict=True)]
    if not task.layer.is_exhaustive:
        return matches
    scored = {item.label for found in matches for item in found.gold}
    ours = [
        pipe for _, pipe in nlp.pipeline if isinstance(pipe, Component) and pipe.task == task.name
    ]
    scored.update(*(pipe.labels for pipe in ours if pipe.domain != "base"))
    for found in matches:
        found.unscored.update(item for item in found.predicted if item.label not in scored)
        found.predicted.difference_update(found.unscored)
    return matches


def count_matches(matches: Iterable[Match], worth: Mapping[str, float] | None = None) -> ndarray:
    """(records, 3): correct, predicted and gold items, each with its label's `worth`."""

    def total(items: set[Mention]) -> float:
        return sum(worth.get(str(item.label), 1) for item in items) if worth else len(items)

    rows = [(total(m.gold & m.predicted), total(m.predicted), total(m.gold)) for m in matches]
    return np.array(rows, float).reshape(-1, 3)


def _figures(correct: float, predicted: float, gold: float) -> dict[str, Any]:
    return {
        "precision": correct / max(predicted, 1),
        "recall": correct / max(gold, 1),
        "f1": float(score(np.array([correct, predicted, gold]))),
        "support": int(gold),
    }


def summarise(matches: Sequence[Match]) -> dict[str, Any]:
    correct = Counter(item.label for m in matches for item in m.gold & m.predicted)
    found = Counter(item.label for m in matches for item in m.predicted)
    wanted = Counter(item.label for m in matches for item in m.gold)
    overall = _figures(correct.total(), found.total(), wanted.total())
    labels = sorted(wanted | found, key=lambda label: (-wanted[label], label))
    per_label = {label: _figures(correct[label], found[label], wanted[label]) for label in labels}
    return {"score": overall.pop("f1"), **overall, "per_label": per_label}


def by_threshold(matches: Sequence[Match]) -> list[dict[str, Any]]:
    """The scores if less probable predictions were dropped. One with no probability stays."""
    predictions = [(m.probabilities.get(i, 1), i in m.gold) for m in matches for i in m.predicted]
    shares, are_right = np.array(predictions, float).reshape(-1, 2).T
    n_gold, rows = sum(len(m.gold) for m in matches), []
    for threshold in _THRESHOLDS:
        kept = are_right[shares >= threshold]
        figures = _figures(float(kept.sum()), len(kept), n_gold)
        rows.append({"threshold": threshold, "predicted": len(kept), **figures})
    return rows


def unseen_recall(
    matches: Sequence[Match], knows: Callable[[Sequence[str]], ndarray], cut: Callable[[str], Any]
) -> dict[str, Any]:
    """Among the gold items that hold a word which no labelled training example had."""
    items = [(m.record.text[i.start : i.end], i in m.predicted) for m in matches for i in m.gold]
    pieces = {text: cut(text) for text in {text for text, _ in items}}
    words = list({word for some in pieces.values() for word in some})
    new = {word for word, known in zip(words, knows(words), strict=True) if not known}
    hits = [hit for text, hit in items if not new.isdisjoint(pieces[text])]
    return {"score": sum(hits) / len(hits) if hits else None, "support": len(hits)}
