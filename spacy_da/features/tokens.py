"""Text as arrays of word types, so that features are computed once per type."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, count

import numpy as np
from numpy import ndarray

from ..crf.arrays import bounds, ranges
from ..crf.compile import kernel
from ..data.gaps import BLANK_LINE, gap_kinds, gaps_before, widths_of
from ..data.sentences import sentence_starts, word_roles

EDGE = 0  # the type of the empty word, which stands beyond a sentence's ends


@kernel
def _fill_window(values: ndarray, opens: ndarray, offsets: ndarray, out: ndarray) -> None:
    first = 0
    for end in range(1, len(values) + 1):
        if end == len(values) or opens[end]:
            for k in range(len(offsets)):
                for t in range(first, end):
                    at = t + offsets[k]
                    out[k, t] = values[at] if first <= at < end else EDGE
            first = end


def window(values: ndarray, opens: ndarray, offsets: Sequence[int] | ndarray) -> ndarray:
    """(offsets, N): the value at each offset from each token, or EDGE beyond its sentence."""
    result = np.empty((len(offsets), len(values)), np.int32)
    values, opens = np.ascontiguousarray(values, np.int32), np.ascontiguousarray(opens)
    _fill_window(values, opens, np.asarray(offsets, np.int64), result)
    return result


def _renumbered(words: list[str], ids: ndarray) -> tuple[list[str], ndarray]:
    used, ids = np.unique(np.append(ids, EDGE), return_inverse=True)
    return list(map(words.__getitem__, used.tolist())), ids[:-1].astype(np.int32)


@dataclass(frozen=True, eq=False)
class Tokens:
    words: list[str]  # the types; words[EDGE] is ""
    ids: ndarray  # (N,) int32: each token's type
    starts: ndarray  # text s holds the tokens starts[s]:starts[s + 1]
    opens: ndarray  # (N,) bool: a sentence starts here, so features look no further back
    spans: ndarray | None = None  # (any, 2): the token ranges to classify, if not each token
    given: dict[str, "Tokens"] = field(default_factory=dict)  # other annotations of the tokens
    documents: ndarray | None = None  # a number for each text; None if each is a document
    gaps: ndarray | None = None  # (N,) uint8: what stands before each token, as in data.gaps

    @classmethod
    def of(cls, texts: Iterable[Sequence[str]]) -> "Tokens":
        texts = list(texts)
        numbers: dict[str, int] = defaultdict(count().__next__)
        numbers[""]
        starts = bounds([len(text) for text in texts])
        found = map(numbers.__getitem__, chain.from_iterable(texts))
        ids, words = np.fromiter(found, np.int32, starts[-1]), list(numbers)
        return cls(words, ids, starts, sentence_starts(word_roles(words)[ids], starts))

    def respelt(self, words: list[str], ids: ndarray) -> "Tokens":
        """The same positions with other words, such as cluster names."""
        return replace(self, words=words, ids=ids.astype(np.int32, copy=False), given={})

    def compact(self) -> "Tokens":
        """With only the words that occur."""
        words, ids = _renumbered(self.words, self.ids)
        return replace(self, words=words, ids=ids)

    def picked(self, positions: ndarray, starts: ndarray, opens: ndarray) -> "Tokens":
        """New texts made of these tokens and their annotations, with only the words that occur."""
        given = {name: one.picked(positions, starts, opens) for name, one in self.given.items()}
        words, ids = _renumbered(self.words, self.ids[positions])
        gaps = None if self.gaps is None else self.gaps[positions]
        return Tokens(words, ids, starts, opens, None, given, gaps=gaps)

    def of_texts(self, texts: ndarray) -> "Tokens":
        """Some of the texts, with only the words that occur in them."""
        lengths = np.diff(self.starts)[texts]
        kept = ranges(self.starts[texts], lengths)
        picked = self.picked(kept, bounds(lengths), self.opens[kept])
        return (
            picked if self.documents is None else replace(picked, documents=self.documents[texts])
        )

    def without(self, dropped: ndarray) -> "Tokens":
        """Less the tokens where the (N,) mask is true. Those that are whitespace become gaps."""
        moved, ids = bounds(~dropped), self.ids[~dropped]
        starts, spans = moved[self.starts], None if self.spans is None else moved[self.spans]
        documents = np.arange(len(starts) - 1) if self.documents is None else self.documents
        firsts = starts[np.flatnonzero(np.diff(documents, prepend=-1, append=-1))]
        kinds = gap_kinds(self.words)[self.ids[dropped]]
        gaps = gaps_before(moved[:-1][dropped], kinds, widths_of(self.words), ids, firsts)
        given = np.append(starts, np.flatnonzero(gaps == BLANK_LINE))
        opens = sentence_starts(word_roles(self.words)[ids], given)
        return Tokens(self.words, ids, starts, opens, spans, gaps=gaps)

    def text(self, first: int, end: int) -> list[str]:
        return [self.words[word] for word in self.ids[first:end].tolist()]

    @cached_property
    def text_of(self) -> ndarray:
        """(N,): the text that each token is in."""
        return np.repeat(np.arange(len(self.starts) - 1, dtype=np.int32), np.diff(self.starts))

    @property
    def document_of(self) -> ndarray:
        """(N,): the document that each token is in."""
        return self.text_of if self.documents is None else self.documents[self.text_of]
