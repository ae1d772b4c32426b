"""Whether the labelled sample can stand for the user's text, and whether it is finished.

The problem holds the sample and some unlabelled text, and nothing else. Rates are those that a
plain model predicts for text that it has not seen, so its bias is the same on both sides.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from ..adapt.findings import Unfinished, UnlikeRates
from ..adapt.folds import folds_of
from ..adapt.problem import Problem

_BY_CHANCE = 0.01  # a run that is likelier than this, for any label, needs no explanation
_MIN_RUN = 10  # texts
_MIN_FINDS, _AS_USUAL = 3, 0.6  # a model sees so many items in the run, at this share of its rate
_RIGHT = 1 / 3  # of its finds elsewhere, this share is in texts that have the label
_MIN_DEVIATIONS = 3.5
_UNLIKE, _FAR = 1.8, 2.5  # ratios of two rates
_SAMPLE = 20_000  # instances of the rest of the sample


class _Kinds(NamedTuple):
    """What is counted: each class, and for entities first any of them."""

    names: list[str | None]
    of_labels: ndarray  # (L + 1, kinds): whether an item opens with the label; the last is UNKNOWN

    @classmethod
    def of(cls, problem: Problem) -> "_Kinds":
        task = problem.data.task
        names: list[str | None] = list(task.classes(problem.labels)[0])
        table = np.eye(len(names), dtype=np.int32)[problem.classes]
        table *= task.opens_item(problem.labels)[:, None]
        if task.has_outside:
            names[0], table[:, 0] = None, table.sum(axis=1)
        return cls(names, np.vstack([table, 0 * table[:1]]))

    def counts(self, problem: Problem, sequences: ndarray, codes: ndarray) -> ndarray:
        """(sequences, kinds)"""
        if problem.data.task.has_sets:
            return (codes == 1).astype(np.int32)
        shape = len(sequences), len(self.of_labels)
        owners = np.repeat(np.arange(len(sequences)), problem.lengths[sequences])
        by_label = np.bincount(owners * shape[1] + codes % shape[1], minlength=np.prod(shape))
        return by_label.reshape(shape) @ self.of_labels


def unfinished(problem: Problem) -> Unfinished | None:
    """The least likely run of texts without some label, if a model of the rest sees it there."""
    if problem.data.task.layer.is_text:  # most such labels are rare
        return None
    kinds = _Kinds.of(problem)
    sample = problem.target[problem.has_label(problem.codes)[problem.target]]
    present = kinds.counts(problem, sample, problem.codes[problem.tokens(sample)]) > 0
    runs = [_least_likely_run(column) for column in present.T]
    kind = int(np.argmin([chance for chance, _ in runs]))
    chance, run = runs[kind][0], sample[runs[kind][1]]
    if chance * len(runs) > _BY_CHANCE or len(run) < _MIN_RUN:
        return None
    rest, finds, confirmed = problem.sample(np.setdiff1d(sample, run), _SAMPLE), np.zeros(2), 0
    for half in folds_of(problem, rest, 2):
        model = problem.only(np.setdiff1d(rest, half))
        found = [kinds.counts(problem, s, model.predict(s))[:, kind] for s in (run, half)]
        finds += [counts.sum() for counts in found]
        confirmed += found[1][present[np.searchsorted(sample, half), kind]].sum()
    in_run, usual = finds / [2 * problem.lengths[run].sum(), problem.lengths[rest].sum()]
    if confirmed < _RIGHT * finds[1]:  # such a model finds the label anywhere, which shows nothing
        return None
    if finds[0] < 2 * _MIN_FINDS or in_run < _AS_USUAL * usual:
        return None
    texts = np.unique(problem.data.records[run]).tolist()
    return Unfinished(problem.data.given[texts[0]].origin, len(texts), kinds.names[kind])


def _least_likely_run(present: ndarray) -> tuple[float, slice]:
    """The longest run of absences, and the chance of one so long in a shuffled sample."""
    places = np.flatnonzero(np.concatenate([[True], present, [True]]))
    gap = int(np.diff(places).argmax())
    run, n, k = slice(places[gap], places[gap + 1] - 1), len(present), present.sum()
    # Each of the k + 1 gaps is g long or more with the chance C(n - g, k) / C(n, k).
    return float((k + 1) * np.prod(1 - (run.stop - run.start) / (n - np.arange(k)))), run


def unlike_rates(problem: Problem, folds: Sequence[tuple[ndarray, Problem]]) -> UnlikeRates | None:
    """`folds` are parts of the sample, each with a solution that did not see it."""
    kinds, text = _Kinds.of(problem), problem.unlabeled
    if not len(text):
        return None
    sample = np.concatenate([fold for fold, _ in folds])
    shares = (
        np.array([problem.lengths[fold].sum() for fold, _ in folds]) / problem.lengths[sample].sum()
    )
    in_sample = np.vstack(
        [kinds.counts(problem, fold, model.predict(fold)) for fold, model in folds]
    )
    in_text = [kinds.counts(problem, text, model.predict(text)) for _, model in folds]
    (ours, our_variance), (theirs, their_variance) = (
        _log_rates(counts, problem.lengths[sequences])
        for counts, sequences in [(in_sample, sample), (np.tensordot(shares, in_text, 1), text)]
    )
    # Single entity types and tags come in bursts, so only their sum, or a class, can be judged.
    task = problem.data.task
    judged = slice(1 if task.has_outside else None if task.labels_whole_texts else 0)
    gaps = (ours - theirs)[judged]
    sure = np.abs(gaps) * (gaps**2 > _MIN_DEVIATIONS**2 * (our_variance + their_variance)[judged])
    if sure.max(initial=0) < np.log(_UNLIKE):
        return None
    kind = int(sure.argmax())
    return UnlikeRates(
        kinds.names[kind], float(np.exp(gaps[kind])), bool(sure[kind] > np.log(_FAR))
    )


def _log_rates(counts: ndarray, lengths: ndarray) -> tuple[ndarray, ndarray]:
    """Each kind's log of items per instance, and that ratio's variance over the texts."""
    totals = counts.sum(axis=0) + 1
    residuals = counts - np.outer(lengths, totals / lengths.sum())
    return np.log(totals / lengths.sum()), (np.square(residuals).sum(axis=0) + 1) / totals**2
