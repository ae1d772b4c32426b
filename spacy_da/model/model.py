"""A trained model: all that a component saves, and the one way in which labels are predicted."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from ..crf.arrays import Weights, aligned_empty, aligned_zeros, padded
from ..crf.decode import Decoder, SetDecoder, chances_of, emission_scores
from ..crf.spans import Spans
from ..features.attributes import hash_words
from ..features.consistency import Consistency, add_from_names, add_from_words
from ..features.featurizer import Featurizer
from ..features.index import KeyIndex
from ..features.names import Names
from ..features.tokens import Tokens
from ..tasks import Task
from ..tasks.entities import find_entities
from ..tokenization.conventions import Conventions
from .base_link import BaseLink
from .brackets import mend_brackets
from .calibration import Calibration
from .concepts import Concepts
from .lemma_choice import add_from_lemmas
from .retyper import Decoded, Retyper
from .span_choice import BACKWARDS, SOFTER, SpanChoice, candidates


class Stages(NamedTuple):
    """What turns the labels' scores into labels and probabilities, in the order of the work."""

    temperature: float = 1.0  # undoes the overconfidence that a margin gives to probabilities
    consistency: Consistency = Consistency()
    retyper: Retyper | None = None
    calibration: Calibration = Calibration()
    paired: tuple[int, ...] = ()  # see model.brackets, which runs before the retyper
    spans: SpanChoice | None = None  # if the weights have several heads
    lemmas: KeyIndex | None = None  # those of the labelled data, if the labels are edits


class Prediction(NamedTuple):
    """A label for each of N instances. The methods give calibrated probabilities."""

    path: ndarray
    posterior: Any  # a Posterior, which is not calibrated, if probabilities were asked for
    calibration: Calibration
    spans: Spans | None = None  # from all the heads, if there are several; the path is the first's

    def of_labels(self) -> ndarray:
        """(N,), for the labels of the path."""
        chosen = chances_of(self.path, self.posterior.marginals)
        return np.minimum(self.calibration.labels(chosen), 1)

    def of_entities(self, firsts: ndarray, ends: ndarray) -> ndarray:
        return self.calibration.entities(self.posterior.of_spans(firsts, ends))

    def of_classes(self) -> ndarray:
        """(N, L), where each instance is a mention or a document."""
        curve, marginals = self.calibration.labels, self.posterior.marginals.astype(float)
        if self.path.ndim == 1:
            return curve.of_classes(marginals)
        # spaCy gives a text the classes that reach 0.5, so none may stay on the wrong side of it.
        near_half = 0.5 + (marginals - 0.5) / 100
        shares = curve(marginals)
        return np.where(
            self.path, np.maximum(shares, near_half), np.minimum(shares, near_half - 1e-4)
        )


