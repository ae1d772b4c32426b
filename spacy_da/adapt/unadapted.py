"""The model that a user would have without any adaptation."""

import numpy as np

from .problem import Problem


def unadapted(problem: Problem) -> Problem:
    """A model of the sources alone, whatever their weights, or else of the target's labels."""
    if not len(problem.source):
        return problem
    corpora = problem.source[~np.isin(problem.parts[problem.source], problem.data.guessed_sources)]
    alone = problem.only(corpora if len(corpora) else problem.source)
    for sequences in problem.sources.values():
        alone = alone.scaled(sequences, 1 / problem.sequence_weights[sequences].mean())
    return alone if problem.after_fit else alone.solved_by(alone.source_model)
