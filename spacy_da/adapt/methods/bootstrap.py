"""Self-training: learning from the model's own surest predictions (Jiang 2008, 3.3.3)."""

from ...tasks.entities import OUTSIDE
from ..problem import Problem
from ..pseudo_labels import guess, text_to_label, with_guesses
from ..settings import Amount, Count, Rounds, Share
from ..steps import method


@method("bootstrap", needs=["unlabeled", "one label"])
def bootstrap(
    problem: Problem,
    rounds: Rounds = (0.5, 0.7, 0.85),
    weight: Amount = 1.0,
    sample: Count = 150_000,
    epochs: Count | None = None,
    doubt_outside: Share = 1.0,
    parts: Count = 1,
) -> Problem:
    """Label the unlabelled text and refit, once for each share in `rounds`.

    A round keeps that share of each class's predictions, the surest first, and leaves the other
    labels unknown. The pseudo-labels count by `weight`. About `sample` instances of the text are
    used: for tokens, those likest to the target's labelled text. `epochs` is the number of passes
    in each refit, if not that of other fits.

    Of the words outside entities, only `doubt_outside` times the usual share is left unknown.
    Each round but the last labels one of so many `parts` of the documents, so that the next
    round meets text whose guessed labels the model has not learnt by heart.
    """
    sequences, current = text_to_label(problem, sample), problem
    if epochs is not None:
        problem = problem.with_optimizer(epochs=epochs)
    documents = problem.data.documents_of(sequences)
    parts = min(parts, documents.max(initial=0) + 1)
    is_outside = (problem.classes == OUTSIDE) & problem.data.task.has_outside
    for n, share in enumerate(rounds, 1):
        some = sequences if n == len(rounds) else sequences[documents % parts == (n - 1) % parts]
        shares = share + is_outside * (1 - doubt_outside) * (1 - share)
        current = with_guesses(problem, some, guess(current, some, shares)).scaled(some, weight)
    return current
