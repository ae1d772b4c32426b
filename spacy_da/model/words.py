"""From a batch of Docs to the tokens that the model was trained on."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate, count
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray
from spacy.attrs import ORTH, SENT_START
from spacy.tokens import Doc

from ..crf.compile import kernel
from ..data.gaps import BLANK_LINE, gap_kinds, gaps_before, widths_of
from ..data.sentences import sentence_bounds, word_roles
from ..features.index import KeyIndex
from ..features.tokens import Tokens

_READ = [ORTH, SENT_START]
_FIRST, _SIZE, _MAIN = range(3)  # of a host type: its first piece, their number, and the longest


class Hosts(NamedTuple):
    """All that is read of the H tokens of some Docs. `tag` can make it without any Doc."""

    orths: ndarray  # (H,): the hash of each token's text
    marks: ndarray  # (H,): 1 where a sentence is known to start
    doc_starts: ndarray
    spell: Callable[[list[int]], list[str]]  # the texts of some hashes

    @classmethod
    def of(cls, docs: Sequence[Doc]) -> "Hosts":
        columns = [doc.to_array(_READ) for doc in docs]
        doc_starts = np.fromiter(accumulate(map(len, columns), initial=0), np.int64)
        both = np.concatenate(columns)
        orths, marks = both[:, 0], both[:, 1]
        return cls(orths, marks, doc_starts, partial(_spellings, docs))


class Batch(NamedTuple):
    """The H tokens of some Docs, each cut into any number of pieces. Whitespace has none."""

    docs: Sequence[Doc]
    doc_starts: ndarray  # doc d holds the host tokens doc_starts[d]:doc_starts[d + 1]
    pieces: ndarray  # (H + 1,): host token h holds the pieces pieces[h]:pieces[h + 1]
    main: ndarray  # (H,): the piece whose label the host token takes, or -1
    tokens: Tokens  # the pieces, one text per Doc
    chains: ndarray  # the bounds of the sentences that are decoded one by one

    def by_host(self, values: ndarray, of_whitespace: float) -> ndarray:
        """From a value for each piece to one for each host token."""
        return np.append(values, of_whitespace)[self.main]

    def hosts(self, positions: ndarray) -> ndarray:
        """The host token of each piece."""
        return np.searchsorted(self.pieces, positions, side="right") - 1


@kernel
def _count_pieces(types: ndarray, cuts: ndarray, pieces: ndarray, main: ndarray) -> int:
    """Fill in the two fields of a Batch, and count the tokens of whitespace."""
    n_blank, pieces[0] = 0, 0
    for h in range(len(types)):
        size = cuts[types[h], _SIZE]
        pieces[h + 1], main[h] = pieces[h] + size, pieces[h] + cuts[types[h], _MAIN] if size else -1
        n_blank += size == 0
    return n_blank


@kernel
def _list_pieces(types: ndarray, cuts: ndarray, ids: ndarray) -> None:
    at = 0
    for kind in types:
        for piece in range(cuts[kind, _SIZE]):
            ids[at] = cuts[kind, _FIRST] + piece
            at += 1


class WordTable:
    """Remembers how each word type of the host's tokenizer is cut."""

    def __init__(self, split: Callable[[list[str]], list[list[str]]]) -> None:
        self._split = split
        self._hosts = KeyIndex()
        self._cuts = np.zeros((1024, 3), np.int32)  # by host type
        self._gaps = np.zeros(1024, np.uint8)  # by host type
        self._roles, self._widths = np.zeros(1024, np.uint8), np.zeros(1024, np.int32)
        self.words = [""]

    def _learn(self, words: list[str]) -> None:
        old, new = len(self.words), []
        for cut in self._split(words):
            main = max(zip(map(len, cut), count(), strict=False))[1] if cut[1:] else 0
            new.append((len(self.words), len(cut), main))
            self.words += cut
        self._cuts = _written(self._cuts, len(self._hosts) - len(words), new)
        self._gaps = _written(self._gaps, len(self._hosts) - len(words), gap_kinds(words))
        self._widths = _written(self._widths, old, widths_of(self.words[old:]))
        self._roles = _written(self._roles, old, word_roles(self.words[old:]))

    def read(self, texts: Sequence[Doc] | Hosts) -> Batch:
        docs, hosts = ((), texts) if isinstance(texts, Hosts) else (texts, Hosts.of(texts))
        orths, marks, doc_starts, spell = hosts
        known, types = len(self._hosts), self._hosts.add(np.ascontiguousarray(orths))
        if len(self._hosts) > known:
            self._learn(spell(self._hosts.keys[known:].tolist()))
        pieces, main = np.empty(len(types) + 1, np.int64), np.empty(len(types), np.int64)
        n_blank = _count_pieces(types, self._cuts, pieces, main)
        _list_pieces(types, self._cuts, ids := np.empty(pieces[-1], np.int32))
        starts = pieces[doc_starts]
        given, gaps = [starts, pieces[:-1][marks == 1]], None
        if n_blank:
            blank = np.flatnonzero(main < 0)
            gaps = gaps_before(pieces[blank], self._gaps[types[blank]], self._widths, ids, starts)
            given.append(np.flatnonzero(gaps == BLANK_LINE))
        opens, chains = sentence_bounds(self._roles.take(ids), np.concatenate(given))
        tokens = Tokens(self.words, ids, starts, opens, gaps=gaps)
        return Batch(docs, doc_starts, pieces, main, tokens, chains)


def _spellings(docs: Sequence[Doc], keys: list[int]) -> list[str]:
    try:
        return list(map(docs[0].vocab.strings.__getitem__, keys))
    except KeyError:  # Docs made with several vocabularies
        spelt = {token.orth: token.text for doc in docs for token in doc}
        return [spelt[key] for key in keys]


def _written(array: ndarray, at: int, values: Any) -> ndarray:
    """The array with `values` from row `at` on. It grows if it must."""
    end = at + len(values)
    if end > len(array):
        array = np.concatenate([array, np.zeros((end, *array.shape[1:]), array.dtype)])
    array[at:end] = values
    return array
