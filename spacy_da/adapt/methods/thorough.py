"""Steps that spend more time on a fit, and adapt nothing."""

from ..problem import Problem
from ..settings import Count
from ..steps import step

_WIDE_WINDOW = (
    *("lower[-3]", "brief[-3]", "lower[3]", "brief[3]"),
    *("brief[-2]+brief[-1]+brief[0]", "brief[0]+brief[1]+brief[2]"),
)


@step("wide-window")
def wide_window(problem: Problem) -> Problem:
    """Add features for the third word on each side, and for runs of three word shapes."""
    known = {template for block in problem.featurizer.word_blocks for template in block.templates}
    templates = [template for template in _WIDE_WINDOW if template not in known]
    if not templates or problem.data.task.classifies_spans:
        return problem
    return problem.with_codes_view(None, templates)


@step("average")
def average(problem: Problem, fits: Count = 4) -> Problem:
    """Take the mean of so many `fits`, each of which visits the data in another order."""
    return problem.averaged(fits)
