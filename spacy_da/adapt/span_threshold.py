"""The vote above which a span is kept, from the spans that held-out models propose."""

from dataclasses import replace

import numpy as np
from numpy import ndarray

from ..crf.arrays import UNKNOWN
from ..crf.spans import Spans
from ..model.model import Model
from ..model.span_choice import SpanChoice
from ..tasks.task import score
from .chains import labelled_spans
from .held_out import HeldOut, Part
from .problem import Problem

_THRESHOLDS = np.arange(0.15, 0.6, 0.025)
_PULL = 0.1  # the F1 that a threshold must gain, per squared distance from the usual one


def judge_spans(truth: Problem, sequences: ndarray, spans: Spans) -> tuple[ndarray, ndarray]:
    """Whether each span is right, and whether the labels can tell."""
    instances, marking = truth.tokens(sequences), truth.data.marking
    sizes = len(instances), truth.n_labels
    right = np.isin(spans.keys(*sizes), labelled_spans(truth, sequences).keys(*sizes))
    known = truth.codes[instances[spans.firsts]] != UNKNOWN
    if marking is not None:
        owners = np.repeat(sequences, truth.lengths[sequences])
        known &= marking.scored[owners[spans.firsts], truth.classes[spans.labels]]
    return right, known


def _counts(truth: Problem, part: Part) -> ndarray:
    """(thresholds, 3): the correct, predicted and gold spans."""
    (sequences, model), rows = part, []
    text, gold = truth.data.text(sequences), len(labelled_spans(truth, sequences).firsts)
    proposed = model.candidates(model.scores(text), truth.starts(sequences), lambda: text)
    for threshold in _THRESHOLDS:
        right, known = judge_spans(truth, sequences, _choice(model, threshold)(*proposed))
        rows.append([(right & known).sum(), known.sum(), gold])
    return np.array(rows)


def _choice(model: Model, threshold: float) -> SpanChoice:
    assert model.stages.spans is not None
    return model.stages.spans._replace(threshold=threshold)


def _best(counts: ndarray) -> float:
    """The F1 is smoothed over neighbouring thresholds, or a chance peak would win."""
    smooth = np.convolve(np.pad(score(counts), 2, "edge"), np.array([1, 2, 3, 2, 1]) / 9, "valid")
    return float(
        _THRESHOLDS[np.argmax(smooth - _PULL * (_THRESHOLDS - SpanChoice().threshold) ** 2)]
    )


def with_best_threshold(solved: Problem, held_out: HeldOut) -> tuple[Problem, HeldOut]:
    """Each fold gets the threshold that is best in the others, so its score stays held out."""
    counts = [_counts(held_out.truth, part) for part in held_out.parts]
    total = np.sum(counts, axis=0)
    parts = [
        Part(sequences, model.staged(spans=_choice(model, _best(total - own))))
        for (sequences, model), own in zip(held_out.parts, counts, strict=True)
    ]
    return replace(solved, span_threshold=_best(total)), replace(held_out, parts=parts)
