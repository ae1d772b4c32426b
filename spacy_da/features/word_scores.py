"""Label scores summed in advance per word type and offset, so that a token adds a few rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy import ndarray

from ..crf.arrays import Inputs, Weights, aligned_empty, aligned_zeros, bounds
from ..crf.compile import kernel
from ..crf.decode import add_scores
from ..crf.rows import add_row, clear_row, prefetch_row
from .featurizer import Block, Featurizer
from .layout import Layout
from .tokens import Tokens, window
from .views import TokenVectorView, WordVectorView

_AHEAD = 6  # rows are requested from memory so many tokens before they are added


@kernel
def _sum_words(table: ndarray, step: int, edges: ndarray, sparse: ndarray, ids: ndarray) -> None:
    """table[word * step + slot] += the rows ids[word, edges[slot]:edges[slot + 1]] but for -1"""
    for word in range(len(ids)):
        ahead = min(word + 1, len(ids) - 1)
        for slot in range(len(edges) - 1):
            for k in range(edges[slot], edges[slot + 1]):
                prefetch_row(sparse, max(ids[ahead, k], 0))
                if ids[word, k] >= 0:
                    add_row(table, word * step + slot, 1.0, sparse, ids[word, k])


@kernel
def _sum_tokens(
    out: ndarray, table: ndarray, slot_words: ndarray, sparse: ndarray, joint: ndarray
) -> None:
    """out[t] = the table's row for the word at each offset from t, plus its joint features' rows"""
    step = len(slot_words)
    for t in range(len(out)):
        ahead = min(t + _AHEAD, len(out) - 1)
        clear_row(out, t)
        for k in range(step):
            prefetch_row(table, slot_words[k, ahead] * step + k)
            add_row(out, t, 1.0, table, slot_words[k, t] * step + k)
        for k in range(len(joint)):
            prefetch_row(sparse, max(joint[k, ahead], 0))
            if joint[k, t] >= 0:
                add_row(out, t, 1.0, sparse, joint[k, t])


class WordScores:
    """Emission scores of tokens whose words come from one growing list of at most `room`."""

    def __init__(self, featurizer: Featurizer, weights: Weights, room: int) -> None:
        self._featurizer, self._block = featurizer, featurizer.blocks[0]
        self._templates = self._block.over_tokens
        edges = bounds([featurizer.dense_size(view, of_spans=False) for view in featurizer.views])
        self._dense = np.split(weights.matrix[weights.n_labels :], edges[1:])
        self._sparse = self._dense.pop()
        self._offsets = self.offsets(featurizer)
        self._offset_array = np.array(self._offsets, np.int64)
        self._hashes = np.zeros((len(self._templates.slices), room), np.uint64)
        self._table = aligned_zeros(room * len(self._offsets), weights.matrix.shape[1])
        self._n_words = 0
        pairs = zip(featurizer.views, self._dense, strict=True)
        self._by_token = [(v, weights) for v, weights in pairs if isinstance(v, TokenVectorView)]
        self._in_context: list[tuple[Block, ndarray]] = []  # each with its weights
        self._by_layout = None  # the scores of each code
        for block, first in zip(featurizer.blocks[1:], featurizer.block_bounds()[1:], strict=False):
            if isinstance(block.view, Layout):
                codes = Tokens.of([Layout.CODES])
                features = block.over_tokens.extract(
                    codes.words, codes.ids[None], block.index, False
                )
                own = self._sparse[first : first + len(block.index)]
                self._by_layout = features.matrix(len(own)) @ own
            else:
                self._in_context.append((block, self._sparse[first:]))

    @staticmethod
    def offsets(featurizer: Featurizer) -> list[Any]:
        """The offsets at which a word adds to a token's scores. The templates' come first."""
        vectors = any(isinstance(view, WordVectorView) for view in featurizer.views)
        slots = featurizer.blocks[0].over_tokens.slots
        return list(dict.fromkeys([*slots, *(WordVectorView.OFFSETS if vectors else ())]))

    def _learn(self, words: Sequence[str]) -> None:
        """Give each new word a row of the table for each offset: its features' summed weights."""
        templates, step = self._templates, len(self._offsets)
        first, self._n_words = self._n_words, self._n_words + len(words)
        hashes = self._hashes[:, first : self._n_words] = templates.hashes(words)
        ids = self._block.index.find(templates.word_keys(hashes))
        rows = self._table[first * step : self._n_words * step]
        _sum_words(rows, step, templates.edges, self._sparse, ids)
        for view, weights in zip(self._featurizer.views, self._dense, strict=True):
            if isinstance(view, WordVectorView):
                parts = view.vectors(words) @ weights.reshape(len(view.OFFSETS), view.width, -1)
                for offset, part in zip(view.OFFSETS, parts, strict=True):
                    rows[self._offsets.index(offset) :: step] += part

    def __call__(self, tokens: Tokens) -> ndarray:
        """(N, W), as crf.decode.emission_scores gives from the featurizer's inputs."""
        if len(tokens.words) > self._n_words:
            self._learn(tokens.words[self._n_words :])
        slot_words = window(tokens.ids, tokens.opens, self._offset_array)
        joint = self._templates.joint_ids(self._hashes, slot_words, self._block.index)
        out = aligned_empty(len(tokens.ids), self._table.shape[1])
        _sum_tokens(out, self._table, slot_words, self._sparse, joint)
        if self._by_layout is not None and tokens.gaps is not None:
            places, codes = Layout.beside_gaps(tokens)
            out[places] += self._by_layout[codes]
        if self._by_token or self._in_context:
            self._add_views(out, tokens)
        return out

    def _add_views(self, out: ndarray, tokens: Tokens) -> None:
        """Add the scores of features that depend on the context, such as a lexicon's matches."""
        featurizer = self._featurizer
        tokens, everyone = tokens.compact(), np.arange(len(out))
        for block, weights in self._in_context:
            sparse = featurizer.sparse(block, tokens)
            add_scores(out, Inputs(tokens.starts, sparse), everyone, weights, weights)
        for view, weights in self._by_token:
            out += view.vectors(tokens) @ weights
