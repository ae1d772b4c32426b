"""A solved problem's model, with the parts that no step needs and that are therefore made last."""

import numpy as np

from ..data.edits import edited
from ..features.attributes import hash_words
from ..features.index import KeyIndex
from ..model.model import Model
from .chains import with_heads
from .problem import Problem


def whole_model(solved: Problem) -> Model:
    model = with_heads(solved) if solved.further else solved.as_model()
    return model.staged(lemmas=_lemmas(solved)) if model.task.has_edits else model


def _lemmas(problem: Problem) -> KeyIndex:
    unused = problem.target[problem.sequence_weights[problem.target] == 0]
    learnt = np.setdiff1d(problem.labelled, unused)
    tokens, instances = problem.data.tokens, problem.tokens(learnt)
    pairs = np.unique([tokens.ids[instances], problem.codes[instances]], axis=1).T.tolist()
    lemmas = (edited(tokens.words[word], problem.labels[n]) for word, n in pairs if n >= 0)
    return KeyIndex(np.unique(hash_words(list(filter(None, lemmas)), "text")))
