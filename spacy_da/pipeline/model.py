"""A trained model: all that a component saves."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from numpy import ndarray

from ..crf.arrays import Weights
from ..crf.decode import Decoder
from ..features.attributes import hash_words
from ..features.featurizer import Featurizer
from ..features.index import KeyIndex
from ..starts.base.correction import Base
from ..tasks import Task
from ..tokenization.conventions import Conventions


@dataclass(frozen=True, eq=False)
class Model:
    task: Task
    labels: list[str]
    featurizer: Featurizer
    weights: Weights
    conventions: Conventions
    vocabulary: KeyIndex  # the words of the labelled data
    consistency: float = 0.0
    temperature: float = 1.0
    base: Base | None = None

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
        return Decoder(self.weights.transitions, self.task.allowed(self.labels), self.temperature)
