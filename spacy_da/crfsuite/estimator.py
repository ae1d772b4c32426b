"""The class CRF: scikit-learn's conventions, and sklearn-crfsuite's names."""

import logging
import warnings
from collections.abc import Hashable, Iterable
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy import ndarray
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from ..crf.arrays import padded
from ..crf.decode import scores_of
from ..errors import InputError
from ..features.dicts import Vocabulary, encode
from .arguments import number_labels, per_sequence, sequence_weights
from .fitting import fit_weights
from .model import SHARED, Model, View, domain_number
from .model_file import read_model, refuse_crfsuite_file, to_bytes
from .options import read_options
from .tagger import Tagger

logger = logging.getLogger("spacy_da")


class CRF(BaseEstimator):
    """A linear-chain CRF over python-crfsuite's feature dicts. See docs/crfsuite.md.

    It minimises -log likelihood + c1 |w|_1 + c2 |w|^2.

    Args:
        algorithm: "lbfgs" or "l2sgd", which both select that objective. For "ap", "pa" and
            "arow", it is fitted in their place, with a warning.
        min_freq: Attributes that are rarer than this under every label are left out.
        all_possible_states: If False, an attribute has weights only for the labels that it
            has in training.
        all_possible_transitions: If False, only the label pairs seen in training have weights.
        c1: The coefficient of the L1 penalty; 0 by default.
        c2: The coefficient of the L2 penalty; 1 by default, or 0.1 for "ap", "pa" and "arow".
        max_iterations: The most passes over the data.
        verbose: Whether to log the loss, and the accuracy on `X_dev`, after the fit.
        model_filename: A file that `fit` writes the model to, and that an unfitted estimator
            reads it from. The format is not CRFsuite's.
        keep_tempfiles: It has no effect, since there are no temporary files.
        warm_start: Whether `fit` goes on from the last fit, and penalises the distance from it.
        target_domain: The domain that predictions and the fitted attributes use, of those
            that were given to `fit`.

    The options from `num_memories` to `gamma`, and `trainer_cls`, belong to CRFsuite's
    optimisers. They are accepted with a warning, and have no effect.
    """

    _model: Model | None = None
    _tagger: Tagger | None = None

    def __init__(
        self,
        algorithm: str | None = None,
        min_freq: float | None = None,
        all_possible_states: bool | None = None,
        all_possible_transitions: bool | None = None,
        c1: float | None = None,
        c2: float | None = None,
        max_iterations: int | None = None,
        num_memories: int | None = None,
        epsilon: float | None = None,
        period: int | None = None,
        delta: float | None = None,
        linesearch: str | None = None,
        max_linesearch: int | None = None,
        calibration_eta: float | None = None,
        calibration_rate: float | None = None,
        calibration_samples: int | None = None,
        calibration_candidates: int | None = None,
        calibration_max_trials: int | None = None,
        pa_type: int | None = None,
        c: float | None = None,
        error_sensitive: bool | None = None,
        averaging: bool | None = None,
        variance: float | None = None,
        gamma: float | None = None,
        verbose: bool = False,
        model_filename: str | Path | None = None,
        keep_tempfiles: bool = False,
        trainer_cls: type | None = None,
        *,
        warm_start: bool = False,
        target_domain: Hashable = None,
    ) -> None:
        self.algorithm = algorithm
        self.min_freq = min_freq
        self.all_possible_states = all_possible_states
        self.all_possible_transitions = all_possible_transitions
        self.c1 = c1
        self.c2 = c2
        self.max_iterations = max_iterations
        self.num_memories = num_memories
        self.epsilon = epsilon
        self.period = period
        self.delta = delta
        self.linesearch = linesearch
        self.max_linesearch = max_linesearch
        self.calibration_eta = calibration_eta
        self.calibration_rate = calibration_rate
        self.calibration_samples = calibration_samples
        self.calibration_candidates = calibration_candidates
        self.calibration_max_trials = calibration_max_trials
        self.pa_type = pa_type
        self.c = c
        self.error_sensitive = error_sensitive
        self.averaging = averaging
        self.variance = variance
        self.gamma = gamma
        self.verbose = verbose
        self.model_filename = model_filename
        self.keep_tempfiles = keep_tempfiles
        self.trainer_cls = trainer_cls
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
        """Learn the weights.

        Args:
            X: Sequences, each a list of its tokens' features.
            y: A list of labels for each sequence.
            X_dev: Held-out sequences, on which `verbose` reports the accuracy.
            y_dev: Their labels.
            sample_weight: How many times each sequence counts.
            domain: Each sequence's domain, which learns its own weights on top of shared ones.
        """
        options = read_options(self.get_params(deep=False))
        if (X_dev is None) != (y_dev is None):
            raise InputError("Only one of X_dev and y_dev was given. Pass both, or neither.")
        if self.model_filename is not None:
            refuse_crfsuite_file(Path(self.model_filename))
        if options.warning:
            warnings.warn(options.warning, stacklevel=2)
        last = self._fitted if self.warm_start else None
        inputs, vocabulary = encode(X, last.vocabulary if last else Vocabulary({}, {}), grow=True)
        labels, codes = number_labels(y, inputs.lengths, last.labels if last else [])
        weights = sequence_weights(sample_weight, inputs.lengths)
        names = [] if domain is None else per_sequence("domain", domain, len(weights))
        domains = {name: number for number, name in enumerate(dict.fromkeys(names))}
        if domains:
            domain_number(self.target_domain, domains)  # raises if it is not among them
        numbers = np.array([domains[name] for name in names]) if domains else None
        earlier = last.view(last.domains.get(self.target_domain, SHARED)).weights if last else None
        fit = fit_weights(
            inputs, vocabulary, codes, len(labels), weights, numbers, earlier, options
        )
        self._model = Model(labels, vocabulary.attributes, domains, fit, vocabulary.arrays)
        if self.model_filename is not None:
            Path(self.model_filename).write_bytes(to_bytes(self._model))

        level = logging.WARNING if self.verbose else logging.DEBUG
        logger.log(level, "CRF %s; loss in the last: %.1f", fit.stopped, fit.loss)
        if X_dev is not None and y_dev is not None:
            logger.log(level, "Accuracy on X_dev: %.4f", self.score(X_dev, y_dev))
        return self

    def predict(self, X: Iterable[Any], *, domain: Any = None) -> ndarray:
        """An object array with a list of labels for each sequence of `X`.

        `domain` overrides `target_domain`, with one name or one for each sequence.
        """
        return np.array(self._predict(X, domain), dtype=object)

    def predict_single(self, xseq: Any) -> list[str]:
        """The labels of the one sequence `xseq`."""
        return self._predict([xseq], None)[0]

    def predict_marginals(self, X: Iterable[Any], *, domain: Any = None) -> ndarray:
        """An object array with a list of {label: probability} for each sequence of `X`.

        `domain` is as in `predict`.
        """
        return np.array(self._marginals(X, domain), dtype=object)

    def predict_marginals_single(self, xseq: Any) -> list[dict[str, float]]:
        """{label: probability} for each token of the one sequence `xseq`."""
        return self._marginals([xseq], None)[0]

    def score(
        self,
        X: Iterable[Any],
        y: Iterable[Iterable[str]],
        *,
        sample_weight: Any = None,
        domain: Any = None,
    ) -> float:
        """The share of the tokens of `X` that get their label in `y`.

        `sample_weight` is as in `fit`, and `domain` as in `predict`.
        """
        model, scores, starts = self._scores(X, domain)
        lengths = np.diff(starts)
        _, codes = number_labels(y, lengths, model.labels)
        weights = np.repeat(sequence_weights(sample_weight, lengths), lengths)
        return float(np.average(model.decoder.viterbi(scores, starts) == codes, weights=weights))

    def _predict(self, X: Iterable[Any], domain: Any) -> list[list[str]]:
        model, scores, starts = self._scores(X, domain)
        path = model.decoder.viterbi(scores, starts)
        return _split(list(map(model.labels.__getitem__, path.tolist())), starts)

    def _marginals(self, X: Iterable[Any], domain: Any) -> list[list[dict[str, float]]]:
        model, scores, starts = self._scores(X, domain)
        rows = model.decoder.posterior(scores, starts).marginals.astype(float)
        rows /= rows.sum(axis=1, keepdims=True)
        return _split([dict(zip(model.labels, row, strict=True)) for row in rows.tolist()], starts)

    def _scores(self, X: Iterable[Any], domain: Any) -> tuple[Model, ndarray, ndarray]:
        """The model, each token's label scores, and where each sequence starts among them."""
        if (model := self._fitted) is None:
            missing = f", and there is no file {self.model_filename}" if self.model_filename else ""
            raise NotFittedError(f"This CRF is not fitted{missing}. Call fit first.")
        inputs, _ = encode(X, model.vocabulary, grow=False)
        size = len(inputs.starts) - 1
        if domain is None:
            numbers = np.full(size, self._target(model))
        else:
            names = per_sequence("domain", domain, size)
            numbers = np.array([domain_number(name, model.domains) for name in names])
        scores = np.empty((inputs.starts[-1], padded(len(model.labels))), np.float32)
        for number in set(numbers.tolist()):
            sequences = np.flatnonzero(numbers == number)
            weights = model.view(number).weights
            scores[inputs.tokens_of(sequences)] = scores_of(weights, inputs, sequences)[0]
        if size:
            self._tagger_of(model).set_scores(scores[inputs.starts[-2] :].copy())
        return model, scores, inputs.starts

    def _target(self, model: Model) -> int:
        return domain_number(self.target_domain, model.domains) if model.domains else SHARED

    def _tagger_of(self, model: Model) -> Tagger:
        """One tagger serves as long as the model does, since it holds the current sequence."""
        if self._tagger is None or self._tagger.model is not model:
            self._tagger = Tagger(model, SHARED)
        self._tagger.domain = self._target(model)
        return self._tagger

    @property
    def _fitted(self) -> Model | None:
        if self._model is None and self.model_filename and Path(self.model_filename).exists():
            self._model = read_model(Path(self.model_filename))
        return self._model

    def __sklearn_is_fitted__(self) -> bool:
        return self._fitted is not None

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_tagger": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """An earlier pickle lacks some options, which take their defaults."""
        super().__setstate__(CRF().get_params() | state)

    # Each attribute below is None before `fit`, as in sklearn-crfsuite.

    @property
    def _view(self) -> View | None:
        return model.view(self._target(model)) if (model := self._fitted) else None

    @property
    def tagger_(self) -> Tagger | None:
        """An object with the methods of pycrfsuite.Tagger, such as `marginal` and `info`."""
        return self._tagger_of(model) if (model := self._fitted) else None

    @property
    def classes_(self) -> list[str] | None:
        """The labels, in the order in which training met them."""
        return list(model.labels) if (model := self._fitted) else None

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
        """The attributes that have a weight other than zero."""
        return list(view.attributes) if (view := self._view) else None

    @property
    def num_attributes_(self) -> int | None:
        return len(view.attributes) if (view := self._view) else None

    @property
    def size_(self) -> int | None:
        """The size in bytes of the file that `model_filename` would hold."""
        return len(to_bytes(model)) if (model := self._fitted) else None


def _split(values: list[Any], starts: ndarray) -> list[list[Any]]:
    return [values[first:end] for first, end in pairwise(starts.tolist())]
