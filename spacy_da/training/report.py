"""One self-contained HTML page about a job."""

import os
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, StrictUndefined

from .. import __version__
from ..adapt.problem import IGNORED, Problem
from ..analysis import wording
from ..analysis.changes import label_changes
from ..analysis.diagnosis import can_diagnose, diagnose_problem
from ..analysis.differences import TYPES
from ..analysis.plots import gain_plot, weight_histogram
from ..errors import InputError
from ..progress import stage
from .prepare import Job
from .solve import Solution


def check_report_path(path: str | os.PathLike[str]) -> Path:
    """The ending is required so that a slip cannot overwrite a corpus."""
    file = Path(path).expanduser()
    if file.suffix.lower() not in (".html", ".htm") or os.path.isdir(file):
        raise InputError(f"--report takes a file name that ends in .html, not {str(path)!r}.")
    parent = next(folder for folder in file.absolute().parents if os.path.exists(folder))
    if not parent.is_dir() or not os.access(file if os.path.exists(file) else parent, os.W_OK):
        raise InputError(f"Cannot write the report {path}. Choose a writable folder.")
    return file


def write_report(
    path: str | os.PathLike[str],
    job: Job,
    *,
    solution: Solution | None = None,
    rows: Sequence[Mapping[str, Any]] | None = None,
    diagnosis: Mapping[str, Any] | None = None,
) -> None:
    """`rows` are those of `compare`. The diagnosis is made here if it is not given."""
    file, problem = check_report_path(path), _as_given(job)
    with stage("writing the report"):
        if diagnosis is None and can_diagnose(problem):
            diagnosis = diagnose_problem(problem)
        verdict = wording.to_json(solution.verdict) if solution else {}
        candidates = rows or verdict.get("candidates")
        adapted = solution and solution.problem
        page = _render(
            version=__version__,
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
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(page, encoding="utf-8", errors="backslashreplace")
    except OSError as error:
        raise InputError(f"Cannot write the report {path}: {error.strerror or error}.") from None


def _as_given(job: Job) -> Problem:
    """Without the source that a base makes by labelling the target's text: it is no domain."""
    problem = job.problem
    guessed = np.flatnonzero(np.isin(problem.parts, problem.data.guessed_sources))
    return problem.hiding(guessed, IGNORED) if len(guessed) else problem


def _render(**content: Any) -> str:
    jinja = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    jinja.filters["percent"] = "{:.1%}".format
    jinja.filters["points"] = lambda gain: f"{100 * gain:+.1f}"
    jinja.filters["number"] = "{:,}".format
    template = (files("spacy_da.analysis") / "report.html").read_text(encoding="utf-8")
    return jinja.from_string(template).render(content)
