"""Pulling the occurrences of a word in one document towards one label."""

from ..problem import Problem
from ..settings import Amount
from ..steps import method


@method("consistency")
def consistency(problem: Problem, strength: Amount = 4.0) -> Problem:
    """It acts when tagging, and on later pseudo-labels. Mentions and documents are left alone."""
    return problem if problem.data.task.classifies_spans else problem.with_consistency(strength)
