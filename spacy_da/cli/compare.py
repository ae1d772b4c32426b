"""`spacy-da compare`"""

from typing import Annotated, Any

from typer import Option

from . import options as o
from .display import percent, print_json, print_table, progress_bars
from .reading import reads_files


@reads_files()
def compare(
    task: o.Task,
    test: Annotated[str, Option(metavar="PATH", help="Labelled target data to score on.")],
    source: o.Source = None,
    target: o.Target = None,
    unlabeled: o.Unlabeled = None,
    base: o.Base = None,
    encoder: o.Encoder = None,
    distill: o.Distill = False,
    lexicon: o.Lexicon = None,
    method: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Repeatable, or with commas. By default all that can run."),
    ] = None,
    as_json: o.Json = False,
    report: o.Report = None,
    weight: o.Weight = None,
    lang: o.Lang = "en",
    config: o.Config = None,
    settings: o.Set = None,
    code: o.Code = None,
    threads: o.Threads = 1,
    seed: o.Seed = 0,
    match_tokenizer: o.MatchTokenizer = True,
    *,
    reading: dict[str, Any],
) -> None:
    """Train several methods on the same data, and score each against baseline."""
    from ..training import compare as comparing

    with progress_bars():
        rows = comparing.compare(
            test,
            task=task,
            source=source,
            target=target,
            unlabeled=unlabeled,
            base=base,
            encoder=encoder,
            distill=distill,
            lexicon=lexicon,
            methods=[name.strip() for given in method or () for name in given.split(",") if name],
            report=report,
            weights=o.weights(weight),
            lang=lang,
            config=o.config(config, settings, code),
            threads=threads,
            seed=seed,
            match_tokenizer=match_tokenizer,
            **reading,
        )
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
