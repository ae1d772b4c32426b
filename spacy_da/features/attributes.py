"""What a template can read from a word, as 64-bit hashes. Saved models depend on these values."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, groupby
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from ..crf.compile import kernel
from ..data.brackets import PENN_BRACKETS
from ..errors import InputError

FORMS = ("text", "lower", "shape", "brief")
_GRAM_POSITIONS = 10
_WHOLE = 0

# Treebanks escape brackets and quotes; raw text does not.
_SAME_TEXT = {
    **PENN_BRACKETS,
    "“": "``",
    "”": "''",
    "’": "'",
    "’s": "'s",
    "n’t": "n't",
}
_SAME_LOWER = {"``": '"', "''": '"'}


class _Shapes(dict[int, str]):
    """X, x and d for capitals, small letters and digits; one letter for each caseless script."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        kind = unicodedata.category(character)
        if kind in ("Lo", "Lm"):
            shape = unicodedata.name(character, "?")[0]
        else:
            shape = {"Lu": "X", "Lt": "X", "Ll": "x", "Mn": "x", "Mc": "x", "Nd": "d"}.get(kind, "")
        self[code] = shape or character
        return self[code]


_SHAPES = _Shapes()


class Slice(NamedTuple):
    """`length` characters of a form, from `begin`, which counts from the end when negative."""

    form: str
    begin: int = 0
    length: int = _WHOLE

    def of(self, word: str) -> str:
        """The value that `hash_slices` hashes, for people to read."""
        text = _SAME_TEXT.get(word, word)
        value = text if self.form == "text" else _SAME_LOWER.get(text, text)
        if self.form != "text":
            value = value.lower() if self.form == "lower" else value.translate(_SHAPES)
        if self.form == "brief":
            value = "".join(character for character, _ in groupby(value))
        return value[self.begin :][: self.length or None]


def parse_attribute(name: str) -> list[Slice]:
    """Several slices are several values of one attribute."""
    if name in FORMS:
        return [Slice(name)]
    match = re.fullmatch(r"(prefix|suffix|gram|shape)([1-9])", name)
    if not match:
        raise InputError(
            f"Unknown word attribute {name!r} in a feature template. "
            f"Use {', '.join(FORMS)}, or prefixN, suffixN, gramN or shapeN with N from 1 to 9."
        )
    kind, n = match[1], int(match[2])
    if kind == "gram":
        return [Slice("lower", begin, n) for begin in range(_GRAM_POSITIONS)]
    return [Slice("shape" if kind == "shape" else "lower", -n if kind == "suffix" else 0, n)]


@kernel
def _hash(codes: ndarray, edges: ndarray, slices: ndarray, out: ndarray) -> None:
    """FNV-1a over code points, then a mix. A slice is (column, begin, length, skip repeats)."""
    for word in range(len(edges) - 1):
        size = edges[word + 1] - edges[word]
        for n in range(len(slices)):
            begin = slices[n, 1] + (size if slices[n, 1] < 0 else 0)
            end = size if slices[n, 2] == _WHOLE else begin + slices[n, 2]
            if size == 0 and slices[n, 1] <= 0:
                begin = end = 0
            if begin < 0 or end > size:
                continue
            value = np.uint64(0xCBF29CE484222325)
            for at in range(edges[word] + begin, edges[word] + end):
                if not (slices[n, 3] and at > edges[word] and codes[at] == codes[at - 1]):
                    value = (value ^ np.uint64(codes[at])) * np.uint64(0x100000001B3)
            value = (value ^ (value >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9)
            out[word, slices[n, 0]] = (value ^ (value >> np.uint64(29))) | np.uint64(1)


class Hasher:
    """Hashes the same slices of any words."""

    def __init__(self, slices: Sequence[Slice]) -> None:
        self._width = len(slices)
        self._by_form: dict[str, ndarray] = {}  # the brief shape is read off the whole one
        for forms in (["text"], ["lower"], ["shape", "brief"]):
            if wanted := [
                (column, part.begin, part.length, part.form == "brief")
                for column, part in enumerate(slices)
                if part.form in forms
            ]:
                self._by_form[forms[0]] = np.array(wanted, np.int64)

    def __call__(self, words: Sequence[str]) -> ndarray:
        """(words, slices) uint64; ABSENT where a word is too short. "" is a sequence's edge."""
        out = np.zeros((len(words), self._width), np.uint64)
        texts = list(map(_SAME_TEXT.get, words, words))
        plain = list(map(_SAME_LOWER.get, texts, texts))
        for form, wanted in self._by_form.items():
            strings = texts if form == "text" else plain
            if form == "lower":
                strings = list(map(str.lower, strings))
            joined = "".join(strings).translate(_SHAPES) if form == "shape" else "".join(strings)
            codes = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), np.uint32)
            edges = np.fromiter(accumulate(map(len, strings), initial=0), np.int64, len(words) + 1)
            _hash(codes, edges, wanted, out)
        return out


@lru_cache(maxsize=64)
def _hasher(*slices: Slice) -> Hasher:
    return Hasher(slices)


def hash_slices(words: Sequence[str], slices: Sequence[Slice]) -> ndarray:
    return _hasher(*slices)(words)


def hash_words(words: Sequence[str], form: str = "lower") -> ndarray:
    return hash_slices(words, [Slice(form)]).ravel()
