"""Running a Hugging Face encoder over words, to get one state for each."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy import ndarray

from ...data.brackets import PENN_BRACKETS
from ...errors import InputError
from .devices import choose_device, continue_after_fork, fastest_float
from .loading import fingerprint, keep_lower_layers, load_encoder

_WINDOW = 160  # word pieces; a longer text is read in windows that overlap by a quarter
_WORD_PIECES = 12  # a longer word is read by its two ends
_BATCH_PIECES = {"cpu": 384, "cuda": 16384, "mps": 4096}
_PLAIN = {**PENN_BRACKETS, "``": '"', "''": '"'}
_PROBE = ["The", "committee", "met", "in", "Geneva", "on", "12", "May", "."]
_MAX_ROUNDING_ERROR = 0.5  # as a share of the spread of the probe's states


class Window(NamedTuple):
    """The encoder reads the tokens first:end, and the states of kept_first:kept_end are used."""

    first: int
    kept_first: int
    kept_end: int
    end: int


class Pieces(NamedTuple):
    """Token t is the word pieces ids[edges[t]:edges[t + 1]]."""

    ids: ndarray
    edges: ndarray

    def size(self, window: Window) -> int:
        return int(self.edges[window.end] - self.edges[window.first])


class Batch(NamedTuple):
    tokens: ndarray  # those that are kept
    ids: torch.Tensor  # (windows, pieces)
    mask: torch.Tensor
    places: torch.Tensor  # the kept tokens' pieces, in the flattened ids
    owners: torch.Tensor  # for each of those pieces, the number of its token among the kept ones
    sizes: torch.Tensor  # each kept token's number of pieces


def cut_windows(edges: ndarray, first: int, end: int, size: int) -> Iterator[Window]:
    """Windows of at most `size` pieces, whose kept parts cover the tokens first:end once."""
    margin, at = size // 8, first
    while at < end:
        left = max(first, int(np.searchsorted(edges, edges[at] - margin)))
        right = min(end, int(np.searchsorted(edges, edges[left] + size, "right")) - 1)
        kept = int(np.searchsorted(edges, edges[right] - margin, "right")) - 1
        kept = end if right == end else max(kept, at + 1)
        yield Window(left, at, kept, right)
        at = kept


def _positions(model: Any) -> int:
    """The most pieces that the model can read. XLNet has no limit, and says so with -1."""
    limit = getattr(model.config, "max_position_embeddings", None) or -1
    return limit - 2 if limit > 0 else 2 * _WINDOW  # RoBERTa's positions start at 2


class Transformer:
    """An encoder that is loaded on a device. A GPU runs it in its fastest number format.

    Every CPU runs it in float32. In a shorter format, the last digits in which CPUs differ would
    grow from layer to layer, and change labels.
    """

    def __init__(
        self,
        name: str,
        tuned: Mapping[str, ndarray] | None = None,
        depth: float = 1.0,
    ) -> None:
        """`tuned` replaces some parameters, and only the lowest `depth` share of the layers run."""
        self.device, self._process = choose_device(), os.getpid()
        self._load(name, tuned or {}, depth)
        self.width: int = self.model.config.hidden_size
        marks = self.tokenizer("a", return_special_tokens_mask=True)
        plain = np.flatnonzero(np.array(marks["special_tokens_mask"]) == 0)
        self._before = marks["input_ids"][: plain[0]]
        self._after = marks["input_ids"][plain[-1] + 1 :]
        self._window = min(_WINDOW, _positions(self.model) - len(self._before) - len(self._after))
        try:
            exact = self._probe()
        except Exception as error:  # each architecture has errors of its own
            raise InputError(
                f"The encoder {name} does not give a state for each word piece. Choose a model "
                f"such as BERT or RoBERTa. ({' '.join(str(error).split())[:300]})"
            ) from None
        if self.device.type != "cpu":
            self.model.to(fastest_float(self.device))
            if not self._is_near(exact):
                self._load(name, tuned or {}, depth)

    def _load(self, name: str, tuned: Mapping[str, ndarray], depth: float) -> None:
        self.tokenizer, model = load_encoder(name)
        self.fingerprint = fingerprint(model)
        changes = {key: torch.from_numpy(array) for key, array in tuned.items()}
        if model.load_state_dict(changes, strict=False).unexpected_keys:
            raise InputError(f"The encoder {name} is not the one that was tuned. Train again.")
        keep_lower_layers(model, depth)
        self.model = model.to(self.device)

    def _probe(self) -> ndarray:
        return self.encode(_PROBE, np.arange(len(_PROBE)), np.array([0, len(_PROBE)]))

    def _is_near(self, exact: ndarray) -> bool:
        """Some architectures fail in a shorter number format, and some lose their states in it."""
        try:
            error = self._probe() - exact
        except (AttributeError, RuntimeError, TypeError):
            return False
        spread = np.linalg.norm(exact - exact.mean(axis=0))
        return bool(np.linalg.norm(error) <= _MAX_ROUNDING_ERROR * spread)

    def pieces(self, words: Sequence[str], ids: ndarray) -> Pieces:
        """The word pieces of the tokens words[ids]. Each distinct word is cut only once."""
        spelt = [" " + _PLAIN.get(w, w).encode("utf-8", "replace").decode() for w in words]
        options = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
        half = min(_WORD_PIECES, self._window // 2) // 2
        cuts = [
            cut[:half] + cut[half:][-half:] or [self.tokenizer.unk_token_id or 0]
            for cut in self.tokenizer(spelt, **options)["input_ids"]
        ]
        edges = np.append(0, np.cumsum(np.array(list(map(len, cuts)))[ids]))
        found = chain.from_iterable(map(cuts.__getitem__, ids.tolist()))
        return Pieces(np.fromiter(found, np.int64, edges[-1]), edges)

    def windows(self, pieces: Pieces, firsts: ndarray, ends: ndarray) -> list[Window]:
        texts = zip(firsts.tolist(), ends.tolist(), strict=True)
        return [w for text in texts for w in cut_windows(pieces.edges, *text, self._window)]

    def batch(self, pieces: Pieces, windows: Sequence[Window]) -> Batch:
        edges, lead = pieces.edges, len(self._before)
        length = max(map(pieces.size, windows)) + lead + len(self._after)
        ids = np.full((len(windows), length), self.tokenizer.pad_token_id or 0)
        mask, places = np.zeros_like(ids), []
        for row, (first, kept_first, kept_end, end) in enumerate(windows):
            own = [*self._before, *pieces.ids[edges[first] : edges[end]], *self._after]
            ids[row, : len(own)], mask[row, : len(own)] = own, 1
            shift = row * length + lead - edges[first]
            places.append(shift + np.arange(edges[kept_first], edges[kept_end]))
        tokens = np.concatenate([np.arange(w.kept_first, w.kept_end) for w in windows])
        sizes = edges[tokens + 1] - edges[tokens]
        arrays = ids, mask, np.concatenate(places), np.repeat(np.arange(len(sizes)), sizes), sizes
        return Batch(tokens, *(torch.from_numpy(array).to(self.device) for array in arrays))

    def batches(self, pieces: Pieces, windows: list[Window], room: int = 0) -> list[list[Window]]:
        """Groups of at most `room` pieces. Their windows are about as long, to save padding."""
        groups: list[list[Window]] = []
        for window in sorted(windows, key=pieces.size):
            limit = room or _BATCH_PIECES[self.device.type]
            if not groups or pieces.size(window) * (len(groups[-1]) + 1) > limit:
                groups.append([])
            groups[-1].append(window)
        return groups

    def states(self, batch: Batch) -> torch.Tensor:
        """(kept tokens, width): means over a token's pieces, and over the upper half of layers."""
        output = self.model(batch.ids, attention_mask=batch.mask, output_hidden_states=True)
        layers = output.hidden_states[(len(output.hidden_states) + 1) // 2 :]
        if any(layer.shape != (*batch.ids.shape, self.width) for layer in layers):
            raise ValueError("its layers differ in size from its input")
        rows = torch.stack([layer.float() for layer in layers]).sum(0).flatten(0, 1)[batch.places]
        sums = torch.zeros(len(batch.sizes), self.width, device=self.device)
        sums = sums.index_add(0, batch.owners, rows)  # MPS has no embedding_bag before torch 2.10
        return sums / (len(layers) * batch.sizes[:, None])

    def encode(
        self,
        words: Sequence[str],
        ids: ndarray,
        starts: ndarray,
        progress: Callable[[float], None] = lambda _: None,
    ) -> ndarray:
        """(N, width) float32. Text s holds the tokens starts[s]:starts[s + 1]."""
        if os.getpid() != self._process:
            continue_after_fork(self.device)
        out, done = np.empty((len(ids), self.width), np.float32), 0
        pieces = self.pieces(words, ids)
        with torch.no_grad():
            for windows in self.batches(pieces, self.windows(pieces, starts[:-1], starts[1:])):
                batch = self.batch(pieces, windows)
                out[batch.tokens] = self.states(batch).cpu().numpy()
                done += len(batch.tokens)
                progress(done / len(ids))
        return out
