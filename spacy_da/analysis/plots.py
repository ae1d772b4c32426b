"""Where the marks of the report's plots go. Positions are percentages of a plot's size."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy import ndarray

from ..adapt.weighting import effective_size

_BINS, _MARGIN = 30, 4


def gain_plot(candidates: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """A dot for each gain and a line for its interval, on an axis that includes 0."""
    spans = [[row.get("gain"), *(row.get("interval") or (None, None))] for row in candidates]
    values = [0, *(value for span in spans for value in span if value is not None)]
    low, width = min(values), max(values) - min(values)

    def place(value: float | None) -> float | None:
        if value is None:
            return None
        return round(_MARGIN + (100 - 2 * _MARGIN) * (value - low) / width, 2) if width else 50

    rows = [
        dict.fromkeys(["score", "gain", "interval"])
        | dict(row)
        | dict(zip(["x", "left", "right"], map(place, span), strict=True))
        for row, span in zip(candidates, spans, strict=True)
    ]
    return {"zero": place(0), "rows": rows, "measured": len(values) > 1}


def weight_histogram(weights: ndarray) -> dict[str, Any] | None:
    """Of weights as multiples of their mean, if they differ."""
    if not len(weights) or np.isclose(weights.min(), weights.max(), atol=0):
        return None
    relative = weights / weights.mean(dtype=float)
    top = max(float(np.quantile(relative, 0.995)), 2.0)
    counts, edges = np.histogram(np.minimum(relative, top), _BINS, (0, top))
    return {
        "bars": [
            {"x": 100 * n / _BINS, "height": 100 * count / counts.max(), "count": count}
            | {"low": edges[n], "high": edges[n + 1] if n + 1 < _BINS else relative.max()}
            for n, count in enumerate(counts)
            if count
        ],
        "width": 100 / _BINS,
        "ticks": [(25 * n, top * n / 4) for n in range(5)],
        "clipped": bool(relative.max() > top),
        "tallest": int(counts.max()),
        "size": len(weights),
        "effective_size": round(effective_size(weights)),
    }
