"""Choosing the texts whose labels would teach a model most."""

import heapq
from collections.abc import Iterable
from hashlib import blake2b
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray
from scipy.sparse import csr_array

from ..data.records import Record
from ..tasks import Task

_UNSEEN_DOUBT = 0.2  # a model is often sure, and wrong, about a word that it never saw
_FLATTENING = 0.7  # keeps the commonest words from deciding alone
_REPEAT = 0.5  # what a word is still worth, each time that a chosen text holds it
_OVERHEAD, _SPAN_OVERHEAD = 1.0, 0.3  # a text costs its length, and so many mean lengths more
_BALANCE = 0.05  # the price of squared drift from the pool, in standard deviations of merit
# Doubtful words are entities more often than the model thinks. To get a set with the pool's true
# entity rate, faint chances are raised by this power, and the aim is set below their mean.
_FAINT, _ENTITY_AIM = 0.3, 0.8
_REACH = 0.5  # standard deviations: an aim that few texts meet would leave no choice


class Pool(NamedTuple):
    """R texts with N instances, as a model sees them. W counts the lower-case words."""

    lengths: ndarray  # (R,) tokens
    owners: ndarray  # (N,) each instance's text
    words: Any  # (N, W) sparse: the words of each instance
    unseen: ndarray  # (N,) the share of those that the model was not trained on
    doubts: ndarray  # (N,) 1 - the best label's probability
    leanings: ndarray  # (N, any): see `leanings`


def distinct_sample(
    records: Iterable[Record], max_characters: int, min_records: int, seed: int
) -> list[Record]:
    """The distinct texts with the lowest hashes: an even sample of a stream of any length."""
    kept: dict[int, Record] = {}
    highest_first: list[int] = []
    size, ceiling, salt = 0, 2**64, seed.to_bytes(8)
    for record in records:
        key = int.from_bytes(blake2b(record.text.encode(), digest_size=8, salt=salt).digest())
        if key >= ceiling or key in kept:
            continue
        kept[key], size = record, size + len(record.text)
        heapq.heappush(highest_first, -key)
        while size > max_characters and len(kept) > min_records:
            ceiling = -heapq.heappop(highest_first)
            size -= len(kept.pop(ceiling).text)
    return list(kept.values())


def leanings(task: Task, marginals: ndarray) -> ndarray:
    """What the chosen texts must keep at the pool's level, since training takes shares from
    them: how entity-like each token is, or each class's probability."""
    if task.name == "ner":
        return np.clip(1 - marginals[:, :1], 1e-6, 1) ** _FAINT
    return marginals if task.classifies_spans else np.zeros((len(marginals), 0))


def _drifts(task: Task, pool: Pool, by_text: Any) -> ndarray:
    """(R, any): how far each text would pull a set from its aims, in standard deviations."""
    entities = task.name == "ner" and pool.leanings.size  # without a model there are none
    traits = np.column_stack([pool.leanings, pool.unseen]) if entities else pool.leanings
    drifts = by_text @ (traits - traits.mean(axis=0))
    spreads = np.maximum(drifts.std(axis=0), 1e-6)
    if entities:
        shortfall = (1 - _ENTITY_AIM) * traits[:, 0].mean() * pool.lengths
        drifts[:, 0] += shortfall * min(1, _REACH * spreads[0] / shortfall.mean())
    return drifts / spreads


def choose(task: Task, pool: Pool, n: int) -> list[int]:
    """Up to n texts, the most useful first.

    A word's worth is the errors expected on it in the whole pool, so a text has merit if it is
    both uncertain and representative. Chosen words lose worth, which makes the set diverse.
    """
    n_texts, n_instances = len(pool.lengths), len(pool.owners)
    places = pool.owners, np.arange(n_instances)
    by_text = csr_array((np.ones(n_instances), places), (n_texts, n_instances))
    doubts = pool.doubts + _UNSEEN_DOUBT * pool.unseen
    worth = (pool.words.T @ doubts) ** _FLATTENING
    covers = (by_text @ pool.words).sign()
    sizes = np.bincount(pool.owners, minlength=n_texts)
    if task.classifies_spans:  # one label stands for many words, so its own doubt counts too
        own = np.sqrt(by_text @ doubts / np.maximum(sizes, 1))
        per_cost = own / (pool.lengths + _SPAN_OVERHEAD * pool.lengths.mean())
    else:
        per_cost = 1 / (pool.lengths + _OVERHEAD * pool.lengths.mean())
    drifts = _drifts(task, pool, by_text)
    chosen, left, drift = [], sizes > 0, np.zeros(drifts.shape[1])
    for _ in range(min(n, left.sum())):
        merit = covers @ worth * per_cost
        merit = merit / max(merit.std(), 1e-12) - _BALANCE * np.square(drift + drifts).sum(axis=1)
        best = int(np.where(left, merit, -np.inf).argmax())
        chosen.append(best)
        left[best] = False
        drift += drifts[best]
        worth[covers.indices[covers.indptr[best] : covers.indptr[best + 1]]] *= _REPEAT
    return chosen
