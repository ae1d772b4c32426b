"""Choosing spans that may overlap, by their probabilities in several chains."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy import ndarray

from ..crf.decode import Decoder
from ..crf.spans import COINCIDES, CROSSES, NESTS, Spans, mark_overlaps

# The second chain runs from right to left, so it knows where spans end as the first knows where
# they start. Its errors are then unlike the first's.
BACKWARDS = 1
SOFTER = 1.67  # times the temperature of a single chain


class SpanChoice(NamedTuple):
    threshold: float = 0.33  # for a span's vote
    never: int = 0  # the ways in which the labelled spans hardly ever overlap

    def __call__(self, spans: Spans, votes: ndarray) -> Spans:
        """Of the spans that `candidates` gives."""
        kept = np.flatnonzero(votes > self.threshold)
        beaten = np.zeros(len(kept), bool)
        mark_overlaps(spans._replace(chances=votes).taking(kept), self.never, beaten)
        return spans.taking(kept[~beaten])

    @classmethod
    def from_json(cls, saved: Sequence[Any]) -> Self:
        choice = cls(float(saved[0]), int(saved[1]))
        if not (
            math.isfinite(choice.threshold) and 0 <= choice.never <= NESTS | CROSSES | COINCIDES
        ):
            raise ValueError("a setting is out of range")
        return choice


def candidates(
    decoders: Sequence[Decoder], scores: Sequence[ndarray], chains: ndarray
) -> tuple[Spans, ndarray]:
    """Each span with its highest probability in any chain, and its vote.

    A nested span is in one chain only, so one sure chain must do, though two that agree count more.
    """
    found, n = [], int(chains[-1])
    for number, (decoder, own) in enumerate(zip(decoders, scores, strict=True)):
        if number == BACKWARDS:
            ends, firsts, *rest = decoder.spans(own[::-1].copy(), n - chains[::-1])
            found.append(Spans(n - firsts, n - ends, *rest))
        else:
            found.append(decoder.spans(own, chains))
    every = Spans(*map(np.concatenate, zip(*found, strict=True)))
    keys = every.keys(n, decoders[0].n_labels)
    _, firsts, numbers = np.unique(keys, return_index=True, return_inverse=True)
    highest = np.zeros(len(firsts), np.float32)
    np.maximum.at(highest, numbers, every.chances)
    votes = np.bincount(numbers, every.chances, len(firsts)) / 2 + highest / 4
    return every.taking(firsts)._replace(chances=highest), votes.astype(np.float32)
