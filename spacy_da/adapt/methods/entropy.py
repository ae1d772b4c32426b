"""Entropy minimisation (Jiang 2008, 3.12; Grandvalet and Bengio 2005)."""

from ...crf.arrays import ENTROPY
from ..problem import Problem
from ..pseudo_labels import with_guesses
from ..settings import Amount, Count
from ..steps import method


@method("entropy", needs=["unlabeled", "one label"])
def entropy(
    problem: Problem, weight: Amount = 0.2, rounds: Count = 2, sample: Count = 150_000
) -> Problem:
    """Add the entropy of the predictions on the unlabelled text to the loss, times `weight`.

    The objective is then not convex, so the weight rises in `rounds` equal steps, and each fit
    starts from the last. About `sample` instances of the text are used.
    """
    sequences, current = problem.sample(problem.unlabeled, sample), problem
    marked = with_guesses(problem, sequences, ENTROPY)
    for n in range(1, rounds + 1):
        current = marked.scaled(sequences, weight * n / rounds).replace(start=current.model)
    return current
