"""Feature dropout, so that no prediction rests on one memorised word."""

from ...crf.adagrad import AdaGrad
from ...errors import InputError
from ..problem import Problem
from ..settings import Rate
from ..steps import step


@step("dropout")
def dropout(problem: Problem, share: Rate = 0.5) -> Problem:
    if not isinstance(problem.optimizer, AdaGrad):
        raise InputError('Dropout needs the stochastic optimiser: set fit.optimizer = "adagrad".')
    return problem.with_optimizer(dropout=share)
