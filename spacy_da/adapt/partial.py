"""Inputs that mark only some of the entity types."""

from collections.abc import Sequence

import numpy as np

from ..crf.arrays import UNKNOWN
from ..errors import InputError
from ..tasks.entities import OUTSIDE
from .problem import Problem

_DOUBT = 0.05  # an unmarked word stays outside unless another type is at least this probable


def doubt_unmarked_types(problem: Problem, marked: Sequence[frozenset[str] | None]) -> Problem:
    """`marked` gives each text's types, or None for all.

    An unmarked word is known not to have a marked type, but may have any other. A model of the
    inputs that mark the other types tells where that is likely, and there the label is unknown.
    """
    codes, names = problem.codes.copy(), problem.data.task.classes(problem.labels)[0]
    for types in {some for some in marked if some is not None}:
        own = np.array([some == types for some in marked])[problem.labelled]
        others = np.array([name not in types for name in names])[problem.classes]
        others[OUTSIDE] = False
        if others.any() and own.any() and not own.all():
            sequences = problem.labelled[own]
            marginals = problem.only(problem.labelled[~own]).marginals(sequences)
            doubted = problem.tokens(sequences)[marginals[:, others].sum(axis=1) >= _DOUBT]
            codes[doubted[codes[doubted] == OUTSIDE]] = UNKNOWN
    return problem.replace(codes=codes)


def require_outside_words(problem: Problem) -> None:
    """Without any, the model would take every word for an entity."""
    codes = problem.codes[problem.tokens(problem.labelled)]
    if (codes == UNKNOWN).any() and not (codes == OUTSIDE).any():
        raise InputError(
            "In the labelled data, no word is known to be outside an entity, so the model cannot "
            "learn where entities end. Add a fully labelled file, or make the unmarked words "
            "unknown in one input only, as in --map 'FILE:O=???'."
        )
