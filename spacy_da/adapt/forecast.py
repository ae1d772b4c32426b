"""What a few labelled texts say about the rest of their domain."""

from numpy import ndarray

from .findings import Estimate
from .problem import Problem
from .resampling import estimate

# Other documents differ from a sample's by more than its sentences do from each other. On
# development slices, the error of an estimated gain was 1.9 times its bootstrap deviation.
_BETWEEN_DOCUMENTS = 2.0


def on_new_text(problem: Problem, sequences: ndarray, counts: ndarray, other: ndarray) -> Estimate:
    """One system against another, from their (sequences, 3) counts."""
    widening = 1.0 if problem.data.task.units == "documents" else _BETWEEN_DOCUMENTS
    return estimate(counts, other, problem.seed, widening=widening)
