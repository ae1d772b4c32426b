"""What becomes of each of CRFsuite's training options."""

import math
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

from ..crf.adagrad import AdaGrad
from ..errors import InputError

# Heavy damping and no skipped gradients bring it near the exact optimum, which CRFsuite finds.
_OPTIMISER = AdaGrad(
    8, min_visits=10_000, max_epochs=30, rate=2.5, damping=30, decay=0.03, negligible=0
)
_LIKELIHOOD = (None, "lbfgs", "l2sgd")
_PERCEPTRONS = ("ap", "pa", "arow")
_DEFAULT_C2 = 1.0
_PERCEPTRON_C2 = 0.1  # they fit the training data closely, as a small penalty does
_OF_OTHER_OPTIMISERS = (
    *("num_memories", "epsilon", "period", "delta", "linesearch", "max_linesearch"),
    *("calibration_eta", "calibration_rate", "calibration_samples", "calibration_candidates"),
    *("calibration_max_trials", "pa_type", "c", "error_sensitive", "averaging", "variance"),
    *("gamma", "trainer_cls"),
)


@dataclass(frozen=True)
class Options:
    c1: float
    c2: float
    min_freq: float
    all_states: bool
    all_transitions: bool
    optimiser: AdaGrad
    warning: str  # how the fit departs from what was asked; empty if it does not


def read_options(given: dict[str, Any]) -> Options:
    """Check the estimator's parameters, and fill in their defaults."""
    _check(given)
    default_c2 = _PERCEPTRON_C2 if given["algorithm"] in _PERCEPTRONS else _DEFAULT_C2
    c1, c2 = given["c1"] or 0.0, default_c2 if given["c2"] is None else given["c2"]
    most = min(int(given["max_iterations"] or _OPTIMISER.max_epochs), _OPTIMISER.max_epochs)
    optimiser = replace(_OPTIMISER, epochs=min(most, _OPTIMISER.epochs), max_epochs=most)
    return Options(
        c1=c1,
        c2=c2,
        min_freq=given["min_freq"] or 0.0,
        all_states=given["all_possible_states"] in (None, True),
        all_transitions=given["all_possible_transitions"] in (None, True),
        optimiser=optimiser,
        warning=_warning(given, c1, c2, optimiser),
    )


def _check(given: dict[str, Any]) -> None:
    if given["algorithm"] not in (*_LIKELIHOOD, *_PERCEPTRONS):
        names = ", ".join(map(repr, (*_LIKELIHOOD[1:], *_PERCEPTRONS)))
        raise InputError(f"algorithm is {given['algorithm']!r}. Give one of {names}.")
    for name in ("all_possible_states", "all_possible_transitions"):
        if given[name] not in (None, True, False):
            raise InputError(f"{name} is {given[name]!r}. Give True or False.")
    for name in ("c1", "c2", "min_freq", "max_iterations"):
        value = given[name]
        kind, least = (Integral, 1) if name == "max_iterations" else (Real, 0)
        if value is not None and not (isinstance(value, kind) and least <= float(value) < math.inf):
            noun = "a whole number" if least else "a number"
            raise InputError(f"{name} is {value!r}. Give {noun} of {least} or more.")


def _warning(given: dict[str, Any], c1: float, c2: float, optimiser: AdaGrad) -> str:
    unused = [f"algorithm={given['algorithm']!r}"] if given["algorithm"] in _PERCEPTRONS else []
    unused += [name for name in _OF_OTHER_OPTIMISERS if given[name] is not None]
    sentences = []
    if unused:
        passes = str(optimiser.epochs)
        if optimiser.max_epochs > optimiser.epochs:
            passes += f" (on small data, up to {optimiser.max_epochs})"
        sentences.append(
            f"CRF does not use {', '.join(unused)}. Instead, it maximises the likelihood with the "
            f"penalties c1={c1:g} and c2={c2:g}, by AdaGrad, and stops after pass {passes}."
        )
    if given["model_filename"] is not None:
        sentences.append(
            "The file model_filename is written in spacy-da's format, which this class can read "
            "but CRFsuite cannot."
        )
    return " ".join(sentences)
