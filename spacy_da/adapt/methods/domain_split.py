"""Shared and per-domain weights (Jiang 2008, 4.1, 4.2 and 4.14; Daumé 2007)."""

from ..problem import TARGET, Problem
from ..settings import Positive
from ..steps import method


@method("domain-split", needs=["source"])
def domain_split(
    problem: Problem, mu_source: Positive = 100.0, mu_target: Positive = 1.0, equal: bool = True
) -> Problem:
    """Give each domain its own weights for every feature, which are added to the shared ones.

    The L2 penalty on a source's own weights is `mu_source` times the usual one, and likewise for
    `mu_target`. With `equal`, each source has the same total weight, as in equation 4.1. The
    target's own weights are learnt from its labels, and from any later pseudo-labels.
    """
    if equal:
        totals = {d: problem.instance_weights(s).sum() for d, s in problem.sources.items()}
        mean = sum(totals.values()) / len(totals)
        for domain, sequences in problem.sources.items():
            problem = problem.scaled(sequences, mean / totals[domain] if totals[domain] else 1)
    return problem.replace(
        specific={**dict.fromkeys(problem.sources, mu_source), TARGET: mu_target}
    )
