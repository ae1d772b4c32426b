"""`spacy-da compare`"""

from typing import Annotated, Any

from typer import Option

from . import options as o
from .display import percent, print_json, print_table, progress_bars
from .training_flags import corpus, trains


@trains
def compare(
    test: o.Test = None,
    method: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Repeatable, or with commas. By default all that can run."),
    ] = None,
    as_json: o.Json = False,
    *,
    shared: dict[str, Any],
) -> None:
    """Train several methods on the same data, and score each against baseline.

    Without --test, the scores come from cross-validation on the target's labels.
    """
    from ..training import compare as comparing

    methods = [name.strip() for given in method or () for name in given.split(",") if name]
    with progress_bars():
        rows = comparing.compare(corpus(test), methods=methods, **shared)
    if as_json:
        print_json(rows)
        return
    cells = [
        [
            row["method"],
            percent(row["score"]),
            f"{100 * row['gain']:+.2f}",
            " to ".join(f"{100 * end:+.2f}" for end in row["interval"]),
            f"{row['seconds']:.1f}",
        ]
        for row in rows
    ]
    print_table(["method", "score", "gain", "95% interval", "seconds"], cells)
