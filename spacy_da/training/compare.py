"""Several recipes on the same data, scored on a test file."""

import logging
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..adapt.caching import SharedResults
from ..adapt.recipes import load_recipe, recipe_names
from ..adapt.resampling import paired_gain
from ..adapt.settings import UserConfig, read_config
from ..data.records import Record
from ..formats import ReadOptions
from ..formats.inputs import name_sources
from ..progress import stage
from ..starts.encoder.view import remembering
from ..tasks import get_task
from ..tasks.task import score
from .prepare import Job, Request, prepare
from .report import check_report_path, write_report
from .request import Start
from .solve import AUTO, check_method
from .strategy import count_on, solve_job

logger = logging.getLogger("spacy_da")


def compare(
    test: Any,
    *,
    task: str,
    source: Any = None,
    target: Any = None,
    unlabeled: Any = None,
    base: Any = None,
    encoder: str | os.PathLike[str] | None = None,
    distill: bool = False,
    lexicon: Any = None,
    methods: Sequence[str] | None = None,
    report: str | os.PathLike[str] | None = None,
    weights: Mapping[str, float] | None = None,
    lang: str = "en",
    config: UserConfig = None,
    threads: int = 1,
    seed: int = 0,
    match_tokenizer: bool = True,
    **reading: Any,
) -> list[dict[str, Any]]:
    """A row for `baseline`, then one for each method: by default all that the data allows."""
    chosen, start = get_task(task), Start(base, encoder, distill, lexicon, read_config(config))
    request = Request(
        *(chosen, name_sources(source), target, unlabeled, lang, start.config(chosen)),
        *(threads, seed, weights or {}, match_tokenizer, ReadOptions.of(reading), start),
    )
    methods = [methods] if isinstance(methods, str) else methods or possible_methods(request)
    for method in methods:
        check_method(request, method)
    if report is not None:
        check_report_path(report)
    with remembering():
        job = prepare(request, methods=methods)
        rows = list(compare_on(job, job.read_test(test), methods))
        if report is not None:
            best = solve_job(job, job.problem, max(rows, key=lambda row: row["score"])["method"])
            write_report(report, job, solution=best, rows=rows)
    return rows


def possible_methods(request: Request) -> list[str]:
    recipes = (load_recipe(name, request.task.name, request.config) for name in recipe_names())
    return [*(recipe.name for recipe in recipes if not recipe.lacks(request.supplied)), AUTO]


def compare_on(job: Job, gold: list[Record], methods: Sequence[str]) -> Iterator[dict[str, Any]]:
    names, baseline = list(dict.fromkeys(["baseline", *methods])), None
    with stage("comparing") as progress:
        for n, name in enumerate(names):
            began = time.perf_counter()
            # A copy has no fit yet, so each method's seconds include all the fits that it needs.
            solved = solve_job(
                job, job.problem.replace(shared_results=SharedResults()), name
            ).problem
            job.model(solved)
            seconds = time.perf_counter() - began
            counts = count_on(job, solved, gold)
            baseline = counts if baseline is None else baseline
            gain, *interval = paired_gain(counts, baseline, job.request.seed)
            progress((n + 1) / len(names))
            yield {
                "method": name,
                "score": float(score(counts.sum(axis=0))),
                "gain": gain,
                "interval": interval,
                "seconds": seconds,
            }
