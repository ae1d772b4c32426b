"""All of a model's features: blocks of templates, and dense views."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy import ndarray

from ..crf.arrays import Dense, Inputs, Sparse, Weights, bounds
from .attributes import hash_words
from .index import KeyIndex
from .spans import PLACES, membership, place_positions
from .templates import Templates, parse_template
from .tokens import EDGE, Tokens, window
from .views import CodeView, Projection, TokenVectorView, WordVectorView

DenseView = WordVectorView | TokenVectorView | Projection
_DENSE_PLACES = ("head", "left1", "right1")
_BAG_NORM = 2.0


@dataclass(frozen=True, eq=False)
class Block:
    """Templates over the words, or over a view's codes, and the features found in training."""

    templates: tuple[str, ...]
    index: KeyIndex
    view: CodeView | None = None

    @cached_property
    def _by_kind(self) -> tuple[Templates, Templates]:
        named = [t for t in self.templates if _has_places(t)]
        return Templates([t for t in self.templates if t not in named]), Templates(named, PLACES)

    @property
    def bias(self) -> int:
        """The feature that every instance has, or -1."""
        return int(self.index.find(hash_words(["bias"], "text"))[0])

    @property
    def over_tokens(self) -> Templates:
        """For a span, these features are pooled over its tokens."""
        return self._by_kind[0]

    @property
    def over_places(self) -> Templates:
        return self._by_kind[1]


def _has_places(template: str) -> bool:
    return any(isinstance(slot, str) for slot, _ in parse_template(template, PLACES))


def _side_by_side(left: Sparse, right: Sparse, n_left: int, n_right: int) -> Sparse:
    from scipy.sparse import hstack

    joined = Sparse.from_matrix(hstack([left.matrix(n_left), right.matrix(n_right)], "csr"))
    return joined if len(left.values) or len(right.values) else Sparse(*joined[:2])


