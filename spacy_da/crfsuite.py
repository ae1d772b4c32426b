"""An estimator with the interface of sklearn_crfsuite.CRF, on this package's engine."""

import logging
import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy import ndarray
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from .crf.adagrad import AdaGrad
from .crf.arrays import Inputs, Sparse, Weights, any_order, padded
from .crf.decode import Decoder, scores_of
from .crf.objective import Fit, Objective
from .data.records import MAX_LABELS
from .errors import InputError
from .features.dicts import as_text, encode

__all__ = ["CRF"]

logger = logging.getLogger("spacy_da")

# Heavy damping and no skipped gradients bring it near the exact optimum, which CRFsuite finds.
_OPTIMISER = AdaGrad(
    8, min_visits=10_000, max_epochs=30, rate=2.5, damping=30, decay=0.03, negligible=0
)
_SMALLEST_WEIGHT = 1e-3  # smaller ones are dropped, or every attribute would list every label
_SHARED = -1  # in place of a domain's number


@dataclass(frozen=True, eq=False)
class _Model:
    labels: list[str]
    attributes: dict[str, int]
    domains: dict[Hashable, int]
    fit: Fit
    _views: dict[int, "_View"] = field(default_factory=dict)

    def view(self, domain: int) -> "_View":
        if domain not in self._views:
            self._views[domain] = _View(self.fit.for_domain(domain), self.labels, self.attributes)
        return self._views[domain]

    @cached_property
    def decoder(self) -> Decoder:
        return Decoder(self.fit.shared.transitions, any_order(len(self.labels)))

    def __reduce__(self) -> tuple[Any, ...]:
        return _Model, (self.labels, self.attributes, self.domains, self.fit)  # not the caches


@dataclass(frozen=True, eq=False)
class _View:
    """The weights that one domain sees."""

    weights: Weights
    labels: list[str]
    ids: dict[str, int]

    def _named(self, matrix: ndarray, names: Iterable[str]) -> dict[tuple[str, str], float]:
        rows, columns = np.nonzero(matrix)
        firsts, seconds = np.array(list(names), object), np.array(self.labels, object)
        keys = zip(firsts[rows], seconds[columns], strict=True)
        return dict(zip(keys, matrix[rows, columns].tolist(), strict=True))

    @cached_property
    def states(self) -> dict[tuple[str, str], float]:
        return self._named(self.weights.sparse, self.ids)

    @cached_property
    def transitions(self) -> dict[tuple[str, str], float]:
        return self._named(self.weights.transitions, self.labels)

    @cached_property
    def attributes(self) -> list[str]:
        used = np.count_nonzero(self.weights.sparse, axis=1)
        return [name for name, number in self.ids.items() if used[number]]


