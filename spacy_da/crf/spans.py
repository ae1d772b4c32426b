"""The probabilities of spans, from a chain in which each odd label is a B, and the next its I."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from .arrays import UNKNOWN
from .compile import kernel
from .lattice import Lattice, backward, predict, set_transitions
from .rows import select
from .simd import LANES, load, store

LEAST = 0.05  # a less probable span is not listed
NESTS, CROSSES, COINCIDES = 1, 2, 4  # how two spans can overlap, as bits


class Spans(NamedTuple):
    firsts: ndarray
    ends: ndarray
    labels: ndarray  # each one's B label
    chances: ndarray

    def taking(self, which: ndarray) -> "Spans":
        return Spans(*(column[which] for column in self))

    def keys(self, n_tokens: int, n_labels: int) -> ndarray:
        """Equal for equal spans, and in the order of the text."""
        return (self.firsts * np.int64(n_tokens + 1) + self.ends) * n_labels + self.labels


@kernel
def list_spans(
    scores: ndarray, starts: ndarray, transitions: ndarray, lattice: Lattice, out: Spans
) -> int:
    """P(B at t) * P(I | the label before) for each further token * P(no I next).

    The spans that start at one token exclude each other, so `out` needs 1 / LEAST rows for each.
    """
    set_transitions(lattice, transitions)
    count = 0
    for s in range(len(starts) - 1):
        first, n = starts[s], starts[s + 1] - starts[s]
        if n > 0:
            backward(lattice, scores[first:], n, 1e-4)
        for t in range(n):
            predict(lattice, t, UNKNOWN)
            for k in range(0, scores.shape[1], LANES):
                store(lattice.known, t, k, load(lattice.predicted, t, k))
            for at in range(select(lattice.known, t, LEAST, len(lattice.ids), lattice.ids)):
                begin = last = lattice.ids[at]
                chance, end = lattice.known[t, begin] * (begin % 2), t + 1
                while chance > LEAST:
                    goes_on = 0.0
                    if end < n:
                        goes_on = lattice.forward[last, begin + 1] * lattice.ahead[end, begin + 1]
                        goes_on = min(goes_on * lattice.reach[end, last], 1.0)
                    if chance * (1 - goes_on) > LEAST and count < len(out.firsts):
                        out.firsts[count], out.ends[count] = first + t, first + end
                        out.labels[count], out.chances[count] = begin, chance * (1 - goes_on)
                        count += 1
                    chance, last, end = chance * goes_on, begin + 1, end + 1
    return count


@kernel
def mark_overlaps(spans: Spans, ways: int, beaten: ndarray) -> int:
    """Mark each span that overlaps a likelier one in one of these ways, and count the pairs.

    The spans are in the order of their first tokens.
    """
    firsts, ends, _, chances = spans
    pairs = 0
    for a in range(len(firsts)):
        for b in range(a + 1, len(firsts)):
            if firsts[b] >= ends[a]:
                break
            way = CROSSES if firsts[a] < firsts[b] and ends[a] < ends[b] else NESTS
            way = COINCIDES if firsts[a] == firsts[b] and ends[a] == ends[b] else way
            if way & ways:
                beaten[b if chances[a] >= chances[b] else a] = True
                pairs += 1
    return pairs
