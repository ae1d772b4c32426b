"""Moving the classes' biases when their shares differ in the target (Jiang 2008, 6.2.1)."""

from functools import partial

import numpy as np
from numpy import ndarray

from ...crf.arrays import Weights
from ...crf.decode import scores_of
from ...errors import InputError
from ..problem import Problem
from ..settings import Amount, Positive, Share
from ..steps import method, step

_SAMPLE = 50_000  # instances of the unlabelled text that shares are measured on
_SOURCE_ITEMS = 20  # the pseudo-count with which the source smooths the target's shares
TOLERANCE = 0.1  # a model's bias on new text usually moves fewer of its predictions


def _shifted(problem: Problem, weights: Weights, by_label: ndarray) -> Weights:
    shifted = weights.copy()
    shifted.sparse[problem.featurizer.bias] += by_label
    return shifted


def item_rates(problem: Problem, labels: ndarray) -> ndarray:
    """How many items (entities, or else instances) each class has, per labelled instance."""
    firsts = (labels >= 0) & problem.data.task.opens_item(problem.labels)[labels]
    counts = np.bincount(problem.classes[labels[firsts]], minlength=problem.classes.max() + 1)
    return counts / max(int((labels >= 0).sum()), 1)


def labelled_rates(problem: Problem) -> ndarray:
    """The classes' rates in the target's labels, smoothed towards those of the source."""
    source, target = (problem.codes[problem.tokens(s)] for s in (problem.source, problem.target))
    in_target, in_source = item_rates(problem, target), item_rates(problem, source)
    items = in_target.sum() * np.count_nonzero(target >= 0)
    trust = items / (items + _SOURCE_ITEMS) if in_source.any() else 1
    return trust * in_target + (1 - trust) * in_source


def match_rates(problem: Problem, weights: Weights, goal: ndarray, pooled: bool) -> Weights:
    """Search for biases under which the unlabelled text has each class at the goal's rate.

    With `pooled`, all classes move by one amount, and only their total rate is matched. Each
    class's step is halved when it overshoots, and grows while it falls short.
    """
    scores, starts = scores_of(weights, problem.inputs, problem.sample(problem.unlabeled, _SAMPLE))
    decoder, n = problem.decoder(weights.transitions), problem.n_labels
    opens = problem.data.task.opens_item(problem.data.labels)
    shifts, steps, last = np.zeros(len(goal)), np.full(len(goal), 1.0), np.zeros(len(goal))
    tried = []
    for _ in range(16):
        trial = scores.copy()
        trial[:, :n] += shifts[problem.classes] * opens
        gaps = goal - item_rates(problem, decoder.viterbi(trial, starts, overwrite=True))
        gaps = np.full(len(goal), gaps.sum()) if pooled else gaps
        tried.append((np.abs(gaps).sum(), shifts))
        signs = np.sign(gaps)
        steps *= np.where(signs * last < 0, 0.5, np.where(signs * last > 0, 1.15, 1))
        shifts, last = shifts + signs * steps, signs
    best = min(tried, key=lambda entry: entry[0])[1]
    return _shifted(problem, weights, best[problem.classes] * opens)


@step("match-shares", needs=["unlabeled", "one label"])
def match_shares(problem: Problem, shares: dict[str, Amount] | None = None) -> Problem:
    """Move the biases until the classes are predicted in the shares of the labelled data.

    `shares` states some of them instead. The classes that it does not name divide the remainder.
    """
    goal = labelled_rates(problem)
    if shares:
        goal = goal.sum() * _stated(problem, shares, goal)
    return problem.adjusted(partial(match_rates, goal=goal, pooled=False))


def labelled_and_predicted_rates(problem: Problem) -> tuple[ndarray, ndarray]:
    """The second are the model's, on the unlabelled text."""
    labelled = item_rates(problem, problem.codes[problem.tokens(problem.labelled)])
    return labelled, item_rates(
        problem, problem.predict(problem.sample(problem.unlabeled, _SAMPLE))
    )


