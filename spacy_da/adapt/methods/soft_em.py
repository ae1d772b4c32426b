"""Self-training on whole distributions (Margolis 2011, 3.1.1)."""

from ..problem import Problem
from ..pseudo_labels import with_soft_labels
from ..settings import Amount, Count, Positive
from ..steps import method


@method("soft-em", needs=["unlabeled", "one label"])
def soft_em(
    problem: Problem,
    rounds: Count = 2,
    temperature: Positive = 0.5,
    weight: Amount = 1.0,
    sample: Count = 100_000,
) -> Problem:
    """Refit `rounds` times, on the model's own label probabilities for the unlabelled text.

    A conditional model would learn nothing from its own probabilities, so a `temperature` under 1
    sharpens them first. They count by `weight`. About `sample` instances of the text are used.
    """
    sequences, current = problem.sample(problem.unlabeled, sample), problem
    for _ in range(rounds):
        shares = current.marginals(sequences)
        shares = (shares / shares.max(axis=1, keepdims=True)) ** (1 / temperature)
        current = with_soft_labels(problem, problem.tokens(sequences), shares)
        current = current.scaled(sequences, weight)
    return current
