"""Fitting the target with a Gaussian prior at the source's weights (Chelba and Acero 2004)."""

from ...crf.arrays import Weights
from ..problem import Problem
from ..settings import Positive, Rate, Share
from ..steps import method, step


@method("fine-tune", needs=["source", "target"])
def fine_tune(
    problem: Problem, trust: Share = 1.0, penalty: Positive = 1.0, dropout: Rate = 0.5
) -> Problem:
    """Fit the source, and then the target alone, penalising the distance from the first fit.

    The prior's mean is `trust` times the source's weights. In the second fit, the L2 penalty is
    `penalty` times the usual one, and `dropout` is the share of features that are dropped.
    """
    prior = problem.source_model if trust == 1 else Weights.mix([problem.source_model], [trust])
    problem = problem.scaled(problem.source, 0).with_optimizer(dropout=dropout)
    return problem.replace(prior=prior, start=None, penalty=problem.penalty * penalty)


@step("anchor", needs=["source"])
def anchor(problem: Problem) -> Problem:
    """Make the current model the prior and set the source aside, so that later fits are quick."""
    anchored = problem.scaled(problem.source, 0).replace(prior=problem.model, specific={})
    return anchored.solved_by(problem.model)
