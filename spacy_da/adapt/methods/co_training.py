"""A spelling model and a context model label text for each other (Blum and Mitchell 1998)."""

import numpy as np

from ...crf.arrays import UNKNOWN
from ...features.sides import split_features
from ..problem import Problem
from ..pseudo_labels import guess, with_guesses
from ..settings import Count, Rounds
from ..steps import method


@method("co-training", needs=["unlabeled", "one label"])
def co_training(problem: Problem, rounds: Rounds = (0.4, 0.7), sample: Count = 100_000) -> Problem:
    """Let the two models exchange their surest labels, once for each share in `rounds`.

    The final model has all the features, and learns every label on which the two do not disagree.
    About `sample` instances of the text are used.
    """
    sequences = problem.sample(problem.unlabeled, sample)
    sides = split_features(problem.featurizer, problem.data.tokens)
    spelling, context = views = [problem.using(side) for side in sides]
    for share in rounds:
        first, second = guess(spelling, sequences, share), guess(context, sequences, share)
        spelling = with_guesses(views[0], sequences, second)
        context = with_guesses(views[1], sequences, first)
    disputed = (first != UNKNOWN) & (second != UNKNOWN) & (first != second)
    return with_guesses(problem, sequences, np.where(disputed, UNKNOWN, np.maximum(first, second)))
