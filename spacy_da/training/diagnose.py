"""How the target differs from the source."""

import os
from collections.abc import Mapping
from typing import Any

from ..adapt.settings import UserConfig, read_config
from ..analysis.diagnosis import can_diagnose, diagnose_problem
from ..errors import InputError
from ..formats import ReadOptions
from ..formats.inputs import name_sources
from ..progress import stage
from ..tasks import get_task
from .prepare import Request, prepare
from .report import check_report_path, write_report

_NEEDS = "A diagnosis compares two domains: give --source, and --unlabeled or --target or both."


def diagnose(
    *,
    task: str,
    source: Any = None,
    target: Any = None,
    unlabeled: Any = None,
    report: str | os.PathLike[str] | None = None,
    weights: Mapping[str, float] | None = None,
    lang: str = "en",
    config: UserConfig = None,
    threads: int = 1,
    seed: int = 0,
    match_tokenizer: bool = True,
    **reading: Any,
) -> dict[str, Any]:
    """Measure how the domains differ. docs/diagnosis.md lists the fields."""
    sources = name_sources(source)
    if not sources or (target is None and unlabeled is None):
        raise InputError(_NEEDS)
    request = Request(
        task=get_task(task),
        sources=sources,
        target=target,
        unlabeled=unlabeled,
        lang=lang,
        config=read_config(config),
        threads=threads,
        seed=seed,
        weights=weights or {},
        match_tokenizer=match_tokenizer,
        reading=ReadOptions.of(reading),
    )
    if report is not None:
        check_report_path(report)
    job = prepare(request)
    if not can_diagnose(job.problem):
        raise InputError(f"The source or the target holds no {request.task.units}. {_NEEDS}")
    with stage("diagnosing"):
        diagnosis = diagnose_problem(job.problem)
    if report is not None:
        write_report(report, job, diagnosis=diagnosis)
    return diagnosis