class CRF(BaseEstimator):
    """A linear-chain CRF over python-crfsuite's feature dicts. See docs/crfsuite.md.

    It minimises -log likelihood + c1 |w|_1 + c2 |w|^2, in at most `max_iterations` passes.
    With `warm_start`, w is the distance from the last fit. `target_domain` is the domain that
    predictions and the fitted attributes use, of those given to `fit`.
    """

    def __init__(
        self,
        algorithm: str | None = None,
        min_freq: float | None = None,
        all_possible_states: bool | None = None,
        all_possible_transitions: bool | None = None,
        c1: float | None = None,
        c2: float | None = None,
        max_iterations: int | None = None,
        *,
        verbose: bool = False,
        warm_start: bool = False,
        target_domain: Hashable = None,
        **lacking: Any,
    ) -> None:
        for name, value in lacking.items():
            if value is not None and value is not False:
                raise InputError(
                    f"CRF has no option {name} (given {value!r}). Remove it; the options are "
                    f"{', '.join(self._get_param_names())}. Save and load models with pickle."
                )
        self.algorithm = algorithm
        self.min_freq = min_freq
        self.all_possible_states = all_possible_states
        self.all_possible_transitions = all_possible_transitions
        self.c1 = c1
        self.c2 = c2
        self.max_iterations = max_iterations
        self.verbose = verbose
        self.warm_start = warm_start
        self.target_domain = target_domain

    def fit(
        self,
        X: Iterable[Any],
        y: Iterable[Iterable[str]],
        X_dev: Iterable[Any] | None = None,
        y_dev: Iterable[Iterable[str]] | None = None,
        *,
        sample_weight: Any = None,
        domain: Any = None,
    ) -> "CRF":
        """`sample_weight` and `domain` hold one value per sequence."""
        self._check_options()
        if (X_dev is None) != (y_dev is None):
            raise InputError("Only one of X_dev and y_dev was given. Pass both, or neither.")
        warm = self.warm_start and self.__sklearn_is_fitted__()
        inputs, attributes = encode(X, self._model.attributes if warm else {}, grow=True)
        labels, codes = _number_labels(y, inputs.lengths, self._model.labels if warm else [])
        weights = _sequence_weights(sample_weight, inputs.lengths)
        names = [] if domain is None else _per_sequence("domain", domain, len(weights))
        domains = {name: number for number, name in enumerate(dict.fromkeys(names))}
        if domains:
            _domain_number(self.target_domain, domains)
        if self.min_freq:
            inputs = _without_rare(inputs, len(attributes), codes, self.min_freq)
        inputs, scales = _scaled(inputs, len(attributes))
        prior = None
        if warm:
            earlier = self._model.view(self._model.domains.get(self.target_domain, _SHARED))
            prior = earlier.weights.grown(len(labels), 0, len(attributes))
            prior.sparse[:] *= scales[:, None]
        c1, c2 = self.c1 or 0.0, 1.0 if self.c2 is None else self.c2
        objective = Objective(
            inputs,
            len(attributes),
            any_order(len(labels)),
            codes,
            sequence_weights=weights,
            domains=np.array([domains[name] for name in names]) if domains else None,
            penalty=c2,
            feature_penalties=c2 / scales**2,
            specific=dict.fromkeys(domains.values(), c2),
            prior=prior,
            l1=c1 / np.concatenate([np.ones(len(labels)), scales]),
        )
        fit = self._optimiser().fit(objective)
        for ids, rows in [(np.arange(len(scales)), fit.shared.sparse), *fit.specific.values()]:
            rows *= np.abs(rows) >= _SMALLEST_WEIGHT
            rows /= scales[ids, None]
        self._model: _Model = _Model(labels, attributes, domains, fit)

        level = logging.WARNING if self.verbose else logging.DEBUG
        logger.log(level, "CRF %s; loss in the last: %.1f", fit.stopped, fit.loss)
        if X_dev is not None and y_dev is not None:
            logger.log(level, "Accuracy on X_dev: %.4f", self.score(X_dev, y_dev))
        return self

    def _check_options(self) -> None:
        if self.algorithm not in (None, "lbfgs", "l2sgd"):
            raise InputError(
                f"CRF has no algorithm={self.algorithm!r}. Remove it: every fit maximises the "
                "likelihood, as 'lbfgs' and 'l2sgd' do."
            )
        for name in ("all_possible_states", "all_possible_transitions"):
            if getattr(self, name) not in (None, True):
                raise InputError(
                    f"CRF has no {name}={getattr(self, name)!r}. Remove it: every possible "
                    "weight is learnt. For a sparse model, set c1."
                )
        for name in ("c1", "c2", "min_freq", "max_iterations"):
            value = getattr(self, name)
            kind, least = (Integral, 1) if name == "max_iterations" else (Real, 0)
            if value is not None and not (
                isinstance(value, kind) and least <= float(value) < math.inf
            ):
                noun = "a whole number" if least else "a number"
                raise InputError(f"{name} is {value!r}. Give {noun} of {least} or more.")

    def _optimiser(self) -> AdaGrad:
        most = min(int(self.max_iterations or _OPTIMISER.max_epochs), _OPTIMISER.max_epochs)
        return replace(_OPTIMISER, epochs=min(most, _OPTIMISER.epochs), max_epochs=most)

    def predict(self, X: Iterable[Any], *, domain: Any = None) -> ndarray:
        """An object array with a list of labels per sequence."""
        return np.array(self._predict(X, domain), dtype=object)

    def predict_single(self, xseq: Any) -> list[str]:
        return self._predict([xseq], None)[0]

    def predict_marginals(self, X: Iterable[Any], *, domain: Any = None) -> ndarray:
        """An object array with a list of {label: probability} per sequence."""
        return np.array(self._marginals(X, domain), dtype=object)

    def predict_marginals_single(self, xseq: Any) -> list[dict[str, float]]:
        return self._marginals([xseq], None)[0]

    def score(
        self,
        X: Iterable[Any],
        y: Iterable[Iterable[str]],
        *,
        sample_weight: Any = None,
        domain: Any = None,
    ) -> float:
        """The share of tokens with the right label."""
        scores, starts = self._scores(X, domain)
        lengths = np.diff(starts)
        _, codes = _number_labels(y, lengths, self._model.labels)
        weights = np.repeat(_sequence_weights(sample_weight, lengths), lengths)
        right = self._model.decoder.viterbi(scores, starts) == codes
        return float(np.average(right, weights=weights))

    def _predict(self, X: Iterable[Any], domain: Any) -> list[list[str]]:
        scores, starts = self._scores(X, domain)
        path = self._model.decoder.viterbi(scores, starts)
        return _split(list(map(self._model.labels.__getitem__, path.tolist())), starts)

    def _marginals(self, X: Iterable[Any], domain: Any) -> list[list[dict[str, float]]]:
        scores, starts = self._scores(X, domain)
        rows = self._model.decoder.posterior(scores, starts).marginals.astype(float)
        rows /= rows.sum(axis=1, keepdims=True)
        labels = self._model.labels
        return _split([dict(zip(labels, row, strict=True)) for row in rows.tolist()], starts)

    def _scores(self, X: Iterable[Any], domain: Any) -> tuple[ndarray, ndarray]:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError("This CRF is not fitted. Call fit first.")
        model = self._model
        inputs, _ = encode(X, model.attributes, grow=False)
        size = len(inputs.starts) - 1
        if domain is None:
            numbers = np.full(size, self._target())
        else:
            names = _per_sequence("domain", domain, size)
            numbers = np.array([_domain_number(name, model.domains) for name in names])
        scores = np.empty((inputs.starts[-1], padded(len(model.labels))), np.float32)
        for number in set(numbers.tolist()):
            sequences = np.flatnonzero(numbers == number)
            weights = model.view(number).weights
            scores[inputs.tokens_of(sequences)] = scores_of(weights, inputs, sequences)[0]
        return scores, inputs.starts

    def _target(self) -> int:
        domains = self._model.domains
        return _domain_number(self.target_domain, domains) if domains else _SHARED

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    @property
    def _view(self) -> _View | None:
        """None before `fit`, and so is each attribute below, as in sklearn-crfsuite."""
        return self._model.view(self._target()) if self.__sklearn_is_fitted__() else None

    @property
    def classes_(self) -> list[str] | None:
        return list(self._model.labels) if self.__sklearn_is_fitted__() else None

    @property
    def state_features_(self) -> dict[tuple[str, str], float] | None:
        """{(attribute, label): weight}"""
        return view.states if (view := self._view) else None

    @property
    def transition_features_(self) -> dict[tuple[str, str], float] | None:
        """{(label, next label): weight}"""
        return view.transitions if (view := self._view) else None

    @property
    def attributes_(self) -> list[str] | None:
        return list(view.attributes) if (view := self._view) else None

    @property
    def num_attributes_(self) -> int | None:
        return len(view.attributes) if (view := self._view) else None

    @property
    def size_(self) -> int | None:
        """The weights' bytes in memory."""
        return view.weights.matrix.nbytes if (view := self._view) else None


