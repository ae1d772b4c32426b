"""Which labelled texts are held out together."""

from collections.abc import Hashable
from functools import partial

import numpy as np
from numpy import ndarray

from .corrections import RECURRING
from .partial import marks_only_entities
from .problem import Problem

MIN_LABELLED = 10  # with fewer distinct target texts, cross-validation says nothing
_MIN_SOURCE_TEXTS, _HELD_SOURCE_TEXTS = 100, 300


def folds_of(
    problem: Problem, sequences: ndarray, k: int, units: ndarray | None = None
) -> list[ndarray]:
    """Up to k groups of whole `units`, which are numbered from 0, and by default are the texts.

    Neighbours may share a document, so they stay together. Texts that have one class each are
    dealt out class by class.
    """
    if units is None:
        units = np.unique(problem.data.records[sequences], return_inverse=True)[1]
    n_units = units.max(initial=0) + 1
    which = units * k // n_units
    if problem.data.task.has_one_class and n_units == len(sequences):
        order = np.lexsort((problem.random().random(len(which)), problem.codes[sequences]))
        which[order] = np.arange(len(which)) % k
    return [sequences[which == fold] for fold in np.unique(which)]


def can_cross_validate(problem: Problem) -> bool:
    sequences = _labelled_target(problem)
    if marks_only_entities(problem, sequences):
        return False
    distinct = set(map(partial(_spelling, problem), problem.data.records[sequences].tolist()))
    return len(distinct) >= MIN_LABELLED and len(target_folds(problem, 2)) > 1


def has_documents(problem: Problem, least: int = 2) -> bool:
    """Whether the target's labels come from so many documents."""
    return len(np.unique(problem.data.documents_of(_labelled_target(problem)))) >= least


def target_folds(problem: Problem, k: int) -> list[ndarray]:
    """Folds of whole documents, or else of one document's sentences.

    A record that is repeated joins its first copy.
    """
    sequences, data = _labelled_target(problem), problem.data
    documents = data.documents_of(sequences)
    has_several = documents.any()
    homes: dict[Hashable, int] = {}
    which = np.zeros(len(problem.parts), int)
    for n, fold in enumerate(folds_of(problem, sequences, k, documents if has_several else None)):
        for sequence, text in zip(fold, data.records[fold].tolist(), strict=True):
            is_cut = any(data.given[text] is data.given.get(text + step) for step in (-1, 1))
            key = data.given[text].text if is_cut and has_several else _spelling(problem, text)
            which[sequence] = homes.setdefault(key, n)
    return [sequences[which[sequences] == n] for n in np.unique(which[sequences])]


def _labelled_target(problem: Problem) -> ndarray:
    return problem.target[problem.has_label(problem.codes)[problem.target]]


def _spelling(problem: Problem, text: int) -> Hashable:
    """The same for two copies of a text, unless it is short enough to recur by chance."""
    tokens = problem.data.tokens
    words = tokens.ids[tokens.starts[text] : tokens.starts[text + 1]]
    return words.tobytes() if len(words) >= RECURRING else text


def source_slice(problem: Problem) -> ndarray:
    """A tenth of each source, or about 300 of its texts, to measure what adapting costs there."""
    held = [np.empty(0, np.int64)]
    for number, sequences in problem.sources.items():
        texts = len(np.unique(problem.data.records[sequences]))
        noisy = number in problem.data.guessed_sources or number in problem.data.labellers
        if texts >= _MIN_SOURCE_TEXTS and not noisy:
            held.append(folds_of(problem, sequences, max(10, texts // _HELD_SOURCE_TEXTS))[-1])
    return np.concatenate(held)
