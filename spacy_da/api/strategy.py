"""Solving a job that may start from a base or an encoder."""

from ..adapt.problem import Problem
from ..adapt.recipes import load_recipe
from .encoding import taught_by
from .job import Job
from .solving import AUTO, Solution, solve


def solve_job(job: Job, problem: Problem, method: str, budget: float | None = None) -> Solution:
    if method.lower() == AUTO:
        method = job.usual_method or AUTO
    solution = solve(job, problem, method, budget)
    request, lines = job.request, solution.verdict["lines"]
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
