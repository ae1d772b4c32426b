"""Weights that make a model lean towards the base's own label."""

from collections.abc import Sequence

import numpy as np
from numpy import ndarray

from ...adapt.problem import Problem
from ...crf.arrays import Weights
from ...features.base_labels import BASE, OWN_CODE, BaseLabels
from ...features.templates import Templates

# A trust is the log-odds added to the base's own label.
PRIOR_TRUST = 3.3  # a fit starts from a base that is right about 96% of the time


def base_codes(problem: Problem) -> ndarray:
    """(N,): the base's labels. One that the model lacks is O for entities, and else unknown."""
    given = problem.data.tokens.given[BASE]
    codes = problem.data.task.codes(given.words, problem.labels)[given.ids]
    return np.maximum(codes, 0) if problem.data.task.has_outside else codes


def base_features(problem: Problem) -> ndarray:
    """(F,) bool: the features that read the base's labels."""
    blocks = problem.featurizer.blocks
    mine = [isinstance(block.view, BaseLabels) for block in blocks]
    return np.repeat(mine, [len(block.index) for block in blocks])


def add_odds(
    problem: Problem, weights: Weights, view: type, codes: Sequence[str], odds: ndarray
) -> None:
    """Add the (codes, L) log-odds for tokens with these codes in a view. NoneType is for words."""
    featurizer, own = problem.featurizer, Templates([OWN_CODE])
    number = next(n for n, block in enumerate(featurizer.blocks) if type(block.view) is view)
    ids = featurizer.blocks[number].index.find(own.word_keys(own.hashes(codes))).ravel()
    rows = featurizer.block_bounds()[number] + ids[ids >= 0]
    np.add.at(weights.sparse, rows, problem.stages.temperature * odds[ids >= 0])


def trusting(problem: Problem, trust: float, weights: Weights | None = None) -> Weights:
    """A copy of the weights, or zeros, with a trust in the base."""
    shape = problem.n_labels, problem.inputs.dense.size, problem.n_features
    result = weights.grown(*shape) if weights else Weights.zeros(*shape)
    add_odds(problem, result, BaseLabels, problem.labels, np.eye(problem.n_labels) * trust)
    return result
