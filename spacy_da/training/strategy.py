"""Solving and scoring a job that may start from a base or an encoder."""

from numpy import ndarray

from ..adapt.problem import Problem
from ..adapt.recipes import load_recipe
from ..analysis.evaluation import predict_matches
from ..analysis.scoring import count_matches
from ..data.records import Record
from ..starts.encoder.start import taught_by
from .prepare import Job
from .solve import Solution, solve


def solve_job(job: Job, problem: Problem, method: str, budget: float | None = None) -> Solution:
    solution = solve(job, problem, job.resolve(method), budget)
    request, lines = job.request, solution.verdict["lines"]
    if "follow-base" in (step.name for step in solution.recipe.steps[-1:]):  # it has an estimate
        lines[1:] = solution.problem.notes
    if request.unlabeled is not None and not len(problem.unlabeled):  # the encoder spared it
        lines[:] = [line for line in lines if not line.startswith("Next:")]
    if job.student is not None:
        settings = request.start.encoder_settings(request.task)
        taught, size = taught_by(solution.problem, job.student, settings)
        config = request.start.config(request.task, student=True)
        recipe = load_recipe(settings.student, request.task.name, config)
        lines[:] = [f"Teacher: {line}" for line in lines]
        lines.append(
            f"The saved model is a plain CRF that learnt from the teacher's labels for {size:,} "
            f"{request.task.units}. Only --test measures its own score."
        )
        solution = solution._replace(problem=recipe(taught))
    lines += job.notes
    return solution


def count_on(job: Job, problem: Problem, gold: list[Record], base_alone: bool = False) -> ndarray:
    """(records, 3) counts for the job's pipeline with this problem's solution."""
    nlp, task = job.pipeline(problem), job.request.task
    with nlp.select_pipes(disable=[task.component] * base_alone):
        return count_matches(predict_matches(nlp, task, gold))
