"""Choosing an adaptation: by cross-validation where there are target labels, else by signs."""

import math
import time

from ..problem import Problem
from .choice import Choice, Menu, target_folds
from .cross_validation import choose_by_labels
from .label_free import choose_without_labels
from .signs import word_shift

MIN_LABELLED = 10  # with fewer target texts, cross-validation says nothing
LITTLE_SHIFT = 0.07  # parts of one corpus were up to 0.05 apart, and two corpora at least 0.11


def choose(problem: Problem, menu: Menu, budget: float | None = None) -> Choice:
    deadline = time.monotonic() + (budget or math.inf)
    shift = word_shift(problem)
    alike = shift is not None and shift < LITTLE_SHIFT
    if len(target_folds(problem, 10 * MIN_LABELLED)) >= MIN_LABELLED:
        choice = choose_by_labels(problem, menu, alike, deadline)
    else:
        choice = choose_without_labels(problem, menu, alike, deadline)
    choice.shift, choice.alike = shift, alike
    return choice
