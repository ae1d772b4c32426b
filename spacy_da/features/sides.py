"""Two views of an instance that share no word: its spelling, and its context."""

import numpy as np
from numpy import ndarray

from .featurizer import Featurizer
from .tokens import Tokens

_INSIDE = {0, "head", "first", "last", "prehead", "posthead"}


def split_features(featurizer: Featurizer, tokens: Tokens) -> tuple[ndarray, ndarray]:
    """Two (F,) masks. A document has no context, so its words are dealt to the two at random."""
    block, sides = featurizer.blocks[0], np.zeros((2, featurizer.n_features + 1), bool)
    for templates in (block.over_tokens, block.over_places):
        ids = block.index.find(templates.word_keys(templates.hashes(tokens.words)))
        for n, slot in enumerate(templates.slots):
            sides[int(slot not in _INSIDE), ids[:, templates.edges[n] : templates.edges[n + 1]]] = (
                True
            )
    spelling, context = sides[:, :-1]  # the last column took the ids of -1
    if not context.any():
        context[: len(block.index)] = block.index.keys >> np.uint64(40) & np.uint64(1)
        context, spelling = spelling & context, spelling & ~context
    spelling[featurizer.bias] = context[featurizer.bias] = True
    return spelling, context
