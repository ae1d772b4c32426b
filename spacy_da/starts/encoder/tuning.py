"""Fine-tuning an encoder's top layers, from a fitted linear head (Kumar et al. 2022)."""

from collections.abc import Callable
from contextlib import nullcontext, suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy import ndarray
from torch import nn

from ...errors import InputError
from ...features.encoder.devices import fastest_float
from ...features.encoder.loading import layers_of
from ...features.encoder.transformer import Batch, Pieces, Transformer, Window

_STEP_PIECES = 256
_HEAD_RATE = 10  # times the layers' rate
_WARM_UP = 0.1  # the share of steps in which the rate rises; then it falls to 0


class Head(NamedTuple):
    """The linear layer on top of the encoder. Its scores are (state - mean) * scale @ weights."""

    mean: ndarray
    scale: ndarray
    weights: ndarray  # (width, L)


def _split_layers(model: nn.Module, share: float) -> tuple[nn.ModuleList, nn.ModuleList]:
    """Those that stay frozen, and the top ones."""
    if (layers := layers_of(model)) is None:
        raise InputError(
            "This encoder's layers share their weights, so the top ones cannot be tuned."
        )
    n_tuned = max(1, round(share * len(layers)))
    return layers[:-n_tuned], layers[-n_tuned:]


class _Memo:
    """Frozen layers give a batch the same states in every pass, so they read it only once."""

    def __init__(self, layers: nn.ModuleList) -> None:
        self.batch = -1  # the number of the one that is being read
        self._outputs: dict[tuple[int, int], Any] = {}
        for number, layer in enumerate(layers):
            layer.forward = partial(self._forward, number, layer.forward)

    def _forward(self, number: int, forward: Callable[..., Any], *given: Any, **named: Any) -> Any:
        if (self.batch, number) not in self._outputs:
            self._outputs[self.batch, number] = forward(*given, **named)
        return self._outputs[self.batch, number]


def _try_mixed_precision(encoder: Transformer, batch: Batch) -> bool:
    """Put the frozen linear layers in bfloat16, if this device and this model can train so.

    Autocast would otherwise convert those layers at every step. DeBERTa v1 fails under it.
    """
    if fastest_float(encoder.device) != torch.bfloat16:
        return False
    linear = (module for module in encoder.model.modules() if isinstance(module, nn.Linear))
    frozen = [module for module in linear if not module.weight.requires_grad]
    for module in frozen:
        module.to(torch.bfloat16)
    with (
        suppress(RuntimeError),
        torch.no_grad(),
        torch.autocast(encoder.device.type, torch.bfloat16),
    ):
        if encoder.states(batch).isfinite().all():
            return True
    encoder.model.float()
    return False


def tune(
    encoder: Transformer,
    pieces: Pieces,
    windows: list[Window],
    epochs: int,
    codes: ndarray,
    head: Head,
    share: float,
    rate: float,
    seed: int,
    progress: Callable[[float], None],
) -> dict[str, ndarray]:
    """Train the top `share` of the layers, and return the parameters that changed.

    `codes` holds each token's label, or a negative number
    where that is unknown. The encoder is changed in place, and must not be used afterwards.
    """
    model, device, random = encoder.model, encoder.device, np.random.default_rng(seed)
    frozen, top = _split_layers(model.float(), share)
    top.train().requires_grad_(True)
    is_mixed = _try_mixed_precision(encoder, encoder.batch(pieces, windows[:1]))
    memo = _Memo(frozen)
    mean, scale, weights = (torch.tensor(a, dtype=torch.float32, device=device) for a in head)
    bias = torch.zeros(weights.shape[1], device=device, requires_grad=True)
    groups = [
        {"params": list(top.parameters()), "lr": rate},
        {"params": [weights.requires_grad_(True), bias], "lr": rate * _HEAD_RATE},
    ]
    batches = encoder.batches(pieces, windows, _STEP_PIECES)
    steps = [number for _ in range(epochs) for number in random.permutation(len(batches)).tolist()]
    optimizer = torch.optim.AdamW(groups, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda n: min((n + 1) / (_WARM_UP * len(steps)), 1 - n / len(steps))
    )
    with torch.random.fork_rng(devices=[device] if device.type == "cuda" else []):
        torch.manual_seed(seed)
        for n, memo.batch in enumerate(steps):
            batch = encoder.batch(pieces, batches[memo.batch])
            with torch.autocast(device.type, torch.bfloat16) if is_mixed else nullcontext():
                states = encoder.states(batch)
            gold = torch.tensor(np.maximum(codes[batch.tokens], -1), device=device).long()
            scores = (states - mean) * scale @ weights + bias
            loss = nn.functional.cross_entropy(scores, gold, ignore_index=-1, reduction="sum")
            (loss / _STEP_PIECES).backward()
            nn.utils.clip_grad_norm_(top.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
            progress((n + 1) / len(steps))
    changed = ((name, p) for name, p in model.named_parameters() if p.requires_grad)
    return {name: parameter.detach().cpu().half().numpy() for name, parameter in changed}