def _split(values: list[Any], starts: ndarray) -> list[list[Any]]:
    return [values[first:end] for first, end in pairwise(starts.tolist())]


def _number_labels(
    y: Iterable[Iterable[str]], lengths: ndarray, known: list[str]
) -> tuple[list[str], ndarray]:
    """The labels in order of first appearance, and each token's index among them."""
    rows = list(y)
    if len(rows) != len(lengths):
        raise InputError(f"X has {len(lengths)} sequences and y has {len(rows)}. Match them.")
    flat: list[Any] = []
    try:
        for number, (row, length) in enumerate(zip(rows, lengths.tolist(), strict=True)):
            before = len(flat)
            flat.extend(row)
            if (count := len(flat) - before) != length:
                raise InputError(
                    f"X[{number}] has {length} tokens and y[{number}] has {count} labels. "
                    "Match them."
                )
        names = {label: as_text(label) for label in dict.fromkeys(flat)}
    except TypeError as error:
        raise InputError(f"y: {error}. Give each sequence a list of strings.") from None
    labels = list(dict.fromkeys([*known, *names.values()]))
    if len(labels) > MAX_LABELS:
        raise InputError(
            f"y has {len(labels):,} distinct labels, past the limit of {MAX_LABELS:,}. "
            "Check that it holds labels, not words."
        )
    numbers = {label: labels.index(name) for label, name in names.items()}
    return labels, np.fromiter(map(numbers.__getitem__, flat), np.int32, len(flat))


