"""Scoring a pipeline on labelled data."""

import logging
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from spacy.language import Language

from ..data.long_runs import make_doc
from ..data.records import Record
from ..formats import ReadOptions
from ..formats.inputs import Reader
from ..labellers.pipeline import name_of
from ..overwriting import check_outputs
from ..pipeline.saving import load_pipeline
from ..progress import stage
from ..tagging.annotate import find_task, find_tasks, tag_attribute, tag_records
from ..tasks import Task
from .changes import compare_matches, errors_added, find_changes
from .excerpts import excerpts
from .mistakes import KINDS, Mistake, count_mistakes, find_mistakes, write_mistakes
from .pages import check_report_path, write_page
from .scoring import Match, by_threshold, match_all, summarise, unseen_recall
from .target_record import target_label_map
from .wording import against_old

logger = logging.getLogger("spacy_da")


def has_raw_text(task: Task, records: Sequence[Record]) -> bool:
    """Mentions are given on tokens, so typing them never starts from raw text."""
    return not task.layer.is_given and all(r.words is None or r.spaces for r in records)


def predict_matches(
    nlp: Language,
    task: Task,
    gold: Sequence[Record],
    raw: bool | None = None,
    probabilities: bool = False,
) -> list[Match]:
    """Tag the gold records' text, or their tokens if not `raw`, and compare the labels."""
    raw = has_raw_text(task, gold) if raw is None else raw
    given = (Record(record.text) for record in gold) if raw else gold
    with stage("scoring"):
        tagged = tag_records(nlp, given, task, probabilities, tag_attribute(nlp, gold))
        return match_all(nlp, task, gold, tagged)


def evaluate(
    model: str | os.PathLike[str] | Language,
    data: Any,
    *,
    task: str | None = None,
    against: str | os.PathLike[str] | Language | None = None,
    errors: str | os.PathLike[str] | None = None,
    report: str | os.PathLike[str] | None = None,
    **reading: Any,
) -> dict[str, Any]:
    """Score a pipeline on labelled data, starting from raw text where the data has it.

    Args:
        model: A pipeline, or its folder or installed name.
        data: The labelled examples: a path, a list of paths, a Dataset, or an iterable of Docs,
            Examples or dicts.
        task: One of `train`'s tasks. By default it is that of the pipeline's last spacy-da
            component. With it, any spaCy pipeline can be scored.
        against: An older pipeline, which is scored on the same data. The result's `against` then
            has the paired difference, the labels that got worse and the texts that changed.
        errors: A file that lists every error in its context. It is JSON if its name ends in
            .jsonl or .json, a workbook for .xlsx, and otherwise a table.
        report: An .html file for a page with the scores, the thresholds and marked-up errors.
        **reading: How files are read, such as `format`, `column`, `label_map` and `encoding`.
            The `label_map` that the model's target was read with applies too.

    Returns:
        The `score`, `precision` and `recall`, the same `per_label` and by `thresholds`, the
        counts of `errors`, and the `confusions`. docs/evaluation.md lists all the fields.
    """
    if report is not None:
        check_report_path(report)
    nlp = load_pipeline(model)
    old = None if against is None else load_pipeline(against)
    check_outputs([errors, report], [data, nlp, old])
    chosen, component = find_task(nlp, task)
    if others := [other.name for other in find_tasks(nlp, task)[1:]]:
        logger.info("This scores %s. For %s, add --task.", chosen.name, " or ".join(others))
    options = _with_models_map(nlp, chosen, ReadOptions.of(reading))
    gold = Reader(chosen, options).labelled(data, "test")
    if chosen.layer.has_two_tag_sets and tag_attribute(nlp, gold) != tag_attribute(nlp):
        component = None  # its probabilities and its words tell of another tag set
    raw = has_raw_text(chosen, gold)
    matches = predict_matches(nlp, chosen, gold, raw, probabilities=component is not None)
    mistakes = find_mistakes(matches)
    result = {
        "task": chosen.name,
        "measure": chosen.measure,
        "input": "text" if raw else "tokens",
        **summarise(matches),
        "unseen": None,
        "score_on_tokens": None,
        "inside_tokens": None,
        "unscored": dict(Counter(i.label for m in matches for i in sorted(m.unscored))),
        "thresholds": by_threshold(matches) if component is not None else None,
        **count_mistakes(mistakes),
        "against": None,
    }
    if component is not None and chosen.layer.kind != "classes":
        crf = component.crf
        result["unseen"] = unseen_recall(
            matches, crf.knows, lambda text: sum(crf.split(text.split()), [])
        )
    if raw and chosen.layer.kind != "classes":
        result["inside_tokens"] = sum(_inside_tokens(nlp, found) for found in matches)
        if all(record.words for record in gold):
            on_tokens = predict_matches(nlp, chosen, gold, raw=False)
            result["score_on_tokens"] = summarise(on_tokens)["score"]
    earlier = [] if old is None else predict_matches(old, chosen, gold, raw)
    if old is not None:
        result["against"] = {"name": name_of(against), **compare_matches(matches, earlier)}
        result["against"]["lines"] = against_old(result)
    if errors is not None:
        write_mistakes(mistakes, errors)
    if report is not None:
        examples = {k: excerpts(chosen, [m for m in mistakes if m.kind == k]) for k in KINDS}
        changes = _changes_by_effect(chosen, matches, earlier)
        write_page(report, "evaluation.html", result=result, examples=examples, changes=changes)
    return result


def _changes_by_effect(task: Task, new: list[Match], old: list[Match]) -> dict[str, Any]:
    changes: dict[str, list[Mistake]] = {"got worse": [], "got better": [], "are as wrong": []}
    for now, was in zip(new, old, strict=False):
        added = errors_added(now, was)
        effect = "got worse" if added > 0 else "got better" if added < 0 else "are as wrong"
        changes[effect] += find_changes([now], [was])
    return {effect: excerpts(task, some) for effect, some in changes.items()}


def _with_models_map(nlp: Language, task: Task, options: ReadOptions) -> ReadOptions:
    """The data has the user's labels, as the target had. The caller's own map comes first."""
    trained_with = target_label_map(nlp, task.name)
    remembered = {k: v for k, v in trained_with.items() if k not in options.label_map}
    if remembered:
        flags = " ".join(f"--map {old}={new}" for old, new in remembered.items())
        logger.info("The labels are read as in training, with %s.", flags)
    return replace(options, label_map={**remembered, **options.label_map})


def _inside_tokens(nlp: Language, found: Match) -> int:
    """Gold items that start or end inside one of the tokenizer's tokens."""
    if not (missed := found.gold - found.predicted):
        return 0
    doc = make_doc(nlp.tokenizer, found.record.text)
    return sum(doc.char_span(item.start, item.end) is None for item in missed)
