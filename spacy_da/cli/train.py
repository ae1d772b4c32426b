"""`spacy-da train`"""

import logging
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from . import options as o
from .display import print_line, progress_bars
from .training_flags import corpus, trains


@trains
def train(
    out: Annotated[Path, Argument(metavar="OUT", help="The folder for the pipeline.")],
    method: Annotated[
        str,
        Option(
            metavar="NAME",
            help="A recipe such as baseline, bootstrap or fine-tune, or several joined by +. "
            "auto tries a few and chooses.",
        ),
    ] = "auto",
    test: o.Test = None,
    budget: Annotated[
        float | None, Option(metavar="SECONDS", help="How long auto may search.")
    ] = None,
    verbose: Annotated[
        bool, Option("--verbose", help="Also say how the model was chosen and measured.")
    ] = False,
    *,
    shared: dict[str, Any],
) -> None:
    """Train a pipeline for your text, and say whether adapting helped.

    `spacy-da train OUT --task pos --source news.conllu --unlabeled papers.txt`
    """
    from ..analysis.target_record import training_record
    from ..tasks import tasks_of
    from ..training import train as training

    with progress_bars():
        nlp = training.train(out, method=method, test=corpus(test), budget=budget, **shared)
    tasks = tasks_of(shared["task"])
    for task in tasks:
        if tasks[1:]:
            print_line("\n" * (task is not tasks[0]) + f"{task.name}:")
        verdict = training_record(nlp, task.name)["verdict"]
        for line in verdict["lines"] + verdict["details"] * verbose:
            print_line(line)
    logging.getLogger("spacy_da").info("Saved the pipeline to %s.", out)
