"""Views: further ways to see the tokens, which a step adds and a saved model keeps."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from importlib import import_module
from typing import Any, ClassVar, Self

from numpy import ndarray

from .tokens import Tokens

State = tuple[dict[str, Any], dict[str, ndarray]]  # JSON, and arrays

# A saved model names only a kind from this table, never a module, so code may move.
_KINDS = {
    "context": "features.context_vectors.ContextVectors",
    "cluster": "features.clusters.WordClusters",
    "base": "starts.base.view.BaseLabels",
    "base-by-kind": "starts.base.view.LabelsByKind",
    "word-kinds": "starts.base.view.WordKinds",
    "base-link": "starts.base.saved.SavedBase",
    "encoder": "starts.encoder.view.EncoderStates",
    "vectors": "starts.vectors.view.StoredVectors",
    "lent-vectors": "starts.vectors.view.LentVectors",
    "lexicon": "starts.lexicon.view.Lexicon",
}


def view_class(kind: str) -> Any:
    module, _, name = _KINDS[kind].rpartition(".")
    return getattr(import_module(f"spacy_da.{module}"), name)


class View(ABC):
    kind: ClassVar[str]

    def bind(self, vocab: Any) -> None:  # noqa: B027 (most views need no vocabulary)
        """Called with the vocabulary of the pipeline that the model is in."""

    @abstractmethod
    def state(self) -> State: ...

    @classmethod
    @abstractmethod
    def from_state(cls, settings: dict[str, Any], arrays: dict[str, ndarray]) -> Self:
        """Raises ValueError if the parts do not fit together."""


class CodeView(View):
    """Gives each token a short string, which templates then read in place of its word."""

    @abstractmethod
    def codes(self, tokens: Tokens) -> Tokens: ...


class WordVectorView(View):
    """Gives each word type a vector. A token's dense features are its own and its neighbours'."""

    OFFSETS = (-1, 0, 1)
    width: int

    @abstractmethod
    def vectors(self, words: Sequence[str]) -> ndarray:
        """(words, width) float32"""


class TokenVectorView(View):
    """Gives each token a vector that depends on its context."""

    width: int

    @abstractmethod
    def vectors(self, tokens: Tokens) -> ndarray:
        """(N, width) float32"""


class Projection:
    """Dense features that are a linear map of the sparse ones. A saved model has none: their
    weights fold into the sparse weights."""

    def __init__(self, matrix: ndarray) -> None:
        self.matrix = matrix  # (the first F features, width)
        self.width = matrix.shape[1]
