"""Feature dropout, so that no prediction rests on one memorised word."""

import logging

from ...crf.adagrad import AdaGrad
from ..problem import Problem
from ..settings import Rate
from ..steps import method

logger = logging.getLogger("spacy_da")


@method("dropout")
def dropout(problem: Problem, share: Rate = 0.5) -> Problem:
    """Hide a random `share` of an instance's features each time that training visits it."""
    if not isinstance(problem.optimizer, AdaGrad):
        logger.warning("L-BFGS has no dropout, so that step changes nothing.")
    return problem.with_optimizer(dropout=share)
