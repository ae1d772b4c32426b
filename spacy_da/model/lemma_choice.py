"""Choosing among edits by the lemmas that they give (Müller et al. 2015)."""

from collections.abc import Sequence

import numpy as np
from numpy import ndarray

from ..data.edits import edited
from ..features.attributes import hash_words
from ..features.index import KeyIndex
from ..features.tokens import Tokens

_KNOWN = 20.0  # what a lemma of the labelled data adds to its edit's score
_MISFIT = 100.0  # what an edit loses if it does not fit its word
_RIVALS = 8  # the most edits that are tried on a token


def add_from_lemmas(
    scores: ndarray,
    path: ndarray,
    transitions: ndarray,
    tokens: Tokens,
    edits: Sequence[str],
    known: KeyIndex,
) -> None:
    """`path` is the best without the lemmas. Only the edits that might overtake it are tried."""

    def worth(places: ndarray, labels: ndarray) -> ndarray:
        pairs, numbers = np.unique(tokens.ids[places] * np.int64(len(edits)) + labels, False, True)
        found = (divmod(pair, len(edits)) for pair in pairs.tolist())
        lemmas = [edited(tokens.words[word], edits[edit]) or "" for word, edit in found]
        bonus = _KNOWN * (known.find(hash_words(lemmas, "text")) >= 0)
        return np.where(np.array(lemmas, object) == "", -_MISFIT, bonus)[numbers]

    own = worth(np.arange(len(path)), path)
    scores[np.arange(len(path)), path] += own
    places = np.flatnonzero(own < _KNOWN)
    if not len(places):
        return
    before, after = (path[np.clip(places + step, 0, len(path) - 1)] for step in (-1, 1))
    local = scores[places, : len(edits)] + transitions[before] + transitions.T[after]
    rows, n = np.arange(len(places))[:, None], min(_RIVALS, len(edits) - 1)
    reach = local[rows, path[places, None]] - _KNOWN
    local[rows, path[places, None]] = -np.inf
    rivals = np.argpartition(local, -n)[:, -n:]
    tried = local[rows, rivals] > reach
    places, rivals = places[np.nonzero(tried)[0]], rivals[tried]
    scores[places, rivals] += worth(places, rivals)
