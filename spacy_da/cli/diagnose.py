"""`spacy-da diagnose`"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from . import options as o
from .display import print_json, progress_bars
from .training_flags import trains

_SHOWN = 5


@trains
def diagnose(
    as_json: o.Json = False,
    *,
    shared: dict[str, Any],
) -> None:
    """Show how the target differs from the source, and which methods suit that."""
    from ..training import diagnose as diagnosing

    with progress_bars():
        diagnosis = diagnosing.diagnose(**shared)
    if as_json:
        print_json(diagnosis)
        return
    for line in _lines(diagnosis):  # a corpus may hold characters that would steer a terminal
        print("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line))


def _listed(items: Iterable[str], separator: str = ", ") -> Iterator[str]:
    if shown := list(items)[:_SHOWN]:
        yield "  " + separator.join(shown)


def _tally(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{label} {count:,}" for label, count in counts.items())


def _lines(diagnosis: Mapping[str, Any]) -> Iterator[str]:
    unseen, shift, marks = diagnosis["unseen_words"], diagnosis["label_shift"], ("", " (estimate)")
    yield (
        f"Unseen words: {unseen['rate']:.1%} of the target's tokens "
        f"(about {unseen['rate_in_source']:.1%} in more source text)"
    )
    yield from _listed(unseen["words"], "  ")
    yield f"Separability: {diagnosis['separability']:.2f} (0.5 is alike, 1 is wholly apart)"
    yield f"Label shift: {shift['distance']:.1%}{marks[shift['estimated']]}"
    yield from _listed(
        f"{r['label']} {r['source']:.1%} to {r['target']:.1%}" for r in shift["labels"]
    )
    if diagnosis["alike"]:
        yield "Hardly any feature is shown to differ, so the shares below mean little."
    for key, kind in diagnosis["types"].items():
        yield ""
        yield (
            f"{key}, {kind['name']}: {kind['share']:.0%} of the difference, "
            f"{kind['amount']:.1%} of feature occurrences{marks[kind['estimated']]}"
        )
        if kind["features"]:
            yield from _listed((row["feature"] for row in kind["features"]), "  ")
            yield f"  methods to try: {', '.join(kind['recipes'])}"
    if diagnosis["conventions"]:
        yield from ("", "Words labelled differently (source | target):")
        for row in diagnosis["conventions"][: 2 * _SHOWN]:
            yield f"  {row['word']}  {_tally(row['source'])} | {_tally(row['target'])}"
    yield ""
    if shift["estimated"]:
        yield "Estimates rest on the source model's own guesses. Add --target to measure them."
    else:
        labels = diagnosis["instances"]["target_labelled"]
        yield f"N->D, D->N and the label shift rest on {labels:,} target labels."
