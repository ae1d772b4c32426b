"""Word clusters: k-means over context vectors, at two levels."""

from dataclasses import replace
from typing import Any, Self
from warnings import catch_warnings

import numpy as np
from numpy import ndarray

from .context_vectors import ContextVectors, WordRows
from .tokens import EDGE, Tokens
from .views import CodeView, State

_FITTED_WORDS = 20_000  # the commonest; the rest join the nearest cluster


class WordClusters(CodeView):
    """A code is the coarse cluster in three digits, then the fine one."""

    kind = "cluster"

    def __init__(self, keys: ndarray, table: ndarray) -> None:
        self.rows, self.table = WordRows(keys, len(table)), table.reshape(len(table), 2)

    def codes(self, tokens: Tokens) -> Tokens:
        pairs, ids = np.unique(self.table[self.rows(tokens.words)], axis=0, return_inverse=True)
        ids = ids.ravel() + 1
        ids[EDGE] = EDGE
        words = ["", *(f"{coarse:03}-{fine}" for coarse, fine in pairs.tolist())]
        return replace(tokens, words=words, ids=ids[tokens.ids].astype(np.int32))

    def state(self) -> State:
        return {}, {"keys": self.rows.index.keys, "table": self.table}

    @classmethod
    def from_state(cls, settings: dict[str, Any], arrays: dict[str, ndarray]) -> Self:
        return cls(arrays["keys"], arrays["table"])


def learn_clusters(vectors: ContextVectors, coarse: int, fine: int, seed: int) -> WordClusters:
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    table = vectors.table.astype(np.float32)
    distinct = np.unique(table[:_FITTED_WORDS], axis=0)
    with catch_warnings(action="ignore", category=ConvergenceWarning):  # a cluster may stay empty
        levels = [
            KMeans(min(k, len(distinct)), init="random", n_init=1, max_iter=15, random_state=seed)
            .fit(distinct)
            .predict(table)
            for k in (coarse, fine)
        ]
    return WordClusters(vectors.rows.index.keys, np.column_stack(levels).astype(np.int32))
