"""From corpora to a saved pipeline."""

import logging
import os
from dataclasses import asdict, replace
from importlib.metadata import version
from typing import Any

from spacy.language import Language

from .. import __version__
from ..adapt.auto import AUTO
from ..adapt.findings import Reason
from ..analysis import wording
from ..analysis.target_record import describe_target, keep_record
from ..errors import InputError
from ..features.encoder.view import remembering
from ..pipeline.saving import save_pipeline
from ..progress import stage
from ..starts.base.hosting import check_saves_whole
from .export import unused_pipeline
from .outputs import check_training_outputs
from .prepare import Job, prepare
from .report import write_report
from .request import Request, takes_request
from .several import readable_again, report_of, requests_of
from .solve import Solution, solve
from .testing import before_and_after, read_test

logger = logging.getLogger("spacy_da")


@takes_request
def train(
    out: str | os.PathLike[str] | None = None,
    *,
    method: str = AUTO,
    test: Any = None,
    budget: float | None = None,
    report: str | os.PathLike[str] | None = None,
    **shared: Any,
) -> Language:
    """Train a pipeline for the target domain, and save it if `out` is given.

    Args:
        out: The folder for the pipeline. An earlier pipeline there is replaced.
        method: A recipe such as "baseline" or "fine-tune", several joined by "+", or "auto",
            which tries a few and chooses.
        test: Labelled data to score before and after. It is never learnt from.
        budget: The seconds that "auto" may search for.
        report: A path ending in .html, for a page with the findings and plots.

    Returns:
        An ordinary spaCy pipeline. The verdict is in `nlp.meta["spacy_da"]["verdict"]`. With
        several tasks, that is the last one's, and `nlp.meta["spacy_da"]["earlier"]` has the rest.
    """
    requests = requests_of(shared)
    if budget is not None and not budget > 0:
        raise InputError(f"--budget must be a number of seconds above 0, not {budget}.")
    reports: list[Any] = [report] * len(requests)
    if requests[1:]:
        test, budget = readable_again(test), budget and budget / len(requests)
        reports = [report and report_of(report, request.task) for request in requests]
    for request, page in zip(requests, reports, strict=True):
        request.check_method(method)
        check_training_outputs(request, page, test, out)
    if out is not None and isinstance(requests[0].base, Language):
        check_saves_whole(requests[0].base)
    nlp, trained = None, []
    for request in requests:
        nlp, *outcome = _train(replace(request, earlier=nlp), method, test, budget)
        trained.append(outcome)
    assert nlp is not None
    if out is not None:
        with stage("saving"):
            save_pipeline(nlp, out)
    for (job, solution), page in zip(trained, reports, strict=True) if report else ():
        write_report(page, job, solution=solution)
    return nlp


def _train(
    request: Request, method: str, test: Any, budget: float | None
) -> tuple[Language, Any, Any]:
    """The pipeline with a component for the request's task, the job, and its solution."""
    if method == "baseline" and request.unlabeled is not None and not request.starts:
        logger.warning("The method baseline does not use the unlabelled text.")
        request = replace(request, unlabeled=None)
    host = request.host()  # now, since the user's own generator may run the base over the text
    with remembering():
        job = prepare(request, [method])
        gold = None if test is None else read_test(job, test)
        solution = solve(job, method, budget)
        if gold is not None:
            on_test = before_and_after(job, solution.problem, gold)
            solution = solution._replace(verdict=replace(solution.verdict, on_test=on_test))
    domain = "base" if solution.verdict.reason is Reason.BASE_IS_BETTER else "auto"
    nlp = unused_pipeline(job, solution.problem, host, domain)
    if request.earlier is not None:  # the base is credited once
        nlp.meta = request.earlier.meta
    keep_record(nlp, request.task.component, describe(job, method, budget, solution))
    for warning in wording.warnings(solution.verdict):
        logger.warning("%s", warning, extra={"is_in_verdict": True})
    return nlp, job, solution


def describe(job: Job, method: str, budget: float | None, solution: Solution) -> dict[str, Any]:
    """Enough to train the same model again."""
    request = job.request
    reading = {key: value for key, value in asdict(request.reading).items() if key != "on_bad"}
    libraries = {name: version(name) for name in ("spacy", "numba", "numpy", "scipy")}
    starts: dict[str, Any] = {"base": None, "encoder": None, "distill": False}
    for start in request.starts:
        starts |= start.arguments()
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
            "config": dict(request.user_config),
            **starts,
            **reading,
        },
        "inputs": job.inputs,
        "recipe": wording.chosen(solution.verdict),
        "steps": solution.steps,
        "settings": job.settings.model_dump(include={"features", "fit"}),
        "versions": {"spacy-da": __version__, **libraries},
        "verdict": wording.to_json(solution.verdict),
        **describe_target(job.nlp, request.task.name, job.target, job.unlabeled, job.labelled),
    }
