"""Labels spread over a sparse graph of nearest neighbours."""

from typing import Any

import numpy as np
from numpy import ndarray

from ..problem import Problem
from ..pseudo_labels import with_soft_labels
from ..settings import Count, Rate
from ..steps import method
from ..weighting import embed, subsample


def propagate(graph: Any, seeds: ndarray, spread: ndarray) -> ndarray:
    """The fixed point of q = (1 - spread) seeds + spread * (the neighbours' mean q)."""
    means, shares = graph * (1 / graph.sum(axis=1))[:, None], seeds
    for _ in range(30):
        shares = (1 - spread[:, None]) * seeds + spread[:, None] * (means @ shares)
    return shares


@method("label-propagation", needs=["unlabeled", "one label"])
def label_propagation(
    problem: Problem, neighbours: Count = 10, spread: Rate = 0.6, sample: Count = 10_000
) -> Problem:
    """Learn from soft labels that have spread along edges to each instance's `neighbours`.

    Labelled instances keep their labels. The others start from the model's probabilities, and take
    the share `spread` of their distribution from their neighbours. The graph holds about `sample`
    instances of each kind.
    """
    from scipy.sparse import csr_array
    from sklearn.neighbors import kneighbors_graph

    sequences = problem.sample(problem.unlabeled, sample)
    free, known = problem.tokens(sequences), problem.tokens(problem.labelled)
    known = subsample(known[problem.codes[known] >= 0], sample, problem.random())
    nodes = np.concatenate(embed(problem, [free, known], size=64))
    graph = csr_array(kneighbors_graph(nodes, min(neighbours, len(nodes) - 1)))
    gold = np.eye(problem.n_labels, dtype=np.float32)[problem.codes[known]]
    seeds = np.concatenate([problem.marginals(sequences), gold])
    shares = propagate(graph + graph.T, seeds, spread * (np.arange(len(nodes)) < len(free)))
    return with_soft_labels(problem, free, shares[: len(free)])
