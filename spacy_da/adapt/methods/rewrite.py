"""The labelled texts again, written as the target's text is.

A model of edited text leans on capitals and punctuation, which a transcript lacks. With both
versions to learn from, it can do without them, and still uses them where they are.
"""

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy import ndarray
from spacy.attrs import LIKE_NUM
from spacy.util import get_lang_class

from ...crf.arrays import UNKNOWN, padded
from ...features.attributes import hash_words
from ...features.context_vectors import ContextVectors
from ...features.neighbours import Neighbours
from ...features.tokens import Tokens
from ..findings import WrittenUnlike
from ..problem import TARGET, Problem
from ..rewriting import rewritten
from ..settings import Positive
from ..steps import method, step
from ..styles import Difference, Writing
from ..variants import Variants

_COUNTS = (2, 3, 6, 20)  # once is taken for never, so that a new word looks as rare ones did
_EVERYDAY = 0.002  # a word with this share of the target's text is seldom a name


def differences(problem: Problem) -> dict[int, Difference]:
    """By part: the sources and the labelled target that are written unlike the target's text."""

    def measure() -> dict[int, Difference]:
        data, labelled = problem.data, problem.sources
        if len(problem.unlabeled) and len(problem.target):
            labelled[TARGET] = problem.target
        target = Writing(data.text(problem.target_text))
        getters = get_lang_class(data.lang).Defaults.lex_attr_getters
        found = {
            part: Difference.of(
                Writing(data.text(some)), target, getters.get(LIKE_NUM, str.isdigit)
            )
            for part, some in labelled.items()
        }
        # Numbers in words matter by themselves only where they may make up an entity.
        return {
            part: one
            for part, one in found.items()
            if one and (one.excess.any() or one.lacks_accents or data.task.has_outside)
        }

    if not len(problem.target_text):
        return {}
    return problem.shared_results.entry("writing", (problem.data, problem.parts)).get(measure)


@method("rewrite", needs=["text"])
def rewrite(problem: Problem, weight: Positive = 1.0) -> Problem:
    """In every later fit, add a copy of the labelled texts in the target's way of writing.

    That covers capitals, punctuation, sentences run together, accents, digits and spelt-out
    acronyms. A copy counts by `weight`. A corpus that is written as the target is gets none.
    """
    copies = [
        problem.shared_results.entry(("copy", weight), [difference]).get(
            partial(_Copy.of, problem, part, difference, weight)
        )
        for part, difference in differences(problem).items()
    ]
    if not copies or _copies(problem):
        return problem
    return problem.replace(variants=(*problem.variants, *copies))


@step("usual-case", needs=["text"])
def usual_case(problem: Problem, scale: Positive = 0.5) -> Problem:
    """After `rewrite`, add how often each word is in lower case in the texts that it copied.

    That tells an ordinary word from a name where capitals do not. `scale` is the feature scale.
    """
    cased = [copy.difference for copy in _copies(problem) if copy.difference.lacks_case]
    if not cased:
        return problem
    counts = Counter[str]()
    for difference in cased:
        counts.update({w: n for w, n in difference.labelled.counts() if w.islower()})
    everyday = max(_EVERYDAY * len(cased[0].target.tokens.ids), _COUNTS[-1])
    counts.update({w.lower(): n for w, n in cased[0].target.counts() if n >= everyday})
    words = [word for word, count in counts.items() if count >= _COUNTS[0]]
    keys, firsts = np.unique(hash_words(words), return_index=True)
    levels = np.digitize([*(counts[words[n]] for n in firsts), 0], _COUNTS)
    table = scale * np.eye(padded(len(_COUNTS) + 1), dtype=np.float32)[levels]
    return problem.with_dense_view(ContextVectors(np.append(keys, np.uint64(1)), table))


def neighbours_of(problem: Problem) -> Neighbours:
    """With the copies in place of their originals. Otherwise a name's vector would tell of the
    capitals around it, and those of the target's own names could not."""
    copies = [copy for copy in _copies(problem) if copy.difference.lacks_case]
    if not copies:
        return problem.data.neighbours
    copied = np.concatenate([copy.originals for copy in copies])
    others, counts = np.delete(np.arange(len(problem.parts)), copied), Neighbours()
    for text in problem.data.text(others), *(copy.text for copy in copies):
        counts.add(text)
    counts.update(problem.data.overflow)
    return counts


def rewriting_done(problem: Problem) -> WrittenUnlike | None:
    copies = _copies(problem)
    if not copies:
        return None
    of_target = any(problem.parts[copy.originals[0]] == TARGET for copy in copies)
    return replace(copies[0].difference.finding, is_copied=True, of_target_labels=of_target)


def _copies(problem: Problem) -> list["_Copy"]:
    return [make for make in problem.variants if isinstance(make, _Copy)]


@dataclass(frozen=True, eq=False)
class _Copy:
    """It holds no labels. Each fit gives it those that the fit may see."""

    difference: Difference
    originals: ndarray
    share: float
    copied: ndarray
    text: Tokens

    @classmethod
    def of(cls, problem: Problem, part: int, difference: Difference, weight: float) -> "_Copy":
        data, sequences = problem.data, np.flatnonzero(problem.parts == part)
        text, positions = rewritten(difference, problem.random())
        instances = problem.tokens(sequences)
        copied = instances if data.task.classifies_spans else instances[positions]
        return cls(difference, sequences, weight, copied, data.annotate(text))

    def __call__(self, problem: Problem) -> list[Variants]:
        taught = problem.parts[self.originals] >= TARGET
        if not problem.sequence_weights[self.originals[taught]].any():
            return []
        entry = problem.shared_results.entry("inputs", (self, problem.featurizer))
        inputs = entry.get(partial(problem.featurizer.inputs, self.text))
        codes = self._codes(problem, inputs.starts)
        return [Variants(self.originals, self.share, self.copied, codes, self.text, inputs)]

    def _codes(self, problem: Problem, starts: ndarray) -> ndarray:
        """An entity goes on through a word that became several. If it has lost its first word,
        the next one's label is left open."""
        codes, n_labels = problem.codes[self.copied], problem.n_labels
        if problem.data.task.classifies_spans:
            return codes
        opens = problem.data.task.opens_item(problem.labels)
        continues = (problem.classes[:, None] == problem.classes) & ~opens
        following = np.where(continues.any(axis=1), continues.argmax(axis=1), np.arange(n_labels))
        repeats = (np.diff(self.copied, prepend=-1) == 0) & (codes >= 0)
        codes[repeats] = following[codes[repeats]]
        before = np.roll(codes, 1)
        before[starts[starts < len(codes)]] = n_labels
        known = np.flatnonzero((codes >= 0) & (before >= 0))
        codes[known[~problem.data.allowed[before[known], codes[known]]]] = UNKNOWN
        return codes