@dataclass(frozen=True, eq=False)
class Model:
    task: Task
    labels: list[str]
    featurizer: Featurizer
    weights: Weights
    stages: Stages = Stages()
    conventions: Conventions = field(default_factory=Conventions)
    vocabulary: KeyIndex = field(default_factory=KeyIndex)  # the words of the labelled data
    base: BaseLink | None = None
    concepts: Concepts | None = None

    def scores(self, tokens: Tokens) -> ndarray:
        """(N, W): each label's score. Training and tagging have faster ways to the same sums."""
        return emission_scores(self.weights, self.featurizer.inputs(tokens))

    def predict(
        self,
        scores: ndarray,
        chains: ndarray,
        read: Callable[[], Tokens],
        *,
        fixed: ndarray | None = None,
        probabilities: bool = False,
        type_scores: ndarray | None = None,
    ) -> Prediction:
        """The one way from scores, which it overwrites, to labels.

        `chains` are the bounds of the stretches that are decoded one by one. `read` gives their
        tokens, if a stage needs them. `fixed` has the labels that are settled in advance, and
        `type_scores` are the retyper's scores of the words, where those are at hand.
        """
        if self.stages.spans is not None:
            spans = self.stages.spans(*self.candidates(scores, chains, read))
            first, own = self._first_head, next(self._by_head(scores))
            prediction = first.predict(own, chains, read, probabilities=probabilities)
            chances = self.stages.calibration.entities(spans.chances)
            return prediction._replace(spans=spans._replace(chances=chances))
        decoder, (_, consistency, retyper, calibration, paired, *_) = self.decoder, self.stages
        lemmas = self.stages.lemmas
        tokens = read() if retyper or paired or lemmas or any(consistency) else None
        if tokens and lemmas and len(scores):
            path = decoder.viterbi(scores, chains)
            add_from_lemmas(scores, path, self.weights.transitions, tokens, self.labels, lemmas)
        names = None
        if tokens and any(consistency) and len(scores):
            names = self._add_from_documents(scores, chains, tokens, fixed)
        path = decoder.viterbi(scores, chains, fixed, overwrite=not (probabilities or tokens))
        if tokens and paired:
            mend_brackets(path, scores, self.weights.transitions, chains, tokens, paired, fixed)
        found = Decoded(
            path, decoder.posterior(scores, chains, fixed, path) if probabilities else None
        )
        if tokens and retyper:
            transitions, pull = self.weights.transitions, consistency.types
            found = retyper(found, scores, transitions, tokens, type_scores, names, pull)
        return Prediction(*found, calibration)

    def candidates(
        self, scores: ndarray, chains: ndarray, read: Callable[[], Tokens]
    ) -> tuple[Spans, ndarray]:
        """Where the weights hold several chains side by side: the likely spans, and their votes."""
        own = list(self._by_head(scores))
        if any(self.stages.consistency) and len(scores):
            self._first_head._add_from_documents(own[0], chains, read(), None)
        return candidates(self._span_decoders, own, chains)

    @property
    def n_heads(self) -> int:
        return self.weights.n_labels // len(self.labels)

    def _transitions(self, head: int) -> ndarray:
        own = slice(head * len(self.labels), (head + 1) * len(self.labels))
        return self.weights.transitions[own, own]

    @cached_property
    def _first_head(self) -> "Model":
        """It decodes scores, and cannot make any."""
        weights = Weights.zeros(len(self.labels), 0, 0)
        weights.transitions[:] = self._transitions(0)
        return replace(self, weights=weights).staged(spans=None)

    @cached_property
    def _span_decoders(self) -> list[Decoder]:
        allowed, temperature = self.task.allowed(self.labels), self.stages.temperature * SOFTER
        tables = [self._transitions(head) for head in range(self.n_heads)]
        tables[BACKWARDS] = tables[BACKWARDS].T
        return [Decoder(table, allowed, temperature) for table in tables]

    def _by_head(self, scores: ndarray) -> Iterator[ndarray]:
        n = len(self.labels)
        for first in range(0, self.weights.n_labels, n):
            own = aligned_zeros(len(scores), padded(n))
            own[:, :n] = scores[:, first : first + n]
            yield own

    def _add_from_documents(
        self, scores: ndarray, chains: ndarray, tokens: Tokens, fixed: ndarray | None
    ) -> Names | None:
        """Add to the scores what a first reading finds elsewhere in the same document."""
        decoder, weights, names = self.decoder, self.stages.consistency, None
        marginals = decoder.posterior(scores, chains, fixed).marginals
        if weights.reads_names:
            found = find_entities(self.labels, decoder.viterbi(scores, chains, fixed))
            names = Names.of(tokens, chains, *found)
            add_from_names(scores, marginals, names, weights)
        if weights.words:
            classes = self.task.classes(self.labels)[1]
            add_from_words(scores, marginals, classes, tokens.compact(), weights.words)
        return names

    def staged(self, **changes: Any) -> "Model":
        return replace(self, stages=self.stages._replace(**changes))

    def folded(self) -> "Model":
        """The same scores, without the projections that only training has."""
        featurizer, weights = self.featurizer.folded(self.weights, self.task.classifies_spans)
        return replace(self, featurizer=featurizer, weights=weights)

    def keeping(self, features: ndarray) -> "Model":
        """Without the sparse features where the (F,) mask is false."""
        old = self.weights
        rows = np.flatnonzero(np.append(np.ones(old.n_labels + old.n_dense, bool), features))
        matrix = old.matrix.astype(np.float32, copy=False).take(
            rows, axis=0, out=aligned_empty(len(rows), old.matrix.shape[1]), mode="clip"
        )
        weights = Weights(matrix, old.n_labels, old.n_dense)
        return replace(self, featurizer=self.featurizer.keeping(features), weights=weights)

    def knows(self, words: Sequence[str]) -> ndarray:
        return self.vocabulary.find(hash_words(words, "text")) >= 0

    def split(self, words: list[str]) -> list[list[str]]:
        """Each word as the training data would have cut it."""
        cuts = [[] if word.isspace() else self.conventions.split(word) for word in words]
        if several := [n for n, cut in enumerate(cuts) if len(cut) > 1]:
            for n, known in zip(several, self.knows([words[n] for n in several]), strict=True):
                cuts[n] = [words[n]] if known else cuts[n]
        return cuts

    @cached_property
    def decoder(self) -> Decoder:
        allowed = self.task.allowed(self.labels)
        decoder = SetDecoder if self.task.has_sets else Decoder
        return decoder(self.weights.transitions, allowed, self.stages.temperature)
