"""One self-contained HTML page about a job."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..adapt.problem import IGNORED, Problem
from ..analysis import wording
from ..analysis.changes import label_changes
from ..analysis.diagnosis import can_diagnose, diagnose_problem
from ..analysis.differences import TYPES
from ..analysis.pages import write_page
from ..analysis.plots import gain_plot, weight_histogram
from ..progress import stage
from .prepare import Job
from .solve import Solution


def write_report(
    path: str | os.PathLike[str],
    job: Job,
    *,
    solution: Solution | None = None,
    rows: Sequence[Mapping[str, Any]] | None = None,
    diagnosis: Mapping[str, Any] | None = None,
) -> None:
    """`rows` are those of `compare`. The diagnosis is made here if it is not given."""
    problem = _as_given(job)
    with stage("writing the report"):
        if diagnosis is None and can_diagnose(problem):
            diagnosis = diagnose_problem(problem)
        verdict = wording.to_json(solution.verdict) if solution else {}
        candidates = rows or verdict.get("candidates")
        adapted = solution and solution.problem
        write_page(
            path,
            "report.html",
            task=job.request.task,
            sources=list(job.request.sources),
            sizes=[len(side) for side in (problem.source, problem.target, problem.unlabeled)],
            lines=verdict.get("lines", []),
            chosen=verdict.get("chosen"),
            best=rows and max(rows, key=lambda row: row["score"]),
            candidates=candidates and gain_plot(candidates),
            weights=adapted and weight_histogram(adapted.instance_weights(adapted.source)),
            changes=adapted and label_changes(job.problem, adapted, job.draft.incumbent),
            diagnosis=diagnosis,
            meanings={key: kind.meaning for key, kind in TYPES.items()},
        )


def _as_given(job: Job) -> Problem:
    """Without the source that a base makes by labelling the target's text: it is no domain."""
    problem = job.problem
    guessed = np.flatnonzero(np.isin(problem.parts, problem.data.guessed_sources))
    return problem.hiding(guessed, IGNORED) if len(guessed) else problem
