"""Finding where sentences start, and cutting a long record there.

Training needs short records, since the optimiser takes one step per record and folds are drawn
by record.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np
from numpy import ndarray

from ..crf.compile import kernel
from .records import Mention, Record
from .spacy_docs import token_spans

# A record of up to _SHORT tokens is taken for one sentence. One of up to _LONG tokens stays whole
# unless it has more than _FEW_SENTENCES sentences.
_SHORT, _LONG, _FEW_SENTENCES = 60, 300, 5

_ENDS, _WRAPS, _OPENS, _INITIAL = 1, 2, 3, 4  # an initial, such as "J" or "St", may open too
_ROLES = {
    **dict.fromkeys([*".!?…。！？؟۔।॥።։", "...", "!!", "!!!", "??", "?!"], _ENDS),
    **dict.fromkeys([*"\"'()[]“”‘’«»„「」", "''", "``", "-RRB-", "-LRB-"], _WRAPS),
}


def word_roles(words: Sequence[str]) -> ndarray:
    """Whether each word can end a sentence, open one, or stand between the two."""
    roles = [
        _OPENS + (len(w) < 3) if w[:1].isalpha() and not w.islower() else _ROLES.get(w, 0)
        for w in words
    ]
    return np.array(roles, np.uint8)


@kernel
def _mark_starts(roles: ndarray, given: ndarray, opens: ndarray, is_sure: ndarray) -> None:
    for bound in given:
        opens[bound] = is_sure[bound] = True
    has_ended = was_known = False
    for t in range(len(roles)):
        is_known, role = is_sure[t], roles[t]
        if has_ended and role >= _OPENS and not is_known:
            opens[t], is_sure[t] = True, t < 2 or roles[t - 2] != _INITIAL or was_known
        follows_end = t > 0 and roles[t - 1] == _ENDS and not is_known
        has_ended = role == _ENDS or (role == _WRAPS and follows_end)
        was_known = is_known
    is_sure[len(roles)] = True


def sentence_bounds(roles: ndarray, given: ndarray) -> tuple[ndarray, ndarray]:
    """From each token's role and the known bounds, across which no token is read.

    The first result is (N,) bool: whether a sentence starts. The second lists the bounds that no
    entity crosses, and so lacks the guess after "J ." or "St .".
    """
    opens, is_sure = np.zeros((2, len(roles) + 1), bool)
    _mark_starts(roles, given, opens, is_sure)
    return opens[:-1], is_sure.nonzero()[0]


def sentence_starts(roles: ndarray, given: ndarray) -> ndarray:
    return sentence_bounds(roles, given)[0]


def sentences_of(record: Record) -> Iterator[Record]:
    """No entity is cut. Text without sentence marks is cut every few hundred tokens."""
    words = record.words or []
    cuts = sentence_cuts(record, words) if len(words) > _SHORT else []
    if len(cuts) <= 2 or (len(words) <= _LONG and len(cuts) <= _FEW_SENTENCES + 1):
        yield record
        return
    starts = [*record.word_starts(), len(record.text) + 1]
    mentions = sorted(record.mentions or (), key=_start)
    for first, end in pairwise(cuts):
        begin, stop = starts[first], starts[end]
        piece = Record.from_words(words[first:end], record.spaces and record.spaces[first:end])
        yield replace(
            piece,
            **record.by_words(range(first, end)),
            mentions=record.mentions and _within(mentions, begin, stop),
            unknown=_clipped(record.unknown, begin, begin + len(piece.text.rstrip())),
            weight=record.weight,
            origin=record.origin,
            only_types=record.only_types,
            document=record.document or record.origin or None,
        )


def sentence_cuts(record: Record, words: list[str], longest: int = _LONG) -> list[int]:
    places = np.flatnonzero([not word.isspace() for word in words])
    roles, ends = word_roles([words[place] for place in places]), np.array([0, len(places)])
    inner = places[sentence_bounds(roles, ends)[1][1:-1]].tolist()
    spaced = (range(a, b, longest) for a, b in pairwise([0, *inner, len(words)]))
    depth = [0] * (len(words) + 1)
    for first, end, _ in token_spans(record, record.mentions or ()):
        depth[min(first + 1, end)] += 1
        depth[end] -= 1
    inside = list(accumulate(depth))
    return [*(cut for some in spaced for cut in some if not inside[cut]), len(words)]


def _start(mention: Mention) -> int:
    return mention.start


def _within(mentions: list[Mention], begin: int, stop: int) -> list[Mention]:
    first, end = (bisect_left(mentions, at, key=_start) for at in (begin, stop))
    return [Mention(a - begin, b - begin, label) for a, b, label in mentions[first:end]]


def _clipped(stretches: list[Mention], begin: int, stop: int) -> list[Mention]:
    """The parts of the stretches between `begin` and `stop`, counted from `begin`."""
    inside = (stretch for stretch in stretches if stretch.start < stop and stretch.end > begin)
    return [Mention(max(a, begin) - begin, min(b, stop) - begin) for a, b, _ in inside]
