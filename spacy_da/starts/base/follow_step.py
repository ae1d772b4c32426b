"""Correcting a base pipeline as far as held-out target labels bear out."""

import numpy as np
from numpy import ndarray

from ...adapt.problem import Problem
from ...adapt.settings import Count, Rate, Share
from ...adapt.steps import step
from ...crf.arrays import Weights
from ...errors import InputError
from ...features.templates import Templates
from ...tasks.task import score
from .view import BASE, OWN_LABEL, BaseLabels

# A trust is the log-odds added to the base's own label. Under the last, little is corrected.
_TRUSTS = (0.0, 1.0, 2.0, 3.5, 5.0, 8.0)
_UNTESTED_TRUST = 3.5  # where no held-out labels can choose, the base wins all but clear cases
_PRIOR_TRUST = 3.3  # a fit starts from a base that is right about 96% of the time
_RATE = 0.67  # smaller steps than usual, so that a few labels do not undo that start
_SOURCE_DROPOUT = 0.3  # keeps the fit of the base's labels from memorising its mistakes
_TOLERANCE = 0.01  # more trust is preferred while it costs less than this share of the errors


def _base_features(problem: Problem) -> ndarray:
    """(F,) bool"""
    blocks = problem.featurizer.blocks
    mine = [isinstance(block.view, BaseLabels) for block in blocks]
    return np.repeat(mine, [len(block.index) for block in blocks])


def _copying(problem: Problem, trust: float) -> Weights:
    """Weights that repeat the base's label."""
    block = next(b for b in problem.featurizer.blocks if isinstance(b.view, BaseLabels))
    own, first = Templates([OWN_LABEL]), _base_features(problem).argmax()
    ids = block.index.find(own.word_keys(own.hashes(problem.data.labels))).ravel()
    weights = Weights.zeros(problem.n_labels, problem.inputs.dense.size, problem.n_features)
    weights.sparse[first + ids[ids >= 0], ids >= 0] = trust * problem.temperature
    return weights


def leaning_on_base(problem: Problem) -> Problem:
    """With a prior that repeats the base, added to any that the problem has."""
    priors = [_copying(problem, _PRIOR_TRUST), *([problem.prior] if problem.prior else [])]
    return problem.replace(prior=Weights.mix(priors, [1] * len(priors)))


@step("follow-base")
def follow_base(
    problem: Problem, share: Share = 0.35, dropout: Rate = 0.45, folds: Count = 5
) -> Problem:
    """The mean of two fits of the target's labels, and a lean towards the base's own label.

    One fit starts from repeating the base. The other, with this `share`, cannot see the base's
    labels and starts from what the sources teach about words, so it can overrule them.
    """
    reads_base = _base_features(problem)
    if not reads_base.any():
        raise InputError("The method follow-base needs --base PIPELINE, with the task pos or ner.")
    inherited = problem.prior and problem.prior.copy()
    if inherited is not None:
        inherited.sparse[reads_base[: len(inherited.sparse)]] = 0
    blind = problem.using(~reads_base).replace(prior=inherited, start=None)
    if len(problem.source):
        blind = blind.replace(prior=blind.with_optimizer(dropout=_SOURCE_DROPOUT).source_model)
    seeing = problem.replace(prior=_copying(problem, _PRIOR_TRUST), start=None).with_rate(_RATE)
    names, target = problem.data.source_names, problem.target
    given = [s for n, s in problem.sources.items() if names[n] != BASE and not len(target)]
    taught = np.concatenate([problem.target_text, *given])

    def corrector(sequences: ndarray) -> Weights:
        fits = [p.only(sequences).with_optimizer(dropout=dropout).model for p in (blind, seeing)]
        return Weights.mix(fits, [share, 1 - share])

    def trusting(weights: Weights, trust: float) -> Weights:
        return Weights.mix([weights, _copying(problem, trust)], [1, 1])

    trust, parts = _UNTESTED_TRUST, problem.folds(target, folds)
    if len(parts) > 1:
        by_fold = []
        for held in parts:
            weights = corrector(np.setdiff1d(taught, held))
            paths = [problem.predict(held, trusting(weights, trust)) for trust in _TRUSTS]
            by_fold.append([problem.counts(held, path) for path in paths])
        counts = np.concatenate(by_fold, axis=1)
        errors = 1 - score(counts.sum(axis=1))
        best = np.flatnonzero(errors <= errors.min() * (1 + _TOLERANCE))[-1]
        trust = _TRUSTS[best]
    solved = problem.only(taught).with_optimizer(dropout=dropout)
    return solved.solved_by(trusting(corrector(taught), trust))
