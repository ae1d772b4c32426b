"""One label per word per document: the tagger's form of a cache model."""

from collections.abc import Sequence

import numpy as np
from numpy import ndarray

from .attributes import hash_words


def word_groups(words: Sequence[str], ids: ndarray, documents: ndarray) -> ndarray:
    """(N,) numbers that are equal for the same spelling in the same document."""
    keys = hash_words(words, "text")[ids] + documents.astype(np.uint64) * np.uint64(2)
    return np.unique(keys, return_inverse=True)[1]


def consistency_bonus(marginals: ndarray, classes: ndarray, groups: ndarray) -> ndarray:
    """(N, L): the share of the word's other occurrences that take each label's class.

    One extra occurrence without an opinion makes a single witness count for half.
    """
    from scipy.sparse import csr_array

    n = len(groups)
    by_class = marginals @ np.eye(classes.max() + 1, dtype=np.float32)[classes]
    members = csr_array((np.ones(n, np.float32), groups, np.arange(n + 1)))
    others = (members.T @ by_class)[groups] - by_class
    return (others / np.bincount(groups)[groups, None])[:, classes]
