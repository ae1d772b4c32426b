"""One self-contained HTML page about a job."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from ..analysis import wording
from ..analysis.changes import label_changes
from ..analysis.diagnosis import as_given, can_diagnose, diagnose_problem
from ..analysis.differences import TYPES
from ..analysis.pages import write_page
from ..analysis.plots import gain_plot, weight_histogram
from ..analysis.verdict import Verdict
from ..progress import stage
from .prepare import Job
from .solve import Solution

_BLEND = "their blend, which is the new model"


def write_report(
    path: str | os.PathLike[str],
    job: Job,
    *,
    solution: Solution | None = None,
    rows: Sequence[Mapping[str, Any]] | None = None,
    comparison: str | None = None,
    diagnosis: Mapping[str, Any] | None = None,
) -> None:
    """`rows` and `comparison` are those of `compare`. A diagnosis is made if none is given."""
    problem = as_given(job.problem)
    with stage("writing the report"):
        if diagnosis is None and can_diagnose(problem):
            diagnosis = diagnose_problem(problem)
        verdict, adapted = (solution.verdict, solution.problem) if solution else (None, None)
        candidates = rows or (verdict and _candidates(verdict))
        write_page(
            path,
            "report.html",
            task=job.request.task,
            sources=list(job.request.sources),
            sizes=[len(side) for side in (problem.source, problem.target, problem.unlabeled)],
            comparison=comparison,
            conclusions=wording.conclusions(verdict) if verdict else (diagnosis or {}).get("lines"),
            details=wording.details(verdict) if verdict else [],
            before=verdict and wording.incumbent(verdict, on_new_text=True),
            chosen=[*verdict.blend, _BLEND] if verdict else [],
            candidates=candidates and gain_plot(candidates),
            weights=adapted and weight_histogram(adapted.instance_weights(adapted.source)),
            changes=adapted and label_changes(job.problem, adapted, job.draft.incumbent),
            diagnosis=diagnosis,
            meanings={key: kind.meaning for key, kind in TYPES.items()},
        )


def _candidates(verdict: Verdict) -> list[dict[str, Any]]:
    figures = wording.to_json(verdict)
    blended = len(verdict.blend) > 1 and verdict.on_target is not None
    return figures["candidates"] + ([{"method": _BLEND, **figures["target"]}] if blended else [])
