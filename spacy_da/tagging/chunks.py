"""Tokenising records into arrays, with no Doc for each record.

spaCy's rule-based tokenizer cuts each chunk between whitespace on its own, so the tokens of a
chunk can be remembered. Only its last pass, which looks for special cases among the tokens, sees
across spaces. A text in which that pass may act is tokenised whole.
"""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray
from spacy.attrs import LENGTH, ORTH, SPACY
from spacy.language import Language

from ..crf.arrays import bounds, ranges
from ..crf.compile import kernel
from ..data.records import Record
from ..features.index import KeyIndex
from .annotate import bare_doc

_COLUMNS: Any = [ORTH, LENGTH, SPACY]
_IS_SPACE = np.array([chr(code).isspace() for code in range(0x3002)])  # U+3000 is the last
_SEPARATOR = "\ue000 "  # a private-use character, which is in no special case
_LONGEST_CHUNK = 200  # characters; a longer one seldom comes twice, and may be slow to cut
_KEPT_CHUNKS, _KEPT_TOKENS = 100_000, 300_000  # past either, all are forgotten, to bound memory


class TokenArrays(NamedTuple):
    """The N tokens of R records."""

    orths: ndarray  # (N,): the hash of each token's text
    starts: ndarray  # (N,): offsets into the record's text
    ends: ndarray
    spaces: ndarray  # (N,): 1 where a space follows
    edges: ndarray  # (R + 1,): record r holds the tokens edges[r]:edges[r + 1]
    spell: Callable[[list[int]], list[str]]  # the texts of some of the hashes


@kernel
def _find_chunks(
    codes: ndarray, edges: ndarray, is_space: ndarray, keys: ndarray, places: ndarray
) -> int:
    """Fill in each chunk's hash and its row (text, start, end, spaced), and count the chunks.

    As in a Doc, one space belongs to the word before it, and further whitespace is a chunk.
    """
    count, last = 0, len(is_space) - 1
    for text in range(len(edges) - 1):
        at, stop = edges[text], edges[text + 1]
        while at < stop:
            start, key, is_blank = at, np.uint64(1), is_space[min(codes[at], last)]
            while at < stop and is_space[min(codes[at], last)] == is_blank:
                key = (key + np.uint64(codes[at])) * np.uint64(0x9E3779B97F4A7C15)
                key ^= key >> np.uint64(29)
                at += 1
            spaced = 1 if at < stop and codes[at] == 32 else 0
            keys[count] = key | np.uint64(1)  # KeyIndex takes 0 for no key
            places[count, 0], places[count, 1] = text, start
            places[count, 2], places[count, 3] = at, spaced
            at, count = at + spaced, count + 1
    return count


