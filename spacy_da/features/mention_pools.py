"""The stretches of words that describe a mention as a whole."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from ..crf.arrays import Sparse, bounds, ranges
from .attributes import Slice, hash_slices
from .tokens import Tokens

# Word vectors are pooled over the first N_DENSE of these, and spellings over them all.
POOLS = ("inside", "last", "before", "sentence", "first", "left", "right")
N_DENSE = 4
_BEFORE = 3  # the words in the pool "before"
_SPELLINGS = [Slice("lower"), Slice("lower", -3, 3), Slice("brief")]


class Pool(NamedTuple):
    """Each row lists a stretch's word types, with the value 1 / sqrt(its length)."""

    stretches: Sparse
    rows: ndarray  # each mention's row; the mentions of one sentence share the sentence's


def spelling_keys(words: Sequence[str]) -> ndarray:
    """(words, 3) hashes of the word in lower case, its ending and its shape."""
    return hash_slices(words, _SPELLINGS) * np.array([1, 3, 5], np.uint64)


def pools(tokens: Tokens, firsts: ndarray, ends: ndarray) -> Iterator[Pool]:
    """In the order of POOLS. None reaches beyond the mention's sentence."""
    edges = np.append(np.flatnonzero(tokens.opens), len(tokens.ids))
    sentences = np.searchsorted(edges, firsts, side="right") - 1
    opens, closes = edges[sentences], np.maximum(edges[sentences + 1], ends)
    distinct, of_mention = np.unique(sentences, return_inverse=True)
    own = np.arange(len(firsts))
    for begin, end, rows in [
        (firsts, ends, own),
        (ends - 1, ends, own),
        (np.maximum(firsts - _BEFORE, opens), firsts, own),
        (edges[distinct], edges[distinct + 1], of_mention),
        (firsts, firsts + 1, own),
        (np.maximum(firsts - 1, opens), firsts, own),
        (ends, np.minimum(ends + 1, closes), own),
    ]:
        lengths = end - begin
        values = np.repeat(np.maximum(lengths, 1).astype(np.float32) ** -0.5, lengths)
        yield Pool(Sparse(bounds(lengths), tokens.ids[ranges(begin, lengths)], values), rows)
