"""One weight per cluster: its share of the target over that of the source (Cortes et al. 2008)."""

import numpy as np

from ..problem import Problem
from ..settings import Count
from ..steps import method
from ..weighting import embed_domains, reweighted, subsample


@method("cluster-weights", needs=["source", "text"])
def cluster_weights(problem: Problem, clusters: Count = 50) -> Problem:
    """Group both domains' instances into `clusters` by k-means, and weight the source by them."""
    from sklearn.cluster import KMeans

    source, target = embed_domains(problem)
    sample = source[subsample(np.arange(len(source)), 20_000, problem.random())]
    points = np.concatenate([sample, target])
    k = min(clusters, len(np.unique(points.round(3), axis=0)))
    found = KMeans(k, n_init=1, max_iter=20, random_state=problem.seed).fit(points)
    of_source, of_target = found.predict(source), found.predict(target)
    ratios = (np.bincount(of_target, minlength=k) + 1) / (np.bincount(of_source, minlength=k) + 1)
    return reweighted(problem, ratios[of_source])
