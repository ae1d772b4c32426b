"""Choosing the features whose weights the domains share (Jiang 2008, 4.3 and 4.4).

The thesis calls them generalisable, and their number h. Each source is a domain. If there is only
one, the target's labels are the second (section 4.5). These steps follow `domain-split`, so the
features that are not shared keep their per-domain weights.
"""

from collections.abc import Callable

import numpy as np
from numpy import ndarray

from ...tasks.task import score
from ..counting import count_items
from ..problem import IGNORED, TARGET, Problem
from ..settings import Count, Share
from ..steps import step

Ranking = Callable[[Problem], ndarray]

_SHARES = (0.01, 0.1, 0.5, 1.0)  # the values of h that are tried, as shares of the seen features


def _domains(problem: Problem) -> dict[int, ndarray]:
    sources = problem.sources
    return sources | ({TARGET: problem.target} if len(sources) < 2 and len(problem.target) else {})


def _plain_weights(problem: Problem, sequences: ndarray) -> ndarray:
    return problem.only(sequences).replace(specific={}).fit.shared.sparse


def cross_domain_scores(problem: Problem) -> ndarray:
    """Equation 4.13: the sum over domains of (its weights) . (the other domains' weights)."""
    domains, scores = list(_domains(problem).values()), np.zeros(problem.n_features)
    for k in range(1 if len(domains) == 2 else len(domains)):  # two terms would be the same
        rest = np.concatenate(domains[:k] + domains[k + 1 :])
        own, others = _plain_weights(problem, domains[k]), _plain_weights(problem, rest)
        scores += np.einsum("fl,fl->f", own, others)
    return scores


def joint_scores(problem: Problem) -> ndarray:
    """Step 2 of 4.4.1: sharing a feature lowers the penalty in proportion to |sum_k w_k|^2."""
    return np.square(sum(_plain_weights(problem, s) for s in _domains(problem).values())).sum(
        axis=1
    )


def chi_square_scores(problem: Problem) -> ndarray:
    from sklearn.feature_selection import chi2

    instances = problem.tokens(problem.labelled)
    instances = instances[problem.codes[instances] >= 0]
    return np.nan_to_num(chi2(problem.features()[instances], problem.codes[instances])[0])


def _top(scores: ndarray, share: float) -> ndarray:
    """A mask of the best `share` of the features that have a score other than 0."""
    kept = np.zeros(len(scores), bool)
    kept[np.argsort(-scores, kind="stable")[: round(share * np.count_nonzero(scores))]] = True
    return kept


def _choose_share(problem: Problem, rank: Ranking) -> float:
    """The share of features that scores best on each domain when training leaves it out."""
    totals = np.zeros(len(_SHARES))
    for domain, held in _domains(problem).items():
        if domain != TARGET and len(problem.sources) < 2:
            continue
        rest = problem.hiding(np.union1d(held, problem.target), IGNORED)
        scores = rank(rest)
        for n, share in enumerate(_SHARES):
            predicted = rest.using(_top(scores, share)).predict(held)
            totals[n] += score(count_items(problem, held, predicted).sum(axis=0))
    return _SHARES[len(totals) - 1 - int(totals[::-1].argmax())]


def _sharing(problem: Problem, kept: ndarray) -> Problem:
    return problem.using(kept).noting(
        f"The domains share {kept.sum():,} of {len(kept):,} features."
    )


@step("chi-square", needs=["domains", "one label"])
def chi_square(problem: Problem, share: Share | None = None) -> Problem:
    """Share the features that depend most on the label, by the chi-square statistic.

    `share` is the part of the features to keep. By default, cross-validation chooses it.
    """
    share = _choose_share(problem, chi_square_scores) if share is None else share
    return _sharing(problem, _top(chi_square_scores(problem), share))


@step("da-1", needs=["domains", "one label"])
def alternating(problem: Problem, share: Share | None = None, rounds: Count = 3) -> Problem:
    """DA-1: choose the features and fit their weights in turn, at most `rounds` times (4.4.1).

    `share` is the part of the features to keep. By default, cross-validation chooses it.
    """
    share = _choose_share(problem, joint_scores) if share is None else share
    kept = _top(joint_scores(problem), share)
    for _ in range(rounds - 1):
        fit, last = problem.using(kept).fit, kept
        total = sum(fit.for_domain(domain).sparse for domain in _domains(problem))
        order = np.argsort(-np.square(total).sum(axis=1), kind="stable")
        kept = np.isin(np.arange(len(last)), order[: last.sum()])
        if (kept == last).all():
            break
    return _sharing(problem, kept)


@step("da-2", needs=["domains", "one label"])
def cross_validated(problem: Problem, share: Share | None = None) -> Problem:
    """DA-2: share the features whose weights agree between the domains (4.4.2).

    It keeps the best `share` of them, or by default all whose score is not negative.
    """
    scores = cross_domain_scores(problem)
    return _sharing(problem, scores >= 0 if share is None else _top(scores, share))
