"""`spacy-da evaluate`"""

from typing import Annotated, Any

from typer import Argument

from . import options as o
from .display import percent, print_json, print_table, progress_bars
from .reading import reads_files


@reads_files(without=("partial",))
def evaluate(
    model: o.Model,
    data: Annotated[str, Argument(metavar="DATA", help="Labelled examples.")],
    as_json: o.Json = False,
    task: o.ModelTask = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Score a pipeline: overall, for each label, and on words unseen in training."""
    from ..analysis import evaluation

    with progress_bars():
        result = evaluation.evaluate(model, data, task=task, **reading)
    (print_json if as_json else _print_result)(result)


def _print_result(result: dict[str, Any]) -> None:
    shares = "precision", "recall", "f1"
    rows = [
        [label, *(percent(figures[name]) for name in shares), f"{figures['support']:,}"]
        for label, figures in result["per_label"].items()
    ]
    print_table(["label", "precision", "recall", "F1", "gold"], rows)
    given = "raw text" if result["input"] == "text" else "the file's tokens"
    line = f"\n{result['measure'][0].upper()}{result['measure'][1:]}: {percent(result['score'])}"
    if result["measure"] == "F1":
        line += f" (precision {percent(result['precision'])}, recall {percent(result['recall'])})"
    print(f"{line}, from {given}")
    if result["score_on_tokens"] is not None:
        print(f"From the file's tokens: {percent(result['score_on_tokens'])}")
    if (unseen := result["unseen"]) and unseen["support"]:
        measure = "Recall" if result["measure"] == "F1" else "Accuracy"
        print(f"{measure} on unseen words: {percent(unseen['score'])} of {unseen['support']:,}")
    if result["inside_tokens"]:
        print(f"Gold spans that start or end inside a token: {result['inside_tokens']:,}")