class ChunkTokenizer:
    """Gives the same tokens as the pipeline's tokenizer, which must be spaCy's rule-based one."""

    def __init__(self, nlp: Language) -> None:
        self._nlp = nlp
        rules = getattr(nlp.tokenizer, "rules", None) or ()
        self._cases = {case for case in rules if len(case) > 1}  # one character cannot be recut
        self._case_starts = {case[: n + 1] for case in self._cases for n in range(len(case))}
        spanning = [re.escape(case) for case in self._cases if case.split() != [case]]
        self._spanning_case = re.compile("|".join(spanning)) if spanning else None  # "EE. UU."
        nlp.tokenizer(_SEPARATOR)  # which spaCy then has in its own cache
        self._forget()

    def _forget(self) -> None:
        self._index = KeyIndex()
        self._chunks = np.zeros((0, 2), np.int64)  # first row and size; size 0 is "needs context"
        self._rows = np.zeros((0, len(_COLUMNS)), np.uint64)

    def __call__(self, records: Sequence[Record]) -> TokenArrays:
        texts = [record.text if self._can_chunk(record) else "" for record in records]
        owners, spaced, firsts, sizes = self._look_up(texts)
        is_whole = np.bincount(owners, minlength=len(records)) == 0
        is_whole[owners[sizes == 0]] = True
        owners, spaced, firsts, sizes = (
            a[~is_whole[owners]] for a in (owners, spaced, firsts, sizes)
        )
        from_chunks = self._rows.take(ranges(firsts, sizes), axis=0)
        from_chunks[np.cumsum(sizes) - 1, 2] = spaced

        docs = [bare_doc(self._nlp, records[n]) for n in np.flatnonzero(is_whole).tolist()]
        counts = np.bincount(owners, sizes, len(records)).astype(np.int64)
        counts[is_whole] = list(map(len, docs))
        rows = from_chunks
        if docs:
            in_docs = np.repeat(is_whole, counts)
            rows = np.empty((len(in_docs), len(_COLUMNS)), np.uint64)
            rows[~in_docs] = from_chunks
            rows[in_docs] = np.concatenate([doc.to_array(_COLUMNS) for doc in docs])

        lengths, spaces = rows[:, 1:].T.astype(np.int64)
        edges, offsets = bounds(counts), bounds(lengths + spaces)
        starts = offsets[:-1] - np.repeat(offsets[edges[:-1]], counts)
        orths, texts = rows[:, 0].copy(), [record.text for record in records]
        places = starts + np.repeat(bounds(list(map(len, texts)))[:-1], counts)
        spell = _speller("".join(texts), orths, places, places + lengths)
        return TokenArrays(orths, starts, starts + lengths, spaces, edges, spell)

    def _can_chunk(self, record: Record) -> bool:
        spans_spaces = self._spanning_case and self._spanning_case.search(record.text)
        return record.words is None and not spans_spaces

    def _look_up(self, texts: list[str]) -> tuple[ndarray, ...]:
        """For each chunk: its text's number, whether a space follows, its first row and size."""
        if len(self._chunks) > _KEPT_CHUNKS or len(self._rows) > _KEPT_TOKENS:
            self._forget()
        text = "".join(texts)
        codes = np.frombuffer(text.encode("utf-32-le"), np.int32)
        keys, places = np.empty(len(text), np.uint64), np.empty((len(text), 4), np.int64)
        count = _find_chunks(codes, bounds(list(map(len, texts))), _IS_SPACE, keys, places)
        numbers, places = self._index.add(keys[:count]), places[:count]
        new = np.flatnonzero(numbers >= len(self._chunks))
        new = new[np.unique(numbers[new], return_index=True)[1]]
        self._learn([text[start:end] for start, end in places[new, 1:3].tolist()])
        return places[:, 0], places[:, 3], *self._chunks[numbers].T

    def _learn(self, chunks: list[str]) -> None:
        """All the chunks are cut as one text, which saves making a Doc for each."""
        chunks = [chunk if len(chunk) <= _LONGEST_CHUNK else "" for chunk in chunks]
        pieces = [f"{c} {_SEPARATOR}" if c.strip() else c + _SEPARATOR for c in chunks]
        text = "".join(pieces)
        rows = self._nlp.tokenizer(text).to_array(_COLUMNS)
        offsets = bounds(rows[:, 1:].sum(axis=1).astype(np.int64))
        begins = bounds(list(map(len, pieces)))[:-1]
        firsts = np.searchsorted(offsets, begins)
        sizes = np.searchsorted(offsets, begins + list(map(len, chunks))) - firsts
        several, cuts = np.flatnonzero(sizes > 1), offsets.tolist()
        runs = zip(firsts[several].tolist(), (firsts + sizes)[several].tolist(), strict=True)
        in_context = [  # the separator starts one space after a chunk's end
            self._may_hold_special_case(text, [*cuts[first:end], cuts[end] - 1])
            for first, end in runs
        ]
        sizes[several[in_context]] = 0
        new_firsts = len(self._rows) + bounds(sizes)[:-1]
        self._chunks = np.vstack([self._chunks, np.column_stack([new_firsts, sizes])])
        self._rows = np.vstack([self._rows, rows[ranges(firsts, sizes)]])

    def _may_hold_special_case(self, text: str, cuts: list[int]) -> bool:
        """Whether some of a chunk's tokens spell one. If all of them do, the first pass cut it."""
        for n, start in enumerate(cuts):
            for end in cuts[n + 1 : len(cuts) - (n == 0)]:
                if text[start:end] not in self._case_starts:
                    break
                if text[start:end] in self._cases:
                    return True
        return False


def _speller(
    text: str, orths: ndarray, starts: ndarray, ends: ndarray
) -> Callable[[list[int]], list[str]]:
    """Words are read off the text, since the vocabulary loses them with each memory zone."""
    numbers = (index := KeyIndex()).add(orths)
    examples = np.empty(len(index), np.int64)
    examples[numbers] = np.arange(len(orths))

    def spell(wanted: list[int]) -> list[str]:
        found = examples[index.find(np.array(wanted, np.uint64))]
        places = zip(starts[found].tolist(), ends[found].tolist(), strict=True)
        return [text[start:end] for start, end in places]

    return spell
