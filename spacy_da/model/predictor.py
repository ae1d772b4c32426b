"""A model's predictions on Docs."""

import os
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain, compress
from typing import Any
from weakref import WeakSet

import numpy as np
from numpy import ndarray
from spacy.tokens import Doc

from ..crf.arrays import aligned_zeros
from ..features.word_scores import WordScores
from .model import Model, Prediction
from .words import Batch, Hosts, WordTable

_CACHE_WORDS, _CACHE_BYTES = 60_000, 48 << 20


class Predictor:
    """A model with its caches, which are bounded and safe to share between threads."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._lock = threading.Lock()
        per_word = len(WordScores.offsets(model.featurizer)) * model.weights.matrix[0].nbytes
        per_word += model.stages.retyper.matrix[0].nbytes if model.stages.retyper else 0
        self._room = min(_CACHE_WORDS, _CACHE_BYTES // per_word)
        self._forget()
        _PREDICTORS.add(self)

    def after_fork(self) -> None:
        """The thread that held the lock does not exist in the child."""
        if self._lock.locked():
            self._lock = threading.Lock()
            self._forget()

    def _forget(self) -> None:
        self._words = WordTable(self.model.split)
        self._scores: WordScores | None = None
        self._types: tuple[ndarray, int] | None = None  # a table, and how many rows are filled

    def _type_scores(self, words: list[str]) -> ndarray | None:
        if (retyper := self.model.stages.retyper) is None:
            return None
        table, filled = self._types or (aligned_zeros(self._room, retyper.matrix.shape[1]), 0)
        table[filled : len(words)] = retyper.word_scores(words[filled:])
        self._types = table, len(words)
        return table

    def _score_tokens(self, docs: Sequence[Doc] | Hosts) -> tuple[Batch, ndarray, ndarray | None]:
        """The batch, its tokens' scores, and its word types' scores for the second stage."""
        with self._lock:
            whole = False
            try:
                batch = self._with_base_labels(self._words.read(docs))
                n_words = len(batch.tokens.words)
                if n_words > self._room:
                    batch = batch._replace(tokens=batch.tokens.compact())
                    scores = self._new_scores(len(batch.tokens.words))(batch.tokens)
                else:
                    self._scores = self._scores or self._new_scores(self._room)
                    scores, whole = self._scores(batch.tokens), True
                return batch, scores, self._type_scores(batch.tokens.words) if whole else None
            finally:
                if not whole:  # full, or interrupted halfway through a change
                    self._forget()

    def _with_base_labels(self, batch: Batch) -> Batch:
        if self.model.base is None:
            return batch
        tokens = self.model.base.with_base_labels(batch.tokens, batch.docs, batch.pieces)
        return batch._replace(tokens=tokens)

    def in_target_domain(self, docs: Sequence[Doc]) -> list[Doc]:
        base = self.model.base
        accepted = None if base is None else base.accepts(lambda: self._read(docs).tokens)
        return list(docs if accepted is None else compress(docs, accepted))

    def _read(self, docs: Sequence[Doc]) -> Batch:
        """With only the words that occur."""
        with self._lock:
            words = self._words
            caches = self._scores, self._types, words
            self._forget()  # in case reading is interrupted
            batch = words.read(docs)
            if len(words.words) <= self._room:
                self._scores, self._types, self._words = caches
            return batch._replace(tokens=batch.tokens.compact())

    def _new_scores(self, room: int) -> WordScores:
        return WordScores(self.model.featurizer, self.model.weights, room)

    def label_tokens(
        self,
        docs: Sequence[Doc] | Hosts,
        fix: Callable[[Batch], ndarray | None] = lambda _: None,
        probabilities: bool = False,
    ) -> tuple[Batch, Prediction]:
        """A label for each piece. `fix` gives the labels that are settled in advance."""
        batch, scores, type_scores = self._score_tokens(docs)
        options: Any = {"probabilities": probabilities, "type_scores": type_scores}
        return batch, self.model.predict(
            scores, batch.chains, lambda: batch.tokens, fixed=fix(batch), **options
        )

    def label_spans(self, docs: Sequence[Doc], spans: list[list[tuple[int, int]]]) -> ndarray:
        """(spans, L) probabilities, for each Doc's token ranges."""
        batch = self._read(docs)
        within = np.array(list(chain.from_iterable(spans)), np.int64).reshape(-1, 2)
        firsts = np.repeat(batch.doc_starts[:-1], [len(some) for some in spans])
        ranges = batch.pieces[within + firsts[:, None]]
        filled = ranges[:, 0] < ranges[:, 1]
        n_labels = len(self.model.labels)
        result = np.full(
            (len(ranges), n_labels), 0 if self.model.task.has_sets else 1 / n_labels, float
        )
        if filled.any():
            tokens, chains = (
                replace(batch.tokens, spans=ranges[filled]),
                np.arange(filled.sum() + 1),
            )
            scores = self.model.scores(tokens)
            prediction = self.model.predict(scores, chains, lambda: tokens, probabilities=True)
            result[filled] = prediction.of_classes()
        return result


def _after_fork() -> None:
    for predictor in _PREDICTORS:
        predictor.after_fork()


_PREDICTORS: WeakSet[Predictor] = WeakSet()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
