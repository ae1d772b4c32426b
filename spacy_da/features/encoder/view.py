"""A pretrained encoder's states as dense features."""

from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property
from importlib.util import find_spec
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy import ndarray

from ...crf.arrays import require_finite
from ...errors import InputError
from ...progress import stage
from ..tokens import Tokens
from ..views import State, TokenVectorView

if TYPE_CHECKING:
    from .transformer import Transformer

Memory = MutableMapping[tuple[str, ...], ndarray]  # states, by the encoder and then a text's words
_memory: ContextVar[Memory | None] = ContextVar("memory", default=None)


@contextmanager
def remembering(memory: Memory | None = None) -> Iterator[None]:
    """Keep the states of each text, so that an encoder that is not tuned reads it only once."""
    known = _memory.get() if memory is None else memory
    token = _memory.set({} if known is None else known)
    try:
        yield
    finally:
        _memory.reset(token)


def require_transformers() -> None:
    if not (find_spec("torch") and find_spec("transformers")):
        raise InputError(
            "An encoder needs torch and transformers: pip install 'spacy-da[transformers]'. "
            "A pipeline trained with --distill runs without them."
        )


@dataclass(frozen=True, eq=False)
class Encoder:
    """Which pretrained model gives the states, and how it is run. It is loaded when first used."""

    name: str  # a folder, or a name on Hugging Face
    tuned: dict[str, ndarray] = field(default_factory=dict)  # the parameters that differ from it
    depth: float = 1.0  # the share of its layers that are run, from the bottom

    def load(self) -> "Transformer":
        require_transformers()
        from .transformer import Transformer

        return Transformer(self.name, self.tuned, self.depth)

    @cached_property
    def transformer(self) -> "Transformer":
        return self.load()

    def __call__(self, tokens: Tokens) -> ndarray:
        """The tokens' states, as (N, width) float32."""
        known = None if self.tuned else _memory.get()
        known = {} if known is None else known
        own = f"{self.name} {self.depth}"
        keys = [(own, *tokens.text(*ends)) for ends in pairwise(tokens.starts.tolist())]
        if new := [key for key in dict.fromkeys(keys) if key not in known]:
            text = Tokens.of(key[1:] for key in new)
            with stage("encoding") as progress:
                states = self.transformer.encode(text.words, text.ids, text.starts, progress)
            known.update(zip(new, np.split(states, text.starts[1:-1]), strict=True))
        return np.concatenate([known[key] for key in keys], dtype=np.float32)


class EncoderStates(TokenVectorView):
    kind = "encoder"

    def __init__(self, encoder: Encoder, mean: ndarray, scale: ndarray) -> None:
        self.encoder, self.mean, self.scale, self.width = encoder, mean, scale, len(mean)

    @classmethod
    def standardising(cls, encoder: Encoder, states: ndarray, length: float) -> Self:
        """A view that gives each dimension of these states the mean 0 and the same variance.

        A few dimensions would otherwise dwarf the rest. `length` is the feature scale: the typical
        Euclidean length of a standardised state.
        """
        spread = states.std(axis=0, dtype=np.float64) + 1e-6
        scale = length / np.sqrt(states.shape[1]) / spread
        mean = states.mean(axis=0, dtype=np.float64)
        return cls(encoder, mean.astype(np.float32), scale.astype(np.float32))

    def vectors(self, tokens: Tokens) -> ndarray:
        states = self.encoder(tokens)
        states -= self.mean
        states *= self.scale
        return states

    def state(self) -> State:
        encoder = self.encoder
        tuned = {f"tuned.{name}": array for name, array in encoder.tuned.items()}
        settings: dict[str, Any]
        settings = {"name": encoder.name, "fingerprint": encoder.transformer.fingerprint}
        settings |= {"depth": encoder.depth}
        return settings, {"mean": self.mean, "scale": self.scale, **tuned}

    @classmethod
    def from_state(cls, settings: dict[str, Any], arrays: dict[str, ndarray]) -> Self:
        mean, scale = (arrays.pop(name).astype(np.float32) for name in ("mean", "scale"))
        require_finite("the encoder's means and scales", [mean, scale])
        tuned = {name.removeprefix("tuned."): array for name, array in arrays.items()}
        depth = float(settings.get("depth", 1))  # not in format 1
        if not 0 < depth <= 1:
            raise ValueError("the encoder's depth is not a share of its layers")
        encoder = Encoder(settings["name"], tuned, depth)
        if encoder.transformer.fingerprint != settings["fingerprint"]:
            raise InputError(
                f"The encoder {encoder.name} has other weights than when this model was trained. "
                "Restore them, or train again."
            )
        if mean.shape != (encoder.transformer.width,):
            raise ValueError("the encoder's means do not fit its width")
        return cls(encoder, mean, scale)
