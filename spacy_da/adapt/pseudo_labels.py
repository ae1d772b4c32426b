"""What the methods that label the unlabelled text share."""

import numpy as np
from numpy import ndarray

from ..crf.arrays import SOFT, UNKNOWN
from ..crf.decode import chances_of
from .data import RUN
from .likeness import likest
from .problem import Problem

SURE = 0.6  # a student does not learn a corrected label that is less probable


def text_to_label(problem: Problem, size: int) -> ndarray:
    """About `size` instances of the unlabelled text. For tokens, the likest to the target's."""
    data, text = problem.data, problem.unlabeled
    if data.task.classifies_spans or not len(problem.target) or not len(text):
        return problem.sample(text, size)
    # Passages are of whole documents, unless those are very long.
    places, opens = np.arange(len(text)), np.diff(data.documents_of(text), prepend=-1) != 0
    within = places - np.maximum.accumulate(places * opens)
    passages = (places - within % (10 * RUN)) // RUN
    sizes = np.bincount(passages, problem.lengths[text]).astype(int)
    words, wanted = data.tokens.ids[problem.tokens(text)], data.word_counts(problem.target)
    return text[likest(words, sizes, wanted, size)[passages]]


def surest(
    problem: Problem, labels: ndarray, confidence: ndarray, share: ndarray | float
) -> ndarray:
    """The labels of the surest `share` of each class; UNKNOWN elsewhere. It may differ by label."""
    classes = problem.classes[labels]
    order = np.lexsort((problem.random().random(len(labels)), -confidence, classes))
    sizes = np.bincount(classes)
    ranks = np.arange(len(labels)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    kept = np.zeros(len(labels), bool)
    shares = np.broadcast_to(share, problem.n_labels)[labels[order]]
    kept[order] = ranks < shares * np.repeat(sizes, sizes)
    return np.where(kept, labels, UNKNOWN)


def guess(problem: Problem, sequences: ndarray, share: ndarray | float) -> ndarray:
    """The model's best path, where it is surest."""
    path, marginals = problem.decode(sequences)
    marginals[np.arange(len(path)), path] = 0  # 1 - p would round to 0 for the surest
    return surest(problem, path, -marginals.sum(axis=1), share)


def sure_labels(teacher: Problem, sequences: ndarray, threshold: float) -> ndarray:
    """The teacher's best path for a student to learn, and UNKNOWN where it is less probable."""
    path, marginals = teacher.decode(sequences)
    return np.where(chances_of(path, marginals) >= threshold, path, UNKNOWN)


def with_guesses(problem: Problem, sequences: ndarray, codes: ndarray | int) -> Problem:
    """Pseudo-labels wherever the text has no label yet."""
    own = problem.codes[problem.tokens(sequences)]
    return problem.relabelled(sequences, np.where(own >= 0, own, codes))


def with_soft_labels(problem: Problem, instances: ndarray, shares: ndarray) -> Problem:
    """Soft labels wherever the text has no hard label, in place of any earlier soft ones."""
    codes = np.where(problem.codes <= SOFT, UNKNOWN, problem.codes)
    free = codes[instances] < 0
    codes[instances[free]] = SOFT - np.flatnonzero(free)
    return problem.replace(codes=codes, soft=shares / shares.sum(axis=1, keepdims=True))
