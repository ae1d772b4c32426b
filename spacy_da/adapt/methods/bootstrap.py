"""Self-training: learning from the model's own surest predictions (Jiang 2008, 3.3.3)."""

from ..problem import Problem
from ..pseudo_labels import guess, with_guesses
from ..settings import Amount, Count, Rounds
from ..steps import method


@method("bootstrap", needs=["unlabeled"])
def bootstrap(
    problem: Problem,
    rounds: Rounds = (0.5, 0.7, 0.85),
    weight: Amount = 1.0,
    sample: Count = 150_000,
    epochs: Count | None = None,
) -> Problem:
    """Label the unlabelled text and refit, once for each share in `rounds`.

    A round keeps that share of each class's predictions, the surest first, and leaves the other
    labels unknown. The pseudo-labels count by `weight`. About `sample` instances of the text are
    used. `epochs` is the number of passes in each refit, if not that of other fits.
    """
    sequences, current = problem.sample(problem.unlabeled, sample), problem
    if epochs is not None:
        problem = problem.with_optimizer(epochs=epochs)
    for share in rounds:
        guessed = with_guesses(problem, sequences, guess(current, sequences, share))
        current = guessed.scaled(sequences, weight)
    return current
