"""Fitting a model's probabilities to how often its held-out predictions were right."""

from collections.abc import Callable

import numpy as np
from numpy import ndarray

from ..crf.arrays import UNKNOWN
from ..model.calibration import Calibration, Curve, log_odds
from ..tasks.entities import find_entities
from .counting import count_instances
from .findings import Calibrated
from .held_out import HeldOut
from .span_threshold import judge_spans

MIN_PREDICTIONS = 20  # a curve through fewer would mostly be chance

# The standard deviations of a prior at the curve that changes nothing. It keeps the curve finite
# where every held-out prediction was right.
_LOG_SLOPE_SPREAD, _INTERCEPT_SPREAD = 0.7, 1.5
# In log-odds. A fold's model has fewer labels than the final one, and has often taught itself on
# the documents that it is scored on, so its entities are the more overconfident. On development
# slices, this took the calibration error of `auto` from 0.09 to 0.07, and left that of `baseline`.
_FINAL_MODEL_LEAD = 0.25


def calibrate(held_out: HeldOut) -> tuple[Calibration, Calibrated] | None:
    """None where there are too few predictions."""
    problem = held_out.truth
    task, gold = problem.data.task, problem.codes[problem.tokens(held_out.sequences)]
    predictions, path, known = held_out.predictions(True), held_out.path, gold != UNKNOWN
    if task.has_sets:
        shares = np.concatenate([p.posterior.marginals for p in predictions], dtype=float)[known]
        found, right = path[known] == 1, gold[known] == 1
        if found.sum() < MIN_PREDICTIONS:
            return None
        curve = fit_curve(lambda curve: curve(shares), right)
        return Calibration(curve), _summary(shares[found], right[found])
    chosen = np.concatenate([p.of_labels() for p in predictions], dtype=float)[known]
    right = (path == gold)[known]
    if len(right) < MIN_PREDICTIONS:
        return None
    if task.classifies_spans:
        marginals = np.concatenate([p.of_classes() for p in predictions])[known]
        labels = fit_curve(lambda curve: curve.of_classes(marginals).max(axis=1), right)
    else:
        labels = fit_curve(lambda curve: curve(chosen), right)
    if not task.has_outside:
        return Calibration(labels), _summary(chosen, right)

    if task.has_chains:
        found = [
            (part.sequences, p.spans)
            for part, p in zip(held_out.parts, predictions, strict=True)
            if p.spans
        ]
        chosen = np.concatenate([spans.chances for _, spans in found])
        right, judged = np.hstack([judge_spans(problem, *pair) for pair in found])
    else:
        chosen = np.concatenate(
            [p.of_entities(*find_entities(problem.labels, p.path)) for p in predictions]
        )
        firsts = find_entities(problem.labels, path)[0]
        counts = count_instances(problem, held_out.sequences, path)[firsts]
        right, judged = counts[:, :2].T.astype(bool)
    chosen, right = chosen[judged], right[judged]
    if len(right) < MIN_PREDICTIONS:
        return None
    slope, intercept = fit_curve(lambda curve: curve(chosen), right)
    return Calibration(labels, Curve(slope, intercept + _FINAL_MODEL_LEAD)), _summary(chosen, right)


def fit_curve(probabilities: Callable[[Curve], ndarray], right: ndarray) -> Curve:
    """The likeliest curve, given the probabilities that each curve gives to the predictions."""
    from scipy.optimize import minimize

    def curve_at(point: ndarray) -> Curve:
        return Curve(float(np.exp(point[0])), float(point[1]))

    def loss(point: ndarray) -> float:
        odds = log_odds(probabilities(curve_at(point)))
        prior = np.square(point / [_LOG_SLOPE_SPREAD, _INTERCEPT_SPREAD]).sum() / 2
        return float(np.logaddexp(0, np.where(right, -odds, odds)).sum() + prior)

    # The loss is flat where the probabilities round to 1, so gentler slopes are tried as starts.
    start = min((np.array([-n, 0.0]) for n in range(4)), key=loss)
    return curve_at(minimize(loss, start, bounds=[(-5, 3), (-20, 20)]).x)


def _summary(probabilities: ndarray, right: ndarray) -> Calibrated:
    return Calibrated(len(right), float(probabilities.mean()), float(right.mean()))
