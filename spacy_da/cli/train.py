"""`spacy-da train`"""

import logging
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from . import options as o
from .display import print_line, progress_bars
from .reading import reads_files


@reads_files()
def train(
    out: Annotated[Path, Argument(metavar="OUT", help="The folder for the pipeline.")],
    task: o.Task,
    source: o.Source = None,
    target: o.Target = None,
    unlabeled: o.Unlabeled = None,
    base: o.Base = None,
    encoder: o.Encoder = None,
    distill: o.Distill = False,
    lexicon: o.Lexicon = None,
    method: Annotated[
        str,
        Option(
            metavar="NAME",
            help="A recipe such as baseline, bootstrap or fine-tune, or several joined by +. "
            "auto tries a few and chooses.",
        ),
    ] = "auto",
    test: Annotated[
        str | None,
        Option(metavar="PATH", help="Labelled data to score before and after, never learnt from."),
    ] = None,
    budget: Annotated[
        float | None, Option(metavar="SECONDS", help="How long auto may search.")
    ] = None,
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
    """Train a pipeline for your text, and say whether adapting helped.

    `spacy-da train OUT --task pos --source news.conllu --unlabeled papers.txt`
    """
    from ..training import train as training

    with progress_bars():
        nlp = training.train(
            out,
            task=task,
            source=source,
            target=target,
            unlabeled=unlabeled,
            base=base,
            encoder=encoder,
            distill=distill,
            lexicon=lexicon,
            method=method,
            test=test,
            budget=budget,
            report=report,
            weights=o.weights(weight),
            lang=lang,
            config=o.config(config, settings, code),
            threads=threads,
            seed=seed,
            match_tokenizer=match_tokenizer,
            **reading,
        )
    for line in nlp.meta[training.META_KEY]["verdict"]["lines"]:
        print_line(line)
    logging.getLogger("spacy_da").info("Saved the pipeline to %s.", out)
