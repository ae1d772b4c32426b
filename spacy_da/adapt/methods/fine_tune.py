"""A prior at the source model (Chelba and Acero 2004)."""

from ..problem import Problem
from ..settings import Positive, Rate
from ..steps import step


@step("fine-tune", needs=["source", "target"])
def fine_tune(
    problem: Problem,
    penalty: Positive = 1.0,
    rate: Positive = 1.0,
    dropout: Rate | None = None,
) -> Problem:
    """Fit the source, then the target alone. `penalty` and `rate` are multiples of the usual."""
    prior = problem.source_model
    problem = problem.scaled(problem.source, 0).with_rate(rate)
    if dropout is not None:
        problem = problem.with_optimizer(dropout=dropout)
    return problem.replace(prior=prior, start=None, penalty=problem.penalty * penalty)
