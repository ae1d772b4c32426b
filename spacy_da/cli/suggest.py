"""`spacy-da suggest`"""

import logging
from typing import Annotated, Any

from typer import Argument, Option

from . import options as o
from .display import progress_bars
from .reading import reads_files

logger = logging.getLogger("spacy_da")


@reads_files(without=("label_map", "unknown", "partial"))
def suggest(
    model: o.Model,
    unlabeled: Annotated[
        str, Argument(metavar="UNLABELED", help="Text, an example a line, or any format, or -.")
    ],
    n: Annotated[int, Option("-n", metavar="N", help="How many examples to choose.")] = 100,
    output: Annotated[
        str, Option("--output", "-o", metavar="PATH", help="By default JSONL on stdout.")
    ] = "-",
    output_format: o.OutputFormat = None,
    seed: Annotated[int, Option(metavar="N", help="Decides the sample of a long input.")] = 0,
    task: o.ModelTask = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Choose the examples most worth labelling, and write them with labels to correct."""
    from ..analysis.suggesting import suggest_records
    from ..formats import ReadOptions, write
    from ..pipeline.saving import load_pipeline
    from ..tagging.annotate import find_task

    nlp = load_pipeline(model)
    chosen = find_task(nlp, task)[0]
    options = ReadOptions(**reading)
    records = suggest_records(nlp, chosen, unlabeled, n, seed, options)
    if output == "-":  # progress bars would be drawn over the output
        write(records, output, chosen.name, format=output_format, nlp=nlp)
        return
    with progress_bars():
        count = write(records, output, chosen.name, format=output_format, nlp=nlp)
    logger.info("Wrote %s examples. Correct their labels, then add --target %s.", count, output)
