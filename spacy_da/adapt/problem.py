"""The training problem, which each step of a recipe changes."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from numpy import ndarray

from ..crf.adagrad import AdaGrad
from ..crf.arrays import UNKNOWN, Inputs, Weights, bounds
from ..crf.decode import Decoder, scores_of
from ..crf.lbfgs import LBFGS
from ..crf.objective import FROZEN, Fit, Objective
from ..features.featurizer import DenseView, Featurizer
from ..features.views import CodeView
from ..model.model import Model, Prediction, Stages
from ..model.span_choice import SpanChoice
from ..progress import stage
from ..tasks.entities import with_b_last
from .caching import Once, SharedResults
from .data import RUN, Data
from .parallel import side_by_side
from .variants import Variants, with_variants

# A sequence's part is the number of its source, or one of these.
TARGET, UNLABELED, IGNORED = -1, -2, -3


@dataclass(frozen=True, eq=False)
class _Solution:
    fit: Once[Fit] = field(default_factory=Once)
    weights: Once[Weights] = field(default_factory=Once)  # the fit's, after any adjustments
    note: str | None = None  # true of these weights only, and not of a later fit


@dataclass(frozen=True, eq=False)
class Problem:
    """The one objective, before it is minimised. It is never changed in place: see `replace`.

    There are S sequences, N instances, L labels and F sparse features. A sequence is a text,
    or a single mention or document.
    """

    data: Data
    featurizer: Featurizer
    inputs: Inputs
    parts: ndarray  # (S,)
    codes: ndarray  # as in crf.objective; UNKNOWN on unlabelled text until a step says more
    sequence_weights: ndarray  # (S,)
    token_weights: ndarray  # (N,)
    optimizer: AdaGrad | LBFGS
    penalty: float
    margin: ndarray | float = 0.0  # (L,): how far each gold label must lead in training
    seed: int = 0
    stages: Stages = Stages()
    further: tuple[ndarray, ...] = ()  # the codes of further chains; see adapt.chains
    span_threshold: float = SpanChoice().threshold
    soft: ndarray | None = None
    feature_penalties: ndarray | None = None  # (F,) multiples of the penalty
    specific: dict[int, float] = field(default_factory=dict)  # by source or TARGET: mu / penalty
    prior: Weights | None = None
    start: Weights | None = None
    variants: tuple[Callable[["Problem"], Sequence[Variants]], ...] = ()  # made anew for each fit
    after_fit: tuple[Callable[["Problem", Weights], Weights], ...] = ()
    notes: tuple[str, ...] = ()  # what the steps have to tell the user
    shared_results: SharedResults = field(default_factory=SharedResults)
    _solution: _Solution = field(default_factory=_Solution)

    def replace(self, **changes: Any) -> "Problem":
        """A changed problem, which is fitted anew."""
        changes.setdefault("_solution", _Solution())
        return dataclasses.replace(self, **changes)

    def noting(self, note: str) -> "Problem":
        """With a sentence for the verdict."""
        return dataclasses.replace(self, notes=(*self.notes, note))

    @property
    def all_notes(self) -> tuple[str, ...]:
        return (*self.notes, *filter(None, [self._solution.note]))

    def staged(self, **changes: Any) -> "Problem":
        """With other `Stages`, and the same fit."""
        return dataclasses.replace(self, stages=self.stages._replace(**changes))

    def adjusted(self, adjust: Callable[["Problem", Weights], Weights]) -> "Problem":
        """With a change to the weights after this fit and every later one."""
        same_fit = _Solution(self._solution.fit)
        return self.replace(after_fit=(*self.after_fit, adjust), _solution=same_fit)

    def solved_by(self, weights: Weights, note: str | None = None) -> "Problem":
        """With a model that a step made itself. Later steps go on from it."""
        fit = Fit(weights, {}, 0.0, "made by a step")
        return self.replace(start=weights, _solution=_Solution(Once(fit), Once(weights), note))

    # Sequences, by number

    @property
    def source(self) -> ndarray:
        return np.flatnonzero(self.parts >= 0)

    @property
    def target(self) -> ndarray:
        return np.flatnonzero(self.parts == TARGET)

    @property
    def unlabeled(self) -> ndarray:
        return np.flatnonzero(self.parts == UNLABELED)

    @property
    def labelled(self) -> ndarray:
        return np.flatnonzero(self.parts >= TARGET)

    @property
    def target_text(self) -> ndarray:
        return np.flatnonzero((self.parts == TARGET) | (self.parts == UNLABELED))

    @property
    def sources(self) -> dict[int, ndarray]:
        return {int(d): np.flatnonzero(self.parts == d) for d in np.unique(self.parts) if d >= 0}

    def tokens(self, sequences: ndarray) -> ndarray:
        """The instances of some sequences."""
        return self.inputs.tokens_of(sequences)

    def starts(self, sequences: ndarray) -> ndarray:
        """Where each sequence starts in `tokens(sequences)`."""
        return bounds(self.inputs.lengths[sequences])

    @property
    def lengths(self) -> ndarray:
        return self.inputs.lengths

    @property
    def labels(self) -> list[str]:
        return self.data.labels

    @property
    def n_labels(self) -> int:
        return len(self.data.labels)

    @property
    def n_features(self) -> int:
        return self.featurizer.n_features

    @property
    def classes(self) -> ndarray:
        """(L,): each label's class. The labels of one entity type are one class."""
        return self.data.task.classes(self.data.labels)[1]

    def features(self) -> Any:
        """The sparse (N, F) matrix."""
        return self.inputs.sparse.matrix(self.n_features)

    def instance_weights(self, sequences: ndarray) -> ndarray:
        by_sequence = np.repeat(self.sequence_weights[sequences], self.inputs.lengths[sequences])
        return by_sequence * self.token_weights[self.tokens(sequences)]

    def has_label(self, codes: ndarray) -> ndarray:
        """(S,): whether any of a sequence's instances has a label among the codes."""
        known = (codes != UNKNOWN).any(axis=tuple(range(1, codes.ndim)))
        return np.diff(bounds(known)[self.inputs.starts]) > 0

    def sample(self, sequences: ndarray, size: int, *, in_tokens: bool = False) -> ndarray:
        """Some of the sequences, in whole texts, with about `size` instances or tokens at most."""
        texts, numbers = np.unique(self.data.records[sequences], return_inverse=True)
        if in_tokens:
            sizes = np.diff(self.data.tokens.starts)[texts]
        else:
            sizes = np.bincount(numbers, self.lengths[sequences], len(texts))
        runs = np.arange(len(texts)) // RUN
        order = np.argsort(self.random().permutation(len(runs))[runs], kind="stable")
        chosen = order[np.cumsum(sizes[order]) - sizes[order] < size]
        return sequences[np.isin(numbers, chosen)]

    def random(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    # Changes that many steps make

    def scaled(self, sequences: ndarray, factor: ndarray | float) -> "Problem":
        weights = self.sequence_weights.copy()
        weights[sequences] *= factor
        return self.replace(sequence_weights=weights)

    def only(self, sequences: ndarray) -> "Problem":
        """Learning from these sequences alone."""
        return self.scaled(np.delete(np.arange(len(self.parts)), sequences), 0)

    def relabelled(self, sequences: ndarray, codes: ndarray | int) -> "Problem":
        changed = self.codes.copy()
        changed[self.tokens(sequences)] = codes
        return self.replace(codes=changed)

    def hiding(self, sequences: ndarray, part: int = UNLABELED) -> "Problem":
        """With the labels of these sequences out of every step's reach."""
        parts = self.parts.copy()
        parts[sequences] = part
        return self.relabelled(sequences, UNKNOWN).replace(parts=parts)

    def with_optimizer(self, **changes: Any) -> "Problem":
        """With other settings for AdaGrad. L-BFGS has none that steps change."""
        if not isinstance(self.optimizer, AdaGrad):
            return self
        return self.replace(optimizer=dataclasses.replace(self.optimizer, **changes))

    def with_rate(self, factor: float) -> "Problem":
        return self.with_optimizer(rate=factor * getattr(self.optimizer, "rate", 1))

    def penalised(self, factors: ndarray) -> "Problem":
        """With each feature's penalty multiplied. The bias keeps its own."""
        old = 1 if self.feature_penalties is None else self.feature_penalties
        factors = np.where(np.arange(len(factors)) == self.featurizer.bias, 1, factors)
        return self.replace(feature_penalties=np.minimum(old * factors, FROZEN))

    def using(self, features: ndarray) -> "Problem":
        """With shared weights only where the (F,) mask is true."""
        return self.penalised(np.where(features, 1, FROZEN))

    def with_codes_view(self, view: CodeView | None, templates: Sequence[str]) -> "Problem":
        """With templates over a view's codes, or over the words if there is no view."""
        featurizer, inputs = self.featurizer.with_block(
            templates, view, self.data.tokens, self.inputs
        )
        return self.with_featurizer(featurizer, inputs)

    def with_featurizer(self, featurizer: Featurizer, inputs: Inputs) -> "Problem":
        """With features added after the old ones."""
        penalties = self.feature_penalties
        if penalties is not None:
            penalties = np.append(penalties, np.ones(featurizer.n_features - len(penalties)))
        return self.replace(featurizer=featurizer, inputs=inputs, feature_penalties=penalties)

    def with_dense_view(self, view: DenseView) -> "Problem":
        featurizer, inputs = self.featurizer.with_view(view, self.data.tokens, self.inputs)
        return self.replace(featurizer=featurizer, inputs=inputs)

    # The solution

    @property
    def fit(self) -> Fit:
        return self._solution.fit.get(self._minimise)

    @property
    def model(self) -> Weights:
        """The weights for the target domain, fitted when first asked for."""
        return self._solution.weights.get(self._adjusted_weights)

    def solved(self) -> "Problem":
        """This problem, fitted now and not when its model is first asked for."""
        self._solution.weights.get(self._adjusted_weights)
        return self

    def averaged(self, repeats: int) -> "Problem":
        """Solved by the mean of several fits, each of which visits the data in another order."""
        # A model that a step made itself cannot be refitted.
        if repeats == 1 or self._solution.weights.holds(self.start):
            return self.solved()
        fits = (self.with_optimizer(seed=self.seed * repeats + n) for n in range(repeats))
        models = [fit.model for fit in side_by_side(fit.solved for fit in fits)]
        return self.solved_by(Weights.mix(models, [1 / repeats] * repeats))

    def _minimise(self) -> Fit:
        penalties = self.feature_penalties
        if penalties is not None:
            penalties = np.where(penalties < FROZEN, self.penalty * penalties, FROZEN)
        objective = Objective(
            self.inputs,
            self.n_features,
            self.data.allowed,
            self.codes,
            self.soft,
            self.token_weights,
            self.sequence_weights,
            domains=np.maximum(self.parts, TARGET),
            penalty=self.penalty,
            feature_penalties=penalties,
            specific={domain: self.penalty * mu for domain, mu in self.specific.items()},
            prior=self.prior,
            margins=self._margins(),
        )
        objective = with_variants(objective, [g for make in self.variants for g in make(self)])
        if self.data.backwards:
            objective = dataclasses.replace(
                objective, codes=with_b_last(self.labels, objective.codes)
            )
        with stage("fitting") as progress:
            return self.optimizer.fit(objective, self.start, progress)

    def _margins(self) -> ndarray | float:
        """In a set, a yes must lead by more the rarer it is (Menon et al. 2021)."""
        if not self.data.task.has_sets:
            return self.margin
        noes, yeses = (1 + (self.codes[self.labelled] == n).sum(axis=0) for n in (0, 1))
        return self.margin * np.log(np.maximum(noes / yeses, 1))

    def _adjusted_weights(self) -> Weights:
        weights = self.fit.for_domain(TARGET)
        for adjust in self.after_fit:
            weights = adjust(self, weights)
        return weights

    @property
    def source_model(self) -> Weights:
        """A fit of the source alone, shared by all the problems that differ only elsewhere."""
        alone, source = self.only(self.source), self.source
        arrays = source, self.codes[self.tokens(source)], self.instance_weights(source)
        settings = self.optimizer, self.penalty, str(self.margin), str(self.specific), self.variants
        key = *(hash(array.tobytes()) for array in arrays), *settings
        objects = self.inputs, self.feature_penalties, self.prior, self.start
        return self.shared_results.entry(key, objects).get(lambda: alone.fit.shared)

    # Its predictions, which are those of a saved model

    def as_model(self, weights: Weights | None = None) -> Model:
        return Model(
            self.data.task, self.labels, self.featurizer, weights or self.model, self.stages
        )

    def decoder(self, transitions: ndarray) -> Decoder:
        """For steps that search over scores or transitions of their own."""
        return Decoder(transitions, self.data.allowed, self.stages.temperature)

    def prediction(
        self, sequences: ndarray, weights: Weights | None = None, probabilities: bool = False
    ) -> Prediction:
        model, read = self.as_model(weights), partial(self.data.text, sequences)
        scores, chains = scores_of(model.weights, self.inputs, sequences)
        return model.predict(scores, chains, read, probabilities=probabilities)

    def predict(self, sequences: ndarray, weights: Weights | None = None) -> ndarray:
        """The best label for each instance of the sequences."""
        return self.prediction(sequences, weights).path

    def marginals(self, sequences: ndarray, weights: Weights | None = None) -> ndarray:
        """(instances, L) probabilities, before any retyping."""
        return self.staged(retyper=None).prediction(sequences, weights, True).posterior.marginals

    def decode(self, sequences: ndarray) -> tuple[ndarray, ndarray]:
        """The best labels, and the marginals."""
        path, posterior, *_ = self.prediction(sequences, probabilities=True)
        return path, posterior.marginals