@dataclass(frozen=True, eq=False)
class Featurizer:
    """Feature ids run through the blocks in order, and dense features through the views."""

    blocks: tuple[Block, ...] = ()
    views: tuple[DenseView, ...] = ()
    connectors: frozenset[int] = frozenset()  # for finding the heads of mentions
    counts: bool = False  # whether a feature that a span has n times gets the value 1 + log n

    @property
    def n_features(self) -> int:
        return sum(len(block.index) for block in self.blocks)

    @property
    def bias(self) -> int:
        return self.blocks[0].bias

    @property
    def word_blocks(self) -> list[Block]:
        return [block for block in self.blocks if block.view is None]

    @staticmethod
    def reads_places(templates: Sequence[str]) -> bool:
        return any(map(_has_places, templates))

    @property
    def has_places(self) -> bool:
        return self.reads_places(self.blocks[0].templates)

    def dense_size(self, view: DenseView, of_spans: bool) -> int:
        if of_spans and not isinstance(view, Projection):
            return view.width * (1 + len(_DENSE_PLACES) * self.has_places)
        return view.width * (len(view.OFFSETS) if isinstance(view, WordVectorView) else 1)

    def _frames(self, block: Block, tokens: Tokens) -> Iterator[tuple[Templates, Tokens, ndarray]]:
        """Each kind of template, the text that it reads, and the words in its slots."""
        read = block.view.codes(tokens) if block.view else tokens
        slots: Sequence[Any] = block.over_tokens.slots
        yield block.over_tokens, read, window(read.ids, read.opens, slots)
        if tokens.spans is not None and any(map(_has_places, block.templates)):
            positions = place_positions(tokens, block.over_places.slots, self.connectors)
            slot_words = np.where(positions < 0, EDGE, read.ids[positions]).astype(np.int32)
            yield block.over_places, read, slot_words

    def sparse(self, block: Block, tokens: Tokens, learn: bool = False) -> Sparse:
        by_token, *by_place = (
            templates.extract(read.words, slot_words, block.index, learn)
            for templates, read, slot_words in self._frames(block, tokens)
        )
        if tokens.spans is None:
            return by_token
        # A span's bag of features has a fixed norm, whatever its length.
        bags = membership(tokens) @ by_token.matrix(len(block.index))
        bags.sort_indices()
        sizes = np.diff(bags.indptr)
        values, squares = np.float32(1), sizes
        if self.counts:
            values = 1 + np.log(bags.data)
            squares = np.diff(np.append(0, np.cumsum(values**2, dtype=float))[bags.indptr])
        scales = np.repeat(_BAG_NORM / np.sqrt(np.maximum(squares, 1)), sizes)
        bags.data = values * scales.astype(np.float32)
        bags.data[bags.indices == block.bias] = 1
        return Sparse.from_matrix(sum((p.matrix(len(block.index)) for p in by_place), bags))

    def dense(self, view: DenseView, tokens: Tokens, sparse: Sparse) -> Dense:
        if isinstance(view, Projection):
            return Dense.of(sparse.matrix(self.n_features)[:, : len(view.matrix)] @ view.matrix)
        if isinstance(view, WordVectorView):
            table, rows = view.vectors(tokens.words), tokens.ids
            if tokens.spans is None:
                return Dense(table, window(rows, tokens.opens, view.OFFSETS).T.copy())
        else:
            table, rows = view.vectors(tokens), np.arange(len(tokens.ids))
            if tokens.spans is None:
                return Dense.of(table)
        inside = membership(tokens)
        sizes = np.maximum(np.diff(inside.indptr), 1)
        counts = Sparse(inside.indptr, rows[inside.indices].astype(np.int32)).matrix(len(table))
        parts = [counts @ table / sizes[:, None]]
        if self.has_places:
            for at in place_positions(tokens, _DENSE_PLACES, self.connectors):
                parts.append(table[rows[at]] * (at >= 0)[:, None])
        return Dense.of(np.hstack(parts))

    def _with_sparse(self, inputs: Inputs | None, tokens: Tokens, new: Sparse, n: int) -> Inputs:
        if inputs is None:
            starts = tokens.starts if tokens.spans is None else np.arange(len(tokens.spans) + 1)
            return Inputs(starts, new)
        return inputs._replace(sparse=_side_by_side(inputs.sparse, new, self.n_features, n))

    def with_block(
        self,
        templates: Sequence[str],
        view: CodeView | None,
        tokens: Tokens,
        inputs: Inputs | None = None,
    ) -> tuple["Featurizer", Inputs]:
        """Learn further features from the tokens, and add them to the tokens' inputs."""
        block = Block(tuple(templates), KeyIndex(), view)
        new = self.sparse(block, tokens, learn=True)
        inputs = self._with_sparse(inputs, tokens, new, len(block.index))
        return replace(self, blocks=(*self.blocks, block)), inputs

    def with_view(
        self, view: DenseView, tokens: Tokens, inputs: Inputs
    ) -> tuple["Featurizer", Inputs]:
        dense = Dense.join([inputs.dense, self.dense(view, tokens, inputs.sparse)])
        return replace(self, views=(*self.views, view)), inputs._replace(dense=dense)

    def inputs(self, tokens: Tokens) -> Inputs:
        """Features that training did not meet are left out."""
        inputs = None
        for n, block in enumerate(self.blocks):
            so_far, new = replace(self, blocks=self.blocks[:n]), self.sparse(block, tokens)
            inputs = so_far._with_sparse(inputs, tokens, new, len(block.index))
        assert inputs is not None
        dense = [self.dense(view, tokens, inputs.sparse) for view in self.views]
        return inputs._replace(dense=Dense.join(dense))

    def folded(self, weights: Weights, of_spans: bool) -> tuple["Featurizer", Weights]:
        """The same scores, without projections."""
        views = tuple(view for view in self.views if not isinstance(view, Projection))
        if views == self.views:
            return self, weights
        n_dense = sum(self.dense_size(view, of_spans) for view in views)
        result, done = Weights.zeros(weights.n_labels, n_dense, self.n_features), 0
        result.transitions[:], result.sparse[:] = weights.transitions, weights.sparse
        edges = bounds([self.dense_size(view, of_spans) for view in self.views])
        for view, part in zip(self.views, np.split(weights.dense, edges[1:-1]), strict=True):
            if isinstance(view, Projection):
                result.sparse[: len(view.matrix)] += view.matrix @ part
            else:
                result.dense[done : done + len(part)] = part
                done += len(part)
        return replace(self, views=views), result

    def joined(self, weights: Weights) -> tuple["Featurizer", Weights]:
        """The same scores, with one block over the words, since only the first is cached."""
        if len(self.word_blocks) == 1:
            return self, weights
        templates = tuple(template for block in self.word_blocks for template in block.templates)
        keys = np.concatenate([block.index.keys for block in self.word_blocks])
        others = [block for block in self.blocks if block.view is not None]
        has_view = [block.view is not None for block in self.blocks]
        of_views = np.repeat(has_view, np.diff(self.block_bounds()))
        result = weights.copy()
        result.sparse[:] = weights.sparse[np.argsort(of_views, kind="stable")]
        return replace(self, blocks=(Block(templates, KeyIndex(keys)), *others)), result

    def block_bounds(self) -> ndarray:
        return bounds([len(block.index) for block in self.blocks])

    def keeping(self, kept: ndarray) -> "Featurizer":
        """Without the features where the (F,) mask is false."""
        masks = np.split(kept, self.block_bounds()[1:-1])
        blocks = [
            replace(block, index=KeyIndex(block.index.keys[mask]))
            for block, mask in zip(self.blocks, masks, strict=True)
        ]
        return replace(self, blocks=tuple(blocks))

    def names(self, features: Sequence[int] | ndarray, tokens: Tokens) -> list[str]:
        """Readable names. Features are stored as hashes, so these must occur in the tokens."""
        names, distinct = {}, np.unique(np.asarray(features, int))
        for block, first in zip(self.blocks, self.block_bounds(), strict=False):
            mine = distinct[(distinct >= first) & (distinct < first + len(block.index))]
            prefix = f"{block.view.kind}:" if block.view else ""
            for templates, read, slot_words in self._frames(block, tokens) if len(mine) else ():
                found = templates.describe(read.words, slot_words, block.index.keys[mine - first])
                names.update({mine[n]: prefix + name for n, name in found.items()})
        return [names.get(feature, "?") for feature in features]