def moved_share(rates: ndarray, other: ndarray) -> float:
    """The share of the items that would have to change their class."""
    return float(np.abs(other - rates).sum() / (2 * rates.sum()))


@step("steady-shares", needs=["unlabeled", "one label"])
def steady_shares(problem: Problem, tolerance: Share = TOLERANCE) -> Problem:
    """Hold the predicted class shares at those of the labelled data, unless they have shifted.

    This keeps self-training from drifting. If more than the share `tolerance` of the predictions
    would have to change, the target's shares are taken to be different, and nothing is done, unless
    the target's own labels are nearer to the labelled data's shares than to the predicted ones.
    """
    goal, found = labelled_and_predicted_rates(problem)
    own = item_rates(problem, problem.codes[problem.tokens(problem.target)])
    is_bias = len(problem.source) and own.any() and moved_share(own, goal) < moved_share(own, found)
    if moved_share(goal, found) > tolerance and not is_bias:
        return problem
    return problem.adjusted(partial(match_rates, goal=goal, pooled=False))


def _stated(problem: Problem, shares: dict[str, float], rates: ndarray) -> ndarray:
    """The share of every class, from those that the user stated and the rates of the others."""
    task, labels = problem.data.task, problem.data.labels
    if unknown := sorted(set(shares) - set(task.names(labels))):
        known = ", ".join(task.names(labels))
        raise InputError(f"The shares name {unknown[0]!r}, but the classes are: {known}.")
    names, total = task.classes(labels)[0], sum(shares.values())
    rest = rates * [name not in shares for name in names]
    if not total + rest.sum() or (total > 1 and rest.any()):
        raise InputError(f"The shares sum to {total:g}. Give shares of 1, or name every class.")
    stated = np.array([shares.get(name, 0.0) for name in names])
    return stated + (1 - total) * rest / rest.sum() if rest.any() else stated / total


@method("rate-matching", needs=["unlabeled", "one label"])
def rate_matching(problem: Problem, factor: Positive = 1.0) -> Problem:
    """Move all entity types' biases until entities come at `factor` times the labelled rate.

    For the other tasks, this is `match-shares`.
    """
    if not problem.data.task.has_outside:
        return match_shares(problem)
    return problem.adjusted(
        partial(match_rates, goal=factor * labelled_rates(problem), pooled=True)
    )


def estimate_priors(marginals: ndarray, trained: ndarray, caution: float = 0.0) -> ndarray:
    """The target's class shares, by EM (Saerens et al. 2002).

    The estimate is smoothed towards the `trained` shares, with a pseudo-count of `caution` times
    the number of instances, plus one. Without that, EM mistakes a model's uncertainty on new text
    for evidence of a rare class, and ends by giving it most of the text.
    """
    shares, pseudo_count = trained, 1 + caution * len(marginals)
    for _ in range(100):
        ratios = shares / trained
        expected = (1 / (marginals @ ratios)) @ marginals * ratios
        shares = (expected + pseudo_count * trained) / (len(marginals) + pseudo_count)
    return shares


def _shift_priors(problem: Problem, weights: Weights, caution: float) -> Weights:
    """Add to each class's bias the log of its estimated share over its share in training.

    The shares in training are the model's own mean probabilities on the labelled data. A margin or
    dropout makes those differ from the labels' shares, and that difference is not a shift of
    domain.
    """
    members = np.eye(problem.classes.max() + 1)[problem.classes]
    counts = problem.instance_weights(problem.labelled)
    trained = counts @ problem.marginals(problem.labelled, weights) @ members + 0.5
    trained /= trained.sum()
    marginals = problem.marginals(problem.sample(problem.unlabeled, _SAMPLE), weights) @ members
    shares = estimate_priors(marginals, trained, caution)
    return _shifted(problem, weights, members @ np.log(shares / trained))


@method("prior-shift", needs=["unlabeled", "one label"])
def prior_shift(problem: Problem, caution: Amount = 0.2) -> Problem:
    """Correct the biases for the target's estimated class shares. `caution` damps the change."""
    return problem.adjusted(partial(_shift_priors, caution=caution))
