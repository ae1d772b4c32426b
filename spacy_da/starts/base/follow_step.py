"""Correcting a base pipeline as far as the target's labels bear out."""

import numpy as np
from numpy import ndarray

from ...adapt.counting import count_items
from ...adapt.folds import folds_of
from ...adapt.problem import Problem
from ...adapt.settings import Count, Rate, Share
from ...adapt.steps import step
from ...crf.arrays import Weights
from ...crf.decode import scores_of
from ...errors import InputError
from ...features.base_labels import BASE
from ...tasks.task import score
from . import names
from .leaning import PRIOR_TRUST, base_codes, base_features, trusting

STEP = "follow-base"
_TRUSTS = (0.0, 1.0, 2.0, 3.5, 5.0, 8.0)  # under the last, little is corrected
_UNTESTED_TRUST = 3.5  # where no held-out labels can choose, the base wins all but clear cases
_RATE = 0.67  # smaller steps than usual, so that a few labels do not undo the trust at the start
_SOURCE_DROPOUT = 0.3  # keeps the fit of the base's labels from memorising its mistakes
_SOURCE_EPOCHS = 4  # more would add only those mistakes
_TOLERANCE = 0.01  # more trust is preferred while it costs less than this share of the errors


@step(STEP)
def follow_base(
    problem: Problem, share: Share = 0.35, dropout: Rate = 0.45, folds: Count = 5
) -> Problem:
    """The mean of two fits of the target's labels, and a lean towards the base's own label.

    One fit starts from repeating the base. The other, with this `share`, cannot see the base's
    labels and starts from what the sources teach about words, so it can overrule them. For tags,
    cross-validation in `folds` sets the lean. For entities, see `names`.
    """
    if not base_features(problem).any():
        raise InputError(
            "The method follow-base needs --base PIPELINE, and a task of words or spans."
        )
    finds_names = problem.data.task.has_outside
    sources = [
        sequences
        for number, sequences in problem.sources.items()
        if problem.data.source_names[number] != BASE and not len(problem.target)
    ]
    taught = np.concatenate([problem.target_text, *sources])
    prepared = names.prepared(problem) if finds_names else problem
    blind = informed = _blind(prepared)
    if len(problem.source):
        of_source = blind.with_optimizer(dropout=_SOURCE_DROPOUT, epochs=_SOURCE_EPOCHS)
        informed = blind.replace(prior=of_source.source_model)
    seeing = prepared.replace(prior=trusting(problem, PRIOR_TRUST), start=None)
    seeing = seeing.with_rate(1 if finds_names else _RATE)

    def corrector(sequences: ndarray) -> Weights:
        fits = [p.only(sequences).with_optimizer(dropout=dropout) for p in (informed, seeing)]
        models = [names.steady_model(fit) if finds_names else fit.model for fit in fits]
        return Weights.mix(models, [share, 1 - share])

    labelled = np.intersect1d(taught, problem.labelled)
    if finds_names and len(labelled):
        blind = blind.with_optimizer(dropout=dropout)
        weights = names.keeping_names(problem, blind, corrector(taught), labelled)
    elif finds_names:  # nothing speaks against the base
        weights = trusting(problem, _TRUSTS[-1], corrector(taught))
    else:
        trust, parts = _UNTESTED_TRUST, folds_of(problem, problem.target, folds)
        if len(parts) > 1:
            trials = [_by_trust(problem, p, corrector(np.setdiff1d(taught, p))) for p in parts]
            errors = 1 - score(np.sum(trials, axis=0))
            trust = _TRUSTS[np.flatnonzero(errors <= errors.min() * (1 + _TOLERANCE))[-1]]
        weights = trusting(problem, trust, corrector(taught))
    return problem.only(taught).with_optimizer(dropout=dropout).solved_by(weights)


def _blind(problem: Problem) -> Problem:
    """Without the base's labels. All folds get the same arrays, and so share the source's fit."""

    def without_base() -> tuple[ndarray | None, Weights | None]:
        reads_base, inherited = base_features(problem), problem.prior and problem.prior.copy()
        if inherited is not None:
            inherited.sparse[reads_base[: len(inherited.sparse)]] = 0
        return problem.using(~reads_base).feature_penalties, inherited

    objects = problem.inputs, problem.feature_penalties, problem.prior
    penalties, prior = problem.shared_results.entry(("blind",), objects).get(without_base)
    return problem.replace(feature_penalties=penalties, prior=prior, start=None)


def _by_trust(problem: Problem, held: ndarray, weights: Weights) -> ndarray:
    """(trusts, 3): the correct, predicted and gold items of the held-out sequences."""
    scores, starts = scores_of(weights, problem.inputs, held)
    given = base_codes(problem)[problem.tokens(held)]
    lean = np.float32(problem.stages.temperature) * (given[:, None] == np.arange(scores.shape[1]))
    decoder = problem.decoder(weights.transitions)
    paths = [decoder.viterbi(scores + trust * lean, starts) for trust in _TRUSTS]
    return np.array([count_items(problem, held, path).sum(axis=0) for path in paths])
