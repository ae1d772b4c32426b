"""The estimator's `tagger_`, which has the methods of pycrfsuite.Tagger that read a model."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from ..crf.arrays import bounds
from ..crf.decode import Posterior, emission_scores
from ..errors import InputError
from ..features.dicts import as_text, encode
from .model import Model
from .model_file import to_bytes


class Info(NamedTuple):
    """As pycrfsuite's ParsedDump, in which counts and ids are strings."""

    header: dict[str, str]
    labels: dict[str, str]
    attributes: dict[str, str]
    transitions: dict[tuple[str, str], float]
    state_features: dict[tuple[str, str], float]


class _Sequence:
    def __init__(self, model: Model, scores: ndarray) -> None:
        self.scores, self._decoder, self._starts = scores, model.decoder, bounds([len(scores)])

    def best_path(self) -> ndarray:
        return self._decoder.viterbi(self.scores, self._starts)

    @cached_property
    def posterior(self) -> Posterior:
        return self._decoder.posterior(self.scores, self._starts)


class Tagger:
    """It has a current sequence: the last that was set, tagged, or predicted by the estimator."""

    def __init__(self, model: Model, domain: int) -> None:
        self.model, self.domain = model, domain
        self._sequence: _Sequence | None = None

    def labels(self) -> list[str]:
        """The model's labels, in the order in which training met them."""
        return list(self.model.labels)

    def set(self, xseq: Any) -> None:
        """Make `xseq`, a list of each token's features, the current sequence."""
        inputs, _ = encode([xseq], self.model.vocabulary, grow=False)
        self.set_scores(emission_scores(self.model.view(self.domain).weights, inputs))

    def set_scores(self, scores: ndarray) -> None:
        """Likewise, from the (tokens, W) `scores` that the estimator has already computed."""
        self._sequence = _Sequence(self.model, scores)

    def tag(self, xseq: Any = None) -> list[str]:
        """The best labels of `xseq`, or else of the current sequence."""
        if xseq is not None:
            self.set(xseq)
        return [self.model.labels[label] for label in self._current.best_path()]

    def marginal(self, y: str, pos: int) -> float:
        """The probability of the label `y` at position `pos` of the current sequence."""
        marginals = self._current.posterior.marginals
        if not 0 <= pos < len(marginals):
            raise InputError(f"The sequence has {len(marginals)} tokens, so no position {pos}.")
        return float(marginals[pos, self._number(y)] / marginals[pos].sum())

    def probability(self, yseq: Iterable[str]) -> float:
        """The probability that the current sequence has exactly the labels `yseq`."""
        current, path = self._current, np.array([self._number(y) for y in yseq], int)
        if len(path) != len(current.scores):
            raise InputError(
                f"The sequence has {len(current.scores)} tokens, but {len(path)} labels were given."
            )
        states = current.scores[np.arange(len(path)), path]
        steps = self.model.fit.shared.transitions[path[:-1], path[1:]]
        log_share = states.sum(dtype=float) + steps.sum(dtype=float) - current.posterior.log_z[0]
        return float(np.exp(min(log_share, 0)))

    def info(self) -> Info:
        """The labels, the attributes and the weights."""
        view, labels = self.model.view(self.domain), self.model.labels
        header = {
            "size": len(to_bytes(self.model)),
            "num_labels": len(labels),
            "num_attrs": len(view.attributes),
        }
        return Info(
            {name: str(count) for name, count in header.items()},
            {name: str(number) for number, name in enumerate(labels)},
            {name: str(number) for number, name in enumerate(view.attributes)},
            view.transitions,
            view.states,
        )

    def dump(self, filename: str | Path | None = None) -> None:
        """Write the weights as text to `filename`, or else print them."""
        view, lines = self.model.view(self.domain), []
        sections = [("TRANSITIONS", 1, view.transitions), ("STATE_FEATURES", 0, view.states)]
        for title, kind, weights in sections:
            rows = [f"  ({kind}) {a} --> {b}: {weight:f}" for (a, b), weight in weights.items()]
            lines += [f"{title} = {{", *rows, "}", ""]
        if filename is None:
            print("\n".join(lines))
        else:
            Path(filename).write_text("\n".join(lines), "utf-8", "surrogateescape")

    def close(self) -> None:
        """Forget the current sequence. There is no file to close."""
        self._sequence = None

    @property
    def _current(self) -> _Sequence:
        if self._sequence is None:
            raise InputError("The tagger has no sequence yet. Call set(xseq) or tag(xseq) first.")
        return self._sequence

    def _number(self, label: str) -> int:
        if as_text(label) not in self.model.labels:
            raise InputError(f"The model has no label {label!r}. See labels() for those it has.")
        return self.model.labels.index(as_text(label))
