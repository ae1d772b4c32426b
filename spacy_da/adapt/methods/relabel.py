"""Correcting a source whose labeller errs: the thesis's labelling difference (Jiang 2008, 3.2).

A corrector learns from the target's labels what each labeller's label means, in its context. It
then labels the whole source anew. It needs the labellers, so only its labels are kept.
"""

import numpy as np
from numpy import ndarray

from ...crf.arrays import UNKNOWN, Dense, Weights, padded
from ...features.attributes import hash_words
from ..corrections import first_copies
from ..partial import marks_only_entities
from ..problem import Problem
from ..pseudo_labels import SURE, sure_labels
from ..settings import Amount, Rate, Share
from ..steps import method
from .retype import retype

_SCALE = 2.0  # the feature scale of a labeller's label
_CORRECTOR_TRUST = 0.7  # its first stage knows the labellers' types, which the second does not
_CORRECTOR_DROPOUT = 0.5  # as in fine-tuning, since it learns from few labels


@method("relabel", needs=["source", "target"])
def relabel(
    problem: Problem, trust: Amount = 4.0, threshold: Share = SURE, dropout: Rate = 0.4
) -> Problem:
    """Before it has learnt anything, the corrector adds `trust` to the labellers' label.

    New labels that are less probable than `threshold` become unknown. Some of the others are still
    wrong, so later fits use at least this `dropout`.
    """
    numbers = [n for n in problem.data.labellers or problem.sources if n in problem.sources]
    noisy = np.flatnonzero(np.isin(problem.parts, numbers))
    originals = first_copies(problem, noisy)
    kept = np.unique(originals[noisy])  # several labellers may have labelled one text
    given = [_labels_of(problem, number, originals, kept) for number in numbers]
    if not given:
        return problem
    corrector = _corrector(problem, given, trust)
    problem = problem.relabelled(kept, sure_labels(corrector, kept, threshold))
    problem = problem.scaled(np.setdiff1d(noisy, kept), 0)
    return problem.with_optimizer(dropout=max(dropout, getattr(problem.optimizer, "dropout", 0)))


def _labels_of(problem: Problem, number: int, originals: ndarray, kept: ndarray) -> ndarray:
    """(N,): a source's labels. A model of it stands in for texts that it did not label."""
    source, labeller = problem.sources[number], problem.data.labellers.get(number)
    codes = labeller.codes.copy() if labeller else _on_copies(problem, source, originals)
    wanted = np.concatenate([kept, problem.target])
    lacking = wanted[~problem.has_label(codes)[wanted]]
    if len(lacking) and not marks_only_entities(problem, source):  # that model would know no O
        model = problem.only(source).source_model
        codes[problem.tokens(lacking)] = problem.staged(retyper=None).predict(lacking, model)
    return codes


def _on_copies(problem: Problem, source: ndarray, originals: ndarray) -> ndarray:
    """(N,): a source's labels, on its own texts and on every copy of them."""
    own = np.full(len(originals), -1)
    own[originals[source]] = source
    own = own[originals]
    own[source] = source
    copies, codes = np.flatnonzero(own >= 0), np.full_like(problem.codes, UNKNOWN)
    codes[problem.tokens(copies)] = problem.codes[problem.tokens(own[copies])]
    return codes


def _corrector(problem: Problem, given: list[ndarray], trust: float) -> Problem:
    """The target alone, with features for the labellers' labels of each instance and its word."""
    n_labels, classes = problem.n_labels, problem.classes
    blocks = [_as_features(codes, n_labels) for codes in given]
    priors = [np.eye(padded(n_labels), n_labels) / np.sqrt(len(given))] * len(given)
    if not problem.data.task.classifies_spans:
        blocks.append(_word_shares(problem, given))
        priors.append(np.eye(blocks[-1].size)[:, classes])
    inputs = problem.inputs._replace(dense=Dense.join([problem.inputs.dense, *blocks]))
    prior = Weights.zeros(n_labels, inputs.dense.size, 0)
    prior.dense[problem.inputs.dense.size :] = trust / _SCALE * np.vstack(priors)
    alone = problem.only(problem.target).with_optimizer(dropout=_CORRECTOR_DROPOUT)
    alone = alone.replace(inputs=inputs, prior=prior, start=None, specific={}, after_fit=())
    alone = alone.replace(variants=())  # no labeller has seen them
    return retype(alone, trust=_CORRECTOR_TRUST)


def _as_features(codes: ndarray, n_labels: int) -> Dense:
    if codes.ndim == 2:  # a yes speaks for its class, and a no against it
        signs = np.where(codes == UNKNOWN, 0, codes - 0.5)
        return Dense.of(_SCALE * np.pad(signs, [(0, 0), (0, padded(n_labels) - n_labels)]))
    one_hot = np.eye(n_labels + 1, padded(n_labels), -1, np.float32)  # the first row is UNKNOWN's
    return Dense(_SCALE * one_hot, np.maximum(codes, UNKNOWN)[:, None] + 1)


def _word_shares(problem: Problem, given: list[ndarray]) -> Dense:
    """How the labellers class each word over all its occurrences, which evens out their slips."""
    tokens, classes = problem.data.tokens, problem.classes
    words = np.unique(hash_words(tokens.words), return_inverse=True)[1].astype(np.int32)[tokens.ids]
    counts = np.zeros((len(tokens.words), padded(classes.max() + 1)), np.float32)
    for codes in given:
        np.add.at(counts, (words[codes >= 0], classes[codes[codes >= 0]]), 1)
    return Dense(_SCALE * counts / (counts.sum(axis=1, keepdims=True) + 1), words[:, None])
