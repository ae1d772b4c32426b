"""Going on from the weights of a model of our own."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...adapt.problem import Problem
from ...adapt.settings import FeatureSettings, Settings
from ...crf.arrays import Weights
from ...pipeline.model import Model
from .view import BaseLabels


def with_templates(settings: Settings, templates: Sequence[str]) -> Settings:
    joined = list(dict.fromkeys([*templates, *settings.features.templates]))
    return settings.model_copy(update={"features": FeatureSettings(templates=joined)})


def with_labels(problem: Problem, tags: list[str]) -> Problem:
    """With room for further labels."""
    old = problem.data.labels
    labels = problem.data.task.label_set({*old, *tags})
    moved = np.array([labels.index(label) for label in old], np.int32)
    codes = np.where(problem.codes >= 0, moved[np.maximum(problem.codes, 0)], problem.codes)
    return problem.replace(data=replace(problem.data, labels=labels), codes=codes)


def continuing(problem: Problem, model: Model) -> Problem:
    """With the model's features, and its weights as the prior. It changes the problem's index.

    The problem must be new, and have the model's templates among its own.
    """
    old = model.featurizer
    if old.connectors != problem.featurizer.connectors:
        featurizer = replace(problem.featurizer, blocks=(), connectors=old.connectors)
        templates = problem.featurizer.blocks[0].templates
        featurizer, inputs = featurizer.with_block(templates, None, problem.data.tokens)
        problem = problem.replace(featurizer=featurizer, inputs=inputs, feature_penalties=None)
    old_rows, new_rows = [], []
    for block, first in zip(old.blocks, old.block_bounds(), strict=False):
        if isinstance(block.view, BaseLabels):  # they were those of a base further back
            continue
        if block.view is not None:
            problem = problem.with_codes_view(block.view, block.templates)
        last, start = problem.featurizer.blocks[-1], problem.featurizer.block_bounds()[-2]
        new_rows.append(start + last.index.add(block.index.keys))
        old_rows.append(first + np.arange(len(block.index)))
    if (penalties := problem.feature_penalties) is not None:
        inherited_penalties = np.ones(problem.n_features - len(penalties))
        problem = problem.replace(feature_penalties=np.append(penalties, inherited_penalties))
    for view in old.views:
        problem = problem.with_dense_view(view)

    labels = problem.data.labels
    theirs = np.flatnonzero(np.isin(model.labels, labels))
    ours = np.array([labels.index(model.labels[n]) for n in theirs], int)
    prior = Weights.zeros(len(labels), model.weights.n_dense, problem.n_features)
    prior.transitions[np.ix_(ours, ours)] = model.weights.transitions[np.ix_(theirs, theirs)]
    prior.dense[:, ours] = model.weights.dense[:, theirs]
    inherited = model.weights.sparse[np.ix_(np.concatenate(old_rows), theirs)]
    prior.sparse[np.ix_(np.concatenate(new_rows), ours)] = inherited
    return problem.replace(prior=prior)
