"""A prior at the source model (Chelba and Acero 2004)."""

from ...crf.arrays import Weights
from ..problem import Problem
from ..settings import Positive, Rate, Share
from ..steps import method, step


@method("fine-tune", needs=["source", "target"])
def fine_tune(
    problem: Problem, trust: Share = 1.0, penalty: Positive = 1.0, dropout: Rate = 0.5
) -> Problem:
    """Fit the source, then the target alone, around `trust` times the source's weights.

    `penalty` is a multiple of the usual one.
    """
    prior = problem.source_model if trust == 1 else Weights.mix([problem.source_model], [trust])
    problem = problem.scaled(problem.source, 0).with_optimizer(dropout=dropout)
    return problem.replace(prior=prior, start=None, penalty=problem.penalty * penalty)


@step("anchor", needs=["source"])
def anchor(problem: Problem) -> Problem:
    """Put the model so far in the source's place, as a prior, so that later fits are quick."""
    anchored = problem.scaled(problem.source, 0).replace(prior=problem.model, specific={})
    return anchored.solved_by(problem.model)
