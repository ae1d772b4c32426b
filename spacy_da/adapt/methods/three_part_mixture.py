"""A source-only, a general and a target-only model, learnt by conditional EM.

This follows Daumé and Marcu (2006), as in section 6.7 of Jiang (2008). An instance of domain d
comes from the general component with the probability g_d(x), and otherwise from d's own:

    P_d(y | x) = g_d(x) P_general(y | x) + (1 - g_d(x)) P_d-only(y | x)

The gate g_d is a logistic regression. An instance's *membership* is the posterior probability that
it came from the general component. Each component is our objective, weighted by the memberships.
"""

from functools import partial
from itertools import zip_longest

import numpy as np
from numpy import ndarray

from ...crf.arrays import UNKNOWN
from ..folds import folds_of
from ..logistic import fit_linear, logistic_loss
from ..problem import Problem
from ..pseudo_labels import with_soft_labels
from ..settings import Count, Positive
from ..steps import method
from ..weighting import label_chances, reweighted


def memberships(gate: ndarray, by_general: ndarray, by_own: ndarray) -> ndarray:
    """The E step, from the probability that each component gives to an instance's label."""
    general = gate * by_general
    return general / (general + (1 - gate) * by_own)


def _component(problem: Problem, sequences: ndarray, shares: ndarray) -> Problem:
    """The problem of learning from some sequences, with each instance counting by its share."""
    weights = (problem.token_weights * shares).astype(np.float32)
    return problem.only(sequences).replace(token_weights=weights)


def _held_out_chances(component: Problem, halves: list[ndarray]) -> ndarray:
    """(N,): each label's probability under a fit that did not see its half of the data.

    A component can memorise its training data, so its own fit would claim every instance.
    """
    chances = np.ones(len(component.codes))
    for half in halves:
        marginals = component.scaled(half, 0).marginals(half)
        chances[component.tokens(half)] = label_chances(component, half, marginals)
    return chances


def _fit_gate(problem: Problem, domain: ndarray, general: ndarray, penalty: float) -> ndarray:
    """(N,): the gate of one domain, fitted to its memberships and applied to every instance."""
    from scipy.special import expit

    features, instances = problem.features(), problem.tokens(domain)
    weights = (problem.codes[instances] >= 0).astype(float)
    loss = partial(logistic_loss, chances=general[instances], weights=weights)
    return expit((features @ fit_linear(features[instances], loss, penalty)).astype(float))


def fit_mixture(problem: Problem, rounds: int, penalty: float) -> tuple[ndarray, ndarray]:
    """Every instance's membership, and the value of the target's gate for it. Both are (N,)."""
    domains = problem.source, problem.target
    halves = [folds_of(problem, domain, 2) for domain in domains]
    joined = [np.concatenate(pair) for pair in zip_longest(*halves, fillvalue=np.arange(0))]
    general = np.full(len(problem.codes), 0.5)
    gates = [general.copy() for _ in domains]
    for _ in range(rounds):
        by_general = _held_out_chances(_component(problem, problem.labelled, general), joined)
        for n, domain in enumerate(domains):
            by_own = _held_out_chances(_component(problem, domain, 1 - general), halves[n])
            instances = problem.tokens(domain)
            general[instances] = memberships(gates[n], by_general, by_own)[instances]
            gates[n] = _fit_gate(problem, domain, general, penalty)
    return general, gates[1]


@method("three-part-mixture", needs=["source", "target", "one label"])
def three_part_mixture(problem: Problem, rounds: Count = 2, penalty: Positive = 0.3) -> Problem:
    """Run `rounds` of EM, with the L2 `penalty` on the gates, and reduce the mixture to one CRF.

    That CRF learns from the target's labels, and from the source weighted by its memberships. Where
    the target's mixture prefers another label for a source instance, it learns the mixture's
    distribution. The gates and the components themselves are not saved.
    """
    general, target_gate = fit_mixture(problem, rounds, penalty)
    source, target = problem.tokens(problem.source), problem.tokens(problem.target)
    gold, gate = problem.codes[source], target_gate[source]
    mixed = _component(problem, problem.target, 1 - general).marginals(problem.source)
    mixed *= 1 - gate[:, None]
    mixed[np.arange(len(gold)), np.maximum(gold, 0)] += gate  # the label stands for P_general
    overruled = (gold >= 0) & (mixed.argmax(axis=1) != gold)
    result = reweighted(problem, general[source])
    if overruled.any():
        result = result.relabelled(problem.source, np.where(overruled, UNKNOWN, gold))
        result = with_soft_labels(result, source[overruled], mixed[overruled])
    return result.noting(
        f"The general component explains {general[source].mean():.0%} of the source and "
        f"{general[target].mean():.0%} of the target. The target's own component overrules "
        f"{overruled.sum():,} source labels."
    )
