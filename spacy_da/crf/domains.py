"""Per-domain weights, as copies of the features that only one domain's tokens point to."""

import numpy as np
from numpy import ndarray

from .arrays import Inputs, Sparse, bounds
from .compile import kernel


@kernel
def mark_features(starts: ndarray, sparse: Sparse, sequences: ndarray, seen: ndarray) -> None:
    """Set seen[f] for each feature f that occurs in the sequences."""
    for s in sequences:
        for entry in range(sparse.offsets[starts[s]], sparse.offsets[starts[s + 1]]):
            seen[sparse.ids[entry]] = True


@kernel
def _copy_features(old: Sparse, owner: ndarray, copies: ndarray, new: Sparse) -> None:
    """Give each token its old features, and then its domain's copies of them if it has any."""
    for t in range(len(owner)):
        at = new.offsets[t]
        for copy in range(2 if owner[t] >= 0 else 1):
            for entry in range(old.offsets[t], old.offsets[t + 1]):
                new.ids[at] = copies[owner[t], old.ids[entry]] if copy else old.ids[entry]
                if len(old.values):
                    new.values[at] = old.values[entry]
                at += 1


def add_specific_features(
    inputs: Inputs, n_features: int, members: dict[int, ndarray]
) -> tuple[Inputs, dict[int, ndarray]]:
    """Give the sequences of each domain in `members` their own copies of their features.

    Returns the new inputs, in which the copies are numbered after the old features, and for each
    domain the ids of the features that it copied.
    """
    if not members:
        return inputs, {}
    old, own = inputs.sparse, {}
    owner = np.full(len(old.offsets) - 1, -1, np.int32)
    copies = np.zeros((len(members), n_features), np.int32)
    next_id = n_features
    for n, (domain, sequences) in enumerate(members.items()):
        seen = np.zeros(n_features, bool)
        mark_features(inputs.starts, old, sequences, seen)
        ids = own[domain] = np.flatnonzero(seen)
        copies[n, ids] = next_id + np.arange(len(ids))
        owner[inputs.tokens_of(sequences)] = n
        next_id += len(ids)
    offsets = bounds(np.diff(old.offsets) * (1 + (owner >= 0)))
    values = np.empty(offsets[-1] if len(old.values) else 0, np.float32)
    new = Sparse(offsets, np.empty(offsets[-1], np.int32), values)
    _copy_features(old, owner, copies, new)
    return inputs._replace(sparse=new), own
