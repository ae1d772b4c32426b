"""`spacy-da tag`"""

from typing import Annotated

from typer import Argument, Option

from . import options as o


def tag(
    model: o.Model,
    input: Annotated[
        str, Argument(metavar="[INPUT]", help="Text, a line per document, or any format.")
    ] = "-",
    output: Annotated[
        str, Option("--output", "-o", metavar="PATH", help="By default JSONL on stdout.")
    ] = "-",
    output_format: o.OutputFormat = None,
    probabilities: Annotated[
        bool, Option("--probabilities", help="Add each label's probability.")
    ] = False,
    task: o.ModelTask = None,
    format: o.Format = None,
    encoding: o.Encoding = "utf-8",
) -> None:
    """Tag a file, a folder or standard input."""
    from ..api.tagging import find_task, tag_records
    from ..formats import ReadOptions, read, write
    from ..pipeline.saving import load_pipeline

    nlp = load_pipeline(model)
    chosen = find_task(nlp, task)[0]
    options = ReadOptions(format=format, encoding=encoding)
    records = read(input, chosen.name, labelled=False, options=options)
    tagged = tag_records(nlp, records, chosen, probabilities)
    write(tagged, output, chosen.name, format=output_format, nlp=nlp)
