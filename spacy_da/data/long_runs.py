"""Tokenising text that holds very long runs of characters without whitespace.

spaCy's rule-based tokenizer takes marks off a run's ends one at a time, and searches the whole
run for each. Its time therefore grows with the square of the run's length.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import pairwise
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spacy.tokens import Doc

_LONGEST_RUN, _PIECE = 500, 50  # characters
_RUN = re.compile(rf"(?<!\S)\S{{{_LONGEST_RUN + 1},}}")


def make_doc(tokenizer: Callable[[str], Doc], text: str) -> Doc:
    """The same as `tokenizer(text)`, except that an overlong run is tokenised piece by piece."""
    if len(text) <= _LONGEST_RUN or max(map(len, text.split()), default=0) <= _LONGEST_RUN:
        return tokenizer(text)
    from spacy.tokenizer import Tokenizer
    from spacy.tokens import Doc

    runs = [run for run in _RUN.finditer(text) if not run[0].isalnum()]  # DNA stays one token
    if not runs or not isinstance(tokenizer, Tokenizer):  # Chinese, say, has no spaces at all
        return tokenizer(text)
    cuts = [cut for run in runs for cut in range(run.start() + _PIECE, run.end(), _PIECE)]
    pieces = [tokenizer(text[start:end]) for start, end in pairwise([0, *cuts, len(text)])]
    return Doc.from_docs(pieces, ensure_whitespace=False, attrs=["ORTH", "NORM", "SPACY"])
