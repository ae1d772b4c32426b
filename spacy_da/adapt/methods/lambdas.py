"""How much the source, the target's labels and its text each count (Jiang 2008, 3.3.4)."""

from ..problem import Problem
from ..settings import Amount, Share
from ..steps import method, step


@step("lambdas")
def lambdas(
    problem: Problem, source: Amount = 1.0, target: Amount = 1.0, unlabeled: Amount = 1.0
) -> Problem:
    """Multiply the weights of the source, the target's labels and the unlabelled text."""
    problem = problem.scaled(problem.source, source).scaled(problem.target, target)
    return problem.scaled(problem.unlabeled, unlabeled)


@method("balance", needs=["source", "target"])
def balance(problem: Problem, power: Share = 1.0) -> Problem:
    """Multiply the target's weights by (the source's total weight / the target's) ^ `power`.

    With the power 1, the two count the same.
    """
    source, target = (problem.instance_weights(s).sum() for s in (problem.source, problem.target))
    return problem.scaled(problem.target, (source / target) ** power if source * target else 1)
