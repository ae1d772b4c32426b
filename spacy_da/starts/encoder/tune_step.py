"""Fine-tuning the encoder's top layers on the labels, then fitting the CRF on its new states."""

import threading
from dataclasses import replace
from functools import partial
from typing import Annotated

from numpy import ndarray
from pydantic import Field

from ...adapt.problem import IGNORED, Problem
from ...adapt.settings import Count, Positive
from ...adapt.steps import step
from ...errors import InputError
from ...features.encoder.view import EncoderStates
from ...progress import stage
from .states import encoder_of, with_states

_ONE_AT_A_TIME = threading.Lock()  # torch uses every core, and all threads share its random numbers


@step("tune-encoder")
def tune_encoder(
    problem: Problem,
    layers: Annotated[float, Field(gt=0, le=1)] = 0.5,
    rate: Positive = 1e-4,
    epochs: Count = 6,
    sample: Count = 30_000,
) -> Problem:
    """Train the encoder's top layers on the target's labels, or on the source's if it has none.

    `layers` is the share of the layers that are trained, and `rate` is their learning rate. About
    `sample` tokens are learnt from, at most.
    """
    old = encoder_of(problem)
    if old is None:
        raise InputError("The method tune-encoder needs an encoder: add --encoder MODEL.")
    if problem.data.task.classifies_spans:
        raise InputError("The method tune-encoder is for the tasks that label words or find spans.")
    taught = problem.target if len(problem.target) else problem.source
    taught = problem.sample(taught[problem.sequence_weights[taught] > 0], sample)
    # Candidates that differ only in their other features share the tuning, which is slow.
    key = layers, rate, epochs, taught.tobytes(), problem.codes[problem.tokens(taught)].tobytes()
    tune = partial(_tuned, problem, old, taught, layers, rate, epochs)
    new = problem.shared_results.entry(key, [old]).get(tune)
    spent = problem.source[problem.sequence_weights[problem.source] == 0]
    return with_states(problem.hiding(spent, IGNORED), new, old).replace(start=None)


def _tuned(
    problem: Problem, old: EncoderStates, taught: ndarray, layers: float, rate: float, epochs: int
) -> EncoderStates:
    from .tuning import Head, tune

    featurizer, tokens = problem.featurizer, problem.data.tokens
    earlier = featurizer.views[: featurizer.views.index(old)]
    first = sum(featurizer.dense_size(view, of_spans=False) for view in earlier)
    weights = problem.model.dense[first : first + old.width] / problem.stages.temperature
    with _ONE_AT_A_TIME, stage("tuning the encoder") as progress:
        transformer = old.encoder.load()
        pieces = transformer.pieces(tokens.words, tokens.ids)
        windows = transformer.windows(pieces, tokens.starts[taught], tokens.starts[taught + 1])
        head, options = Head(old.mean, old.scale, weights), (layers, rate, problem.seed, progress)
        changed = tune(transformer, pieces, windows, epochs, problem.codes, head, *options)
    return EncoderStates(
        replace(old.encoder, tuned=old.encoder.tuned | changed), old.mean, old.scale
    )
