"""Choosing by cross-validation on the target's labels, tempered by what usually works."""

import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy import ndarray

from ...crf.decode import scores_of
from ...progress import stage
from ...tasks.task import score
from ..problem import IGNORED, Problem
from ..recipes import Recipe
from ..resampling import on_new_documents, resampled_scores
from .choice import (
    BASELINE,
    Choice,
    Estimate,
    Menu,
    blended,
    keep_baseline,
    source_slice,
    target_folds,
)
from .label_free import estimate

_FOLDS = 4
_ENOUGH = 20_000  # held-out instances; further folds would add little
_MIN_SHARE = 0.15  # a candidate with less is left out of the blend

Scored = tuple[ndarray, ndarray]  # some instances' emission scores, and the transitions


class Trials:
    """Each candidate's scores on the folds, kept so that any blend can be judged as well."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self.source = problem, source_slice(problem)
        folds = target_folds(problem, _FOLDS)
        sizes = np.cumsum([0, *(problem.inputs.lengths[fold].sum() for fold in folds)])
        self.folds = [fold for fold, before in zip(folds, sizes, strict=False) if before < _ENOUGH]
        self.scored: list[list[Scored]] = []  # by candidate: the source slice, then each fold

    def add(self, start: Problem, recipe: Recipe, deadline: float) -> bool:
        scored = []
        for n, fold in enumerate(self.folds):
            if time.monotonic() > deadline:
                return False
            solved = recipe(start.hiding(np.concatenate([self.source, fold]), IGNORED))
            for held in [fold] if n else [self.source, fold]:
                scores = scores_of(solved.model, solved.inputs, held)[0]
                scored.append((scores, solved.model.transitions.copy()))
        self.scored.append(scored)
        return True

    def counts(self, shares: ndarray) -> tuple[ndarray, ndarray]:
        """A blend's counts on the source slice, and on the folds."""
        problem, counts = self._problem, []
        for held, *scored in zip([self.source, *self.folds], *self.scored, strict=True):
            scores, transitions = (np.tensordot(shares, x, 1) for x in zip(*scored, strict=True))
            path = problem.decoder(transitions).viterbi(scores, problem.starts(held))
            counts.append(problem.counts(held, path))
        return counts[0], np.concatenate(counts[1:])


def chances(counts: ndarray, expected: Sequence[float], spread: float, seed: int) -> ndarray:
    """Each candidate's probability of being the best, from its (sequences, 3) counts.

    Its lead over the favourite has the prior N(expected, spread^2), and the measured lead has
    the noise of a paired bootstrap. So a small sample moves the choice little.
    """
    measured, favourite = score(counts.sum(axis=1)), int(np.argmax(expected))
    samples = resampled_scores(counts, seed)
    noise = samples - samples[favourite]
    noise -= noise.mean(axis=1, keepdims=True)
    trust = spread**2 / (spread**2 + noise.var(axis=1))
    leads = trust * (measured - measured[favourite]) + (1 - trust) * np.array(expected)
    drawn = leads[:, None] + np.sqrt(trust)[:, None] * noise
    return np.bincount(drawn.argmax(axis=0), minlength=len(counts)) / drawn.shape[1]


def _forecast(problem: Problem, found: Estimate) -> Estimate:
    return replace(found, interval=on_new_documents(problem.data.task, found.gain, *found.interval))


def choose_by_labels(problem: Problem, menu: Menu, alike: bool, deadline: float) -> Choice:
    trials, represented = Trials(problem), menu.representation(problem)
    recipes = [BASELINE, *menu.candidates(menu.settings.with_labels)]
    with stage("cross-validating") as progress:
        for n, recipe in enumerate(recipes):
            if not trials.add(represented if n else problem, recipe, deadline):
                break
            progress((n + 1) / len(recipes))
    n, late = len(trials.scored), len(trials.scored) < len(recipes)
    if n < 2:
        return keep_baseline(problem, "nothing else could be tried", out_of_time=late)

    names = [BASELINE, *map(menu.full, recipes[1:n])]
    on_source, on_folds = zip(*map(trials.counts, np.eye(n)), strict=True)
    found = [_forecast(problem, estimate(counts, on_folds[0], problem.seed)) for counts in on_folds]
    tried = {recipe.name: result for recipe, result in zip(names, found, strict=True)}
    spread = menu.settings.spread
    expected = [0, *[-spread] * (n - 1)] if alike else [-1.5 * spread, 0, *[-spread / 3] * (n - 2)]
    shares = chances(np.array(on_folds), expected, spread, problem.seed)
    units = f"{found[0].size:,} labelled target {problem.data.task.units}"
    if shares[0] > (0.01 if alike else 0.5):
        evidence = f"cross-validation on {units} gave only weak evidence for adapting"
        return keep_baseline(problem, evidence, tried=tried, out_of_time=late)

    # A blend is usually better than its best member, so the odds are evened out.
    shares[0] = 0
    shares = np.sqrt(shares) / np.sqrt(shares).sum()
    shares[shares < min(_MIN_SHARE, shares.max())] = 0
    shares /= shares.sum()
    ranked = [k for k in np.argsort(-shares, kind="stable") if shares[k]]
    source, folds = trials.counts(shares)
    on_target = estimate(folds, on_folds[0], problem.seed)
    if on_target.interval[1] < 0:
        evidence = f"adapting lost in cross-validation on {units}"
        return keep_baseline(problem, evidence, tried=tried, out_of_time=late)
    return Choice(
        blended([recipes[k](represented) for k in ranked], shares[ranked].tolist()),
        [(names[k], float(shares[k])) for k in ranked],
        f"cross-validation on {units} favours it"
        if on_target.gain > 0
        else f"it usually helps, and cross-validation on {units} cannot rule that out",
        dict(tried),
        on_target=_forecast(problem, on_target),
        on_source=estimate(source, on_source[0], problem.seed) if len(source) else None,
        out_of_time=late,
    )
