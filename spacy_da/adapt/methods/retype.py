"""A second stage for entities, which types each found mention as a whole.

With many types and few labels, a CRF finds the bounds far better than the types, since it judges
a mention word by word through a narrow window. This is the thesis's entity-type task (Jiang 2008,
3.4), applied to the recogniser's own output.
"""

from dataclasses import replace

import numpy as np
from numpy import ndarray

from ...crf.arrays import UNKNOWN, Dense, Inputs, Sparse, bounds
from ...features.featurizer import Block, Featurizer
from ...features.index import KeyIndex
from ...features.mention_pools import N_DENSE, POOLS, pools, spelling_keys
from ...features.tokens import Tokens
from ...features.views import WordVectorView
from ...model.retyper import Mentions, Retyper
from ...tasks.entity_types import EntityTypes
from ..problem import TARGET, Problem
from ..settings import Amount, Count, Positive
from ..steps import method

# The feature scales, in the order of POOLS. The words of the mention itself count most.
_VECTOR_SCALES = np.array([1.0, 0.7, 0.5, 1.0], np.float32)
_SPELLING_SCALES = np.array([1.5, 1.5, 0.5, 1.5, 1.0, 1.0, 1.0], np.float32)
_FIT = {"epochs": 12, "rate": 0.2, "damping": 1.0, "dropout": 0, "recheck": 1, "min_visits": 0}


@method("retype")
def retype(
    problem: Problem,
    penalty: Positive = 0.5,
    trust: Amount = 0.2,
    sample: Count = 60_000,
    guesses: bool = False,
) -> Problem:
    """Learn from the target's entities, or from `sample` tokens of the source if it has none.

    `trust` is how much the first stage's own scores count in the choice of a type. With
    `guesses`, it also learns from the labels that an earlier step gave to the unlabelled text.
    """
    if not problem.data.task.has_outside or problem.data.task.has_chains:
        return problem
    sequences = problem.target if len(problem.target) else problem.source
    if guesses:
        text = problem.unlabeled[problem.has_label(problem.codes)[problem.unlabeled]]
        sequences = np.union1d(problem.target, text)
    sequences = problem.sample(sequences, sample)
    codes, n_types = problem.codes[problem.tokens(sequences)], problem.n_labels // 2
    firsts, ends, types = Mentions.of(np.maximum(codes, UNKNOWN), n_types)
    counts = np.bincount(types, minlength=n_types)
    if np.count_nonzero(counts) < 2:
        return problem

    tokens = problem.data.tokens.of_texts(sequences)
    views = [view for view in problem.featurizer.views if isinstance(view, WordVectorView)]
    spellings = KeyIndex()
    inputs = _inputs(tokens, firsts, ends, views, spellings)
    balanced = len(types) / np.count_nonzero(counts) / counts[types]
    weights = _typing_problem(problem, inputs, spellings, types, balanced, penalty).model
    weights.dense[:] *= np.repeat(_VECTOR_SCALES, weights.n_dense // N_DENSE)[:, None]
    weights.sparse[:-1] *= np.repeat(_SPELLING_SCALES, len(spellings))[:, None]
    return problem.staged(retyper=Retyper.of(views, spellings, weights, counts > 0, trust))


def _typing_problem(
    problem: Problem,
    inputs: Inputs,
    spellings: KeyIndex,
    types: ndarray,
    weights: ndarray,
    penalty: float,
) -> Problem:
    """The mentions as a problem of entity types. Each pool is a block, and so is the bias."""
    blocks = *[Block((), spellings)] * len(POOLS), Block((), KeyIndex(np.ones(1, np.uint64)))
    names = problem.data.task.names(problem.labels)
    data = replace(problem.data, task=EntityTypes(), labels=names)
    parts, ones = np.full(len(types), TARGET), np.ones(len(types), np.float32)
    typing = Problem(
        data, Featurizer(blocks), inputs, parts, types, ones, weights, problem.optimizer, penalty
    )
    return typing.with_optimizer(**_FIT, seed=problem.seed)


def _inputs(
    tokens: Tokens, firsts: ndarray, ends: ndarray, views: list[WordVectorView], index: KeyIndex
) -> Inputs:
    """One instance for each mention. The words' spellings are added to the index."""
    from scipy.sparse import hstack

    ids = index.add(spelling_keys(tokens.words))
    spellings = Sparse(bounds((ids >= 0).sum(axis=1)), ids[ids >= 0]).matrix(len(index))
    members = [
        stretches.matrix(len(tokens.words))[rows] for stretches, rows in pools(tokens, firsts, ends)
    ]
    sparse = [s * words @ spellings for s, words in zip(_SPELLING_SCALES, members, strict=True)]
    bias = np.ones((len(firsts), 1), np.float32)
    inputs = Inputs(np.arange(len(firsts) + 1), Sparse.from_matrix(hstack([*sparse, bias], "csr")))
    if not views:
        return inputs
    vectors = np.hstack([view.vectors(tokens.words) for view in views])
    dense = [s * words @ vectors for s, words in zip(_VECTOR_SCALES, members, strict=False)]
    return inputs._replace(dense=Dense.of(np.hstack(dense)))
