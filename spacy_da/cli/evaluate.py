"""`spacy-da evaluate`"""

from typing import Annotated, Any

from typer import Argument, Option

from . import options as o
from .display import percent, print_json, print_line, print_table, progress_bars
from .reading import reads_files
from .startup import import_spacy_for

_SHOWN_THRESHOLDS = 0.0, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99
_SHOWN_LABELS, _SHOWN_CONFUSIONS = 100, 6
_SHOWN_TEXTS, _SHOWN_CHANGES, _SHOWN_CHARACTERS = 5, 4, 60
_SHARES = "precision", "recall", "f1"


@reads_files(without=("partial",))
def evaluate(
    model: o.Model,
    data: Annotated[str, Argument(metavar="DATA", help="Labelled examples.")],
    against: Annotated[
        str | None, Option(metavar="OLD", help="Compare with this older pipeline.")
    ] = None,
    errors: Annotated[
        str | None,
        Option(metavar="FILE", help="List each error in its context: .xlsx, .csv or .jsonl."),
    ] = None,
    report: o.Report = None,
    as_json: o.Json = False,
    task: o.ModelTask = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Score a pipeline: by label and by threshold, with its main confusions."""
    import_spacy_for(model, against or model)
    from ..analysis import evaluation

    with progress_bars():
        result = evaluation.evaluate(
            model, data, task=task, against=against, errors=errors, report=report, **reading
        )
    (print_json if as_json else _print_result)(result)


def _print_result(result: dict[str, Any]) -> None:
    rows = [
        [label, *(percent(figures[name]) for name in _SHARES), f"{figures['support']:,}"]
        for label, figures in result["per_label"].items()
    ]
    print_table(["label", "precision", "recall", "F1", "gold"], rows[:_SHOWN_LABELS])
    if hidden := len(rows[_SHOWN_LABELS:]):
        print_line(f"--json lists {hidden:,} rarer labels too.")
    if result["thresholds"]:
        _print_thresholds(result["thresholds"])
    if result["confusions"]:
        _print_confusions(result["confusions"])
    _print_summary(result)
    if result["against"]:
        _print_comparison(result["against"])


def _print_thresholds(thresholds: list[dict[str, Any]]) -> None:
    rows = [
        [
            f"{row['threshold']:g}",
            *(percent(row[name]) for name in _SHARES),
            f"{row['predicted']:,}",
        ]
        for row in thresholds
        if row["threshold"] in _SHOWN_THRESHOLDS and row["predicted"]
    ]
    print_line()
    print_table(["min. probability", "precision", "recall", "F1", "kept"], rows)


def _print_confusions(confusions: list[dict[str, Any]]) -> None:
    rows = [
        [row["kind"], row["gold"] or "", row["predicted"] or "", f"{row['count']:,}"]
        for row in confusions[:_SHOWN_CONFUSIONS]
    ]
    print_line()
    print_table(["main errors", "gold", "predicted", "count"], rows)


def _print_summary(result: dict[str, Any]) -> None:
    given = "raw text" if result["input"] == "text" else "the file's tokens"
    line = f"\n{result['measure'][0].upper()}{result['measure'][1:]}: {percent(result['score'])}"
    if result["measure"] == "F1":
        line += f" (precision {percent(result['precision'])}, recall {percent(result['recall'])})"
    print_line(f"{line}, from {given}")
    if result["score_on_tokens"] is not None:
        print_line(f"From the file's tokens: {percent(result['score_on_tokens'])}")
    if (unseen := result["unseen"]) and unseen["support"]:
        measure = "Recall" if result["measure"] == "F1" else "Accuracy"
        print_line(
            f"{measure} on unseen words: {percent(unseen['score'])} of {unseen['support']:,}"
        )
    if result["inside_tokens"]:
        print_line(f"Gold spans that start or end inside a token: {result['inside_tokens']:,}")
    if result["unscored"]:
        print_line(f"Not scored, since the data never marks them: {', '.join(result['unscored'])}")


def _print_comparison(against: dict[str, Any]) -> None:
    print_line()
    for line in against["lines"]:
        print_line(line)
    for changed in against["changed"][:_SHOWN_TEXTS]:
        print_line(f"\n{changed['origin']}")
        changes = [(item, kind) for kind in ("removed", "added") for item in changed[kind]]
        for item, kind in sorted(changes, key=lambda pair: pair[0]["start"])[:_SHOWN_CHANGES]:
            words = " ".join(changed["text"][item["start"] : item["end"]].split())
            words = words[:_SHOWN_CHARACTERS] + "…" * (len(words) > _SHOWN_CHARACTERS)
            effect = "rightly" if item["is_right"] == (kind == "added") else "wrongly"
            print_line(f"  {effect} {kind} {item['label']}: {words}")
    if len(against["changed"]) > _SHOWN_TEXTS:
        print_line("\nThose changed most for the worse. --json lists them all, and --report more.")