def _per_sequence(what: str, given: Any, size: int) -> list[Any]:
    values = [given] * size if np.isscalar(given) else list(given)
    if len(values) != size or not all(map(np.isscalar, values)):
        raise InputError(f"{what} must hold one value for each of the {size} sequences of X.")
    return values


def _sequence_weights(given: Any, lengths: ndarray) -> ndarray:
    values = _per_sequence("sample_weight", 1.0 if given is None else given, len(lengths))
    weights = np.array(values)
    if weights.dtype.kind not in "biuf" or not ((weights >= 0) & (weights < math.inf)).all():
        raise InputError("sample_weight must hold finite numbers of 0 or more.")
    if not (weights * lengths).any():
        raise InputError("X has no tokens, or none with a sample_weight above 0. Pass some.")
    return weights.astype(float)


def _domain_number(name: Hashable, domains: dict[Hashable, int]) -> int:
    if name is not None and name not in domains:
        seen = ", ".join(map(str, domains)) or "none"
        raise InputError(f"The domain {name!r} was not passed to fit. Its domains: {seen}.")
    return domains.get(name, _SHARED)


def _without_rare(inputs: Inputs, n_attributes: int, codes: ndarray, min_freq: float) -> Inputs:
    """Keep the attributes whose values sum to min_freq under some label, as CRFsuite does."""
    matrix = inputs.sparse.matrix(n_attributes)
    by_label = csr_array((np.ones(len(codes)), codes, np.arange(len(codes) + 1)))
    frequent = (by_label.T @ matrix).max(axis=0).toarray().ravel() >= min_freq
    matrix.data = matrix.data * frequent[matrix.indices]
    matrix.eliminate_zeros()
    return inputs._replace(sparse=Sparse.from_matrix(matrix))


def _scaled(inputs: Inputs, n_attributes: int) -> tuple[Inputs, ndarray]:
    """Divide large values, such as lengths, by their root mean square: one rate suits all."""
    offsets, ids, values = inputs.sparse
    if not len(values):
        return inputs, np.ones(n_attributes, np.float32)
    squares = np.bincount(ids, np.square(values, dtype=float), n_attributes)
    counts = np.maximum(np.bincount(ids, minlength=n_attributes), 1)
    scales = np.sqrt(np.maximum(squares / counts, 1)).astype(np.float32)
    return inputs._replace(sparse=Sparse(offsets, ids, values / scales[ids])), scales
