"""A Hugging Face encoder over words. With its tuning, the only module that imports torch."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy import ndarray
from transformers import AutoModel, AutoTokenizer
from transformers.utils import logging as hub_logging

from ...data.brackets import PENN_BRACKETS
from ...errors import InputError

_WINDOW = 160  # word pieces; a longer text is read in windows that overlap by a quarter
_WORD_PIECES = 12  # a longer word is read by its two ends
_BATCH_PIECES = {"cpu": 768, "cuda": 16384, "mps": 4096}
_PLAIN = {**PENN_BRACKETS, "``": '"', "''": '"'}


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
    offsets: torch.Tensor  # where each kept token starts among the places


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


def best_device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def _has_fast_bfloat16(device: str) -> bool:
    if device == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device == "cpu" and getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()


def _load(name: str) -> tuple[Any, Any]:
    verbosity, bars = hub_logging.get_verbosity(), hub_logging.is_progress_bar_enabled()
    hub_logging.set_verbosity_error()  # it would list the unused weights of the model's head
    hub_logging.disable_progress_bar()
    try:
        model = AutoModel.from_pretrained(name, trust_remote_code=False, dtype=torch.float32)
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except (OSError, ValueError, KeyError, RuntimeError) as error:
        raise InputError(
            f"Cannot load the encoder {name}. Give a model's folder, or its name on Hugging Face, "
            f"such as distilbert/distilbert-base-cased. ({' '.join(str(error).split())[:300]})"
        ) from None
    finally:
        hub_logging.set_verbosity(verbosity)
        if bars:
            hub_logging.enable_progress_bar()
    if model.config.is_encoder_decoder or model.main_input_name != "input_ids":
        raise InputError(f"{name} is not a text encoder. Choose a model such as BERT or RoBERTa.")
    return tokenizer, model


def _fingerprint(model: Any) -> str:
    """A pooler is left out: it is unused, and random where the checkpoint has none."""
    digest = hashlib.sha256()
    for name, parameter in sorted(model.named_parameters()):
        if not name.startswith("pooler"):
            digest.update(parameter.detach().flatten()[:4096].numpy().tobytes())
    return digest.hexdigest()


class Transformer:
    def __init__(
        self, name: str, tuned: Mapping[str, ndarray] | None = None, device: str | None = None
    ) -> None:
        """`tuned` replaces some of the model's parameters."""
        self.device = device or best_device()
        self.tokenizer, model = _load(name)
        self.fingerprint = _fingerprint(model)
        changes = {key: torch.from_numpy(array) for key, array in (tuned or {}).items()}
        if model.load_state_dict(changes, strict=False).unexpected_keys:
            raise InputError(f"The encoder {name} is not the one that was tuned. Train again.")
        self.dtype = torch.bfloat16 if _has_fast_bfloat16(self.device) else torch.float32
        self.model = model.to(self.device, self.dtype).eval().requires_grad_(False)
        self.width: int = model.config.hidden_size
        marks = self.tokenizer("a", return_special_tokens_mask=True)
        plain = np.flatnonzero(np.array(marks["special_tokens_mask"]) == 0)
        self._before = marks["input_ids"][: plain[0]]
        self._after = marks["input_ids"][plain[-1] + 1 :]
        # RoBERTa's positions start at 2.
        positions = getattr(model.config, "max_position_embeddings", 512) - 2
        self._window = min(_WINDOW, positions - len(self._before) - len(self._after))

    def pieces(self, words: Sequence[str], ids: ndarray) -> Pieces:
        """Each word type is cut once. `ids` gives each token's type."""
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
        arrays = ids, mask, np.concatenate(places), np.cumsum(sizes) - sizes
        return Batch(tokens, *(torch.from_numpy(array).to(self.device) for array in arrays))

    def batches(self, pieces: Pieces, windows: list[Window], room: int = 0) -> list[list[Window]]:
        """Windows of like length go together, so that little is padding."""
        groups: list[list[Window]] = []
        for window in sorted(windows, key=pieces.size):
            limit = room or _BATCH_PIECES[self.device]
            if not groups or pieces.size(window) * (len(groups[-1]) + 1) > limit:
                groups.append([])
            groups[-1].append(window)
        return groups

    def states(self, batch: Batch) -> torch.Tensor:
        """(kept tokens, width): means over a token's pieces, and over the upper half of layers."""
        output = self.model(batch.ids, attention_mask=batch.mask, output_hidden_states=True)
        layers = output.hidden_states[(len(output.hidden_states) + 1) // 2 :]
        rows = torch.stack([layer.float() for layer in layers]).mean(0).flatten(0, 1)
        return torch.nn.functional.embedding_bag(batch.places, rows, batch.offsets, mode="mean")

    def encode(
        self,
        words: Sequence[str],
        ids: ndarray,
        starts: ndarray,
        progress: Callable[[float], None] = lambda _: None,
    ) -> ndarray:
        """(N, width) float32. Text s holds the tokens starts[s]:starts[s + 1]."""
        out, done = np.empty((len(ids), self.width), np.float32), 0
        pieces = self.pieces(words, ids)
        with torch.no_grad():
            for windows in self.batches(pieces, self.windows(pieces, starts[:-1], starts[1:])):
                batch = self.batch(pieces, windows)
                out[batch.tokens] = self.states(batch).cpu().numpy()
                done += len(batch.tokens)
                progress(done / len(ids))
        return out
