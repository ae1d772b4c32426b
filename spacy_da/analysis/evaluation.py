"""Scoring a pipeline on labelled data."""

import os
from collections.abc import Sequence
from typing import Any

from spacy.language import Language

from ..data.long_runs import make_doc
from ..data.records import Record
from ..formats import ReadOptions
from ..formats.inputs import Reader
from ..pipeline.saving import load_pipeline
from ..progress import stage
from ..tagging.annotate import find_task, tag_records
from ..tasks import Task
from .scoring import Match, match_all, summarise, unseen_recall


def has_raw_text(task: Task, records: Sequence[Record]) -> bool:
    """Mentions are given on tokens, so typing them never starts from raw text."""
    return task.name != "entity-type" and all(r.words is None or r.spaces for r in records)


def predict_matches(
    nlp: Language, task: Task, gold: Sequence[Record], raw: bool | None = None
) -> list[Match]:
    raw = has_raw_text(task, gold) if raw is None else raw
    given = (Record(record.text) for record in gold) if raw else gold
    with stage("scoring"):
        tagged = tag_records(nlp, given, task)
        return match_all(nlp, task, gold, tagged)


def evaluate(
    model: str | os.PathLike[str] | Language, data: Any, *, task: str | None = None, **reading: Any
) -> dict[str, Any]:
    """Score a pipeline, on raw text where the data has it. docs/reference.md lists the fields."""
    nlp = load_pipeline(model)
    chosen, component = find_task(nlp, task)
    gold = Reader(chosen, ReadOptions.of(reading)).labelled(data, "test")
    raw = has_raw_text(chosen, gold)
    matches = predict_matches(nlp, chosen, gold, raw)
    result = {"task": chosen.name, "measure": chosen.measure, "input": "text" if raw else "tokens"}
    result |= summarise(matches)
    extras: dict[str, Any] = dict.fromkeys(["unseen", "score_on_tokens", "inside_tokens"])
    if component is not None and chosen.name != "textcat":
        crf = component.crf
        extras["unseen"] = unseen_recall(
            matches, crf.knows, lambda t: sum(crf.split(t.split()), [])
        )
    if raw and chosen.name != "textcat":
        extras["inside_tokens"] = sum(_inside_tokens(nlp, m) for m in matches)
        if all(record.words for record in gold):
            on_tokens = predict_matches(nlp, chosen, gold, raw=False)
            extras["score_on_tokens"] = summarise(on_tokens)["score"]
    return result | extras


def _inside_tokens(nlp: Language, found: Match) -> int:
    """Gold items that start or end inside one of the tokenizer's tokens."""
    if not (missed := found.gold - found.predicted):
        return 0
    doc = make_doc(nlp.tokenizer, found.record.text)
    return sum(doc.char_span(item.start, item.end) is None for item in missed)
