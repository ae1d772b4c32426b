"""Fine-tuning an encoder's top layers, from a fitted linear head (Kumar et al. 2022)."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy import ndarray
from torch import nn

from ...errors import InputError
from .transformer import Pieces, Transformer, Window

_STEP_PIECES = 256
_HEAD_RATE = 10  # times the layers' rate
_WARM_UP = 0.1  # the share of steps in which the rate rises; then it falls to 0


class Head(NamedTuple):
    """Scores are (state - mean) * scale @ weights."""

    mean: ndarray
    scale: ndarray
    weights: ndarray  # (width, L)


def _top_layers(model: nn.Module, share: float) -> nn.Module:
    depth = model.config.num_hidden_layers  # type: ignore[union-attr]
    for module in model.modules():
        if isinstance(module, nn.ModuleList) and len(module) == depth:
            return module[-max(1, round(share * len(module))) :]
    raise InputError("This encoder's layers share their weights, so the top ones cannot be tuned.")


def tune(
    encoder: Transformer,
    pieces: Pieces,
    passes: Sequence[list[Window]],
    codes: ndarray,
    head: Head,
    share: float,
    rate: float,
    seed: int,
    progress: Callable[[float], None],
) -> dict[str, ndarray]:
    """The parameters that changed. `codes` is (N,), and below 0 where a label is unknown.

    The encoder is left in no state to be used again.
    """
    model, device, random = encoder.model, encoder.device, np.random.default_rng(seed)
    model.float().train()
    top = _top_layers(model, share).requires_grad_(True)
    for module in model.modules():
        if isinstance(module, nn.Linear) and not module.weight.requires_grad:
            module.to(encoder.dtype)  # once, where autocast would do it at every step
    mean, scale, weights = (torch.tensor(a, dtype=torch.float32, device=device) for a in head)
    bias = torch.zeros(weights.shape[1], device=device, requires_grad=True)
    groups = [
        {"params": list(top.parameters()), "lr": rate},
        {"params": [weights.requires_grad_(True), bias], "lr": rate * _HEAD_RATE},
    ]
    steps = []
    for windows in passes:
        batches = encoder.batches(pieces, windows, _STEP_PIECES)
        steps += [batches[n] for n in random.permutation(len(batches))]
    optimizer = torch.optim.AdamW(groups, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda n: min((n + 1) / (_WARM_UP * len(steps)), 1 - n / len(steps))
    )
    with torch.random.fork_rng(devices=[0] if device == "cuda" else []):
        torch.manual_seed(seed)
        for n, windows in enumerate(steps):
            batch = encoder.batch(pieces, windows)
            with torch.autocast(device, torch.bfloat16, enabled=encoder.dtype == torch.bfloat16):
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
