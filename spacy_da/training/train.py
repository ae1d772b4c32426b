"""From corpora to a saved pipeline."""

import logging
import os
from collections.abc import Mapping
from dataclasses import asdict, replace
from importlib.metadata import version
from typing import Any

from spacy.language import Language

from .. import __version__
from ..adapt.resampling import paired_gain
from ..adapt.settings import UserConfig, read_config
from ..data.records import Record
from ..errors import InputError
from ..formats import ReadOptions
from ..formats.inputs import name_sources
from ..pipeline.saving import check_destination, save_pipeline
from ..progress import stage
from ..starts.encoder.view import remembering
from ..tasks import get_task
from ..tasks.task import score
from .prepare import Job, Request, prepare
from .report import check_report_path, write_report
from .request import Start
from .solve import AUTO, Solution, check_method
from .strategy import count_on, solve_job

logger = logging.getLogger("spacy_da")

META_KEY = "spacy_da"


def train(
    out: str | os.PathLike[str] | None = None,
    *,
    task: str,
    source: Any = None,
    target: Any = None,
    unlabeled: Any = None,
    base: Any = None,
    encoder: str | os.PathLike[str] | None = None,
    distill: bool = False,
    lexicon: Any = None,
    method: str = AUTO,
    test: Any = None,
    budget: float | None = None,
    report: str | os.PathLike[str] | None = None,
    weights: Mapping[str, float] | None = None,
    lang: str = "en",
    config: UserConfig = None,
    threads: int = 1,
    seed: int = 0,
    match_tokenizer: bool = True,
    **reading: Any,
) -> Language:
    """Train a pipeline for the target domain, and save it if `out` is given.

    The verdict is in `nlp.meta["spacy_da"]["verdict"]`. docs/reference.md has the arguments.
    """
    chosen, start = get_task(task), Start(base, encoder, distill, lexicon, read_config(config))
    request = Request(
        *(chosen, name_sources(source), target, unlabeled, lang, start.config(chosen)),
        *(threads, seed, weights or {}, match_tokenizer, ReadOptions.of(reading), start),
    )
    check_method(request, method)
    if budget is not None and not budget > 0:
        raise InputError(f"--budget must be a number of seconds above 0, not {budget}.")
    if out is not None:
        check_destination(out)
    if method == "baseline" and unlabeled is not None and base is None and not distill:
        logger.warning("The method baseline does not use the unlabelled text.")
        request = replace(request, unlabeled=None)
    if report is not None:
        check_report_path(report)
    with remembering():
        job = prepare(request, methods=[method])
        gold = None if test is None else job.read_test(test)
        solution = solve_job(job, job.problem, method, budget)
        if gold is not None:
            _add_test_scores(job, solution, gold)
    nlp = job.pipeline(solution.problem)
    nlp.meta[META_KEY] = describe(job, method, budget, solution)
    if out is not None:
        with stage("saving"):
            save_pipeline(nlp, out)
    if report is not None:
        write_report(report, job, solution=solution)
    return nlp


def _add_test_scores(job: Job, solution: Solution, gold: list[Record]) -> None:
    problem, task = job.problem, job.request.task
    new = count_on(job, solution.problem, gold)
    if job.basis and job.basis.saved:
        old = count_on(job, solution.problem, gold, base_alone=True)
    else:
        before = problem.only(problem.source) if len(problem.source) else problem
        old = count_on(job, before, gold)
    gain, low, high = paired_gain(new, old, job.request.seed)
    first, second = float(score(old.sum(axis=0))), float(score(new.sum(axis=0)))
    solution.verdict["test"] = {"before": first, "after": second, "interval": [low, high]}
    solution.verdict["lines"].append(
        f"Test {task.measure}: {first:.1%} before adapting, {second:.1%} after "
        f"({100 * gain:+.1f} points, 95% interval {100 * low:+.1f} to {100 * high:+.1f})."
    )


def describe(job: Job, method: str, budget: float | None, solution: Solution) -> dict[str, Any]:
    """Enough to train the same model again."""
    request = job.request
    reading = {key: value for key, value in asdict(request.reading).items() if key != "on_bad"}
    libraries = {name: version(name) for name in ("spacy", "numba", "numpy", "scipy")}
    return {
        "arguments": {
            "task": request.task.name,
            "method": method,
            "budget": budget,
            "lang": job.nlp.lang,
            "seed": request.seed,
            "threads": request.threads,
            "weights": dict(request.weights),
            "match_tokenizer": request.match_tokenizer,
            "config": dict(request.start.user_config or request.config),
            **request.start.arguments(),
            **reading,
        },
        "inputs": job.inputs,
        "recipe": solution.recipe.name,
        "steps": [{"name": step.name, **step.settings} for step in solution.recipe.steps],
        "settings": job.settings.model_dump(include={"features", "fit"}),
        "versions": {"spacy-da": __version__, **libraries},
        "verdict": solution.verdict,
    }
