"""Learning the instance weights and the tagger together (Bickel, Brückner and Scheffer 2007).

A domain classifier v gives source instance i the weight a_i, which is exp(v . x_i) scaled to a mean
of 1. The classifier and the tagger w then minimise one sum:

    sum_i a_i(v) loss_i(w)  +  the classifier's logistic loss  +  both L2 penalties

The first term is our usual objective. Through it the classifier also learns to take weight from the
instances that the tagger cannot fit, which it never does in `alpha`.
"""

from functools import partial

import numpy as np
from numpy import ndarray

from ..logistic import fit_linear, logistic_loss
from ..problem import Problem
from ..settings import Count, Positive
from ..steps import method
from ..weighting import label_chances, reweighted, subsample

_SAMPLE = 50_000  # the most instances of each domain that the classifier learns from


def joint_loss(scores: ndarray, losses: ndarray, given: ndarray) -> tuple[float, ndarray]:
    """The terms that depend on the classifier's scores, and their gradient.

    The scores are those of the source's instances and then the target's. The source's have the
    tagger's `losses`, and the weights that they were `given` before this step.
    """
    n_source, n_target = len(losses), len(scores) - len(losses)
    is_target = np.arange(len(scores)) >= n_source
    balanced = np.where(is_target, n_source / n_target, 1)  # so the odds are the density ratio
    value, gradient = logistic_loss(scores, is_target, balanced)
    shares = given * np.exp(scores[:n_source] - scores[:n_source].max())
    shares /= max(shares.sum(), 1e-300)
    mean_loss = shares @ losses
    gradient[:n_source] += n_source * shares * (losses - mean_loss)
    return value + n_source * mean_loss, gradient


@method("joint-weights", needs=["source", "text", "one label"])
def joint_weights(problem: Problem, penalty: Positive = 100.0, rounds: Count = 3) -> Problem:
    """Fit the tagger and then the classifier, `rounds` times.

    `penalty` is the classifier's L2 penalty. Under a weak one, it learns the source's own words by
    heart, and the weights collapse onto a few instances.
    """
    features, random = problem.features(), problem.random()
    source = problem.tokens(problem.source)
    sample = subsample(np.arange(len(source)), _SAMPLE, random)
    target = subsample(problem.tokens(problem.target_text), _SAMPLE, random)
    both = features[np.concatenate([source[sample], target])]
    given, current = problem.instance_weights(problem.source)[sample], problem
    for _ in range(rounds):
        chances = label_chances(problem, problem.source, current.marginals(problem.source))
        loss = partial(joint_loss, losses=-np.log(chances[sample]), given=given)
        odds = (features @ fit_linear(both, loss, penalty))[source]
        current = reweighted(problem, np.exp(odds - odds.max()))
    return current
