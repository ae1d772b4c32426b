"""Judging a choice on held-out text, against the best that the user could have had without it."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..adapt.auto.choice import Choice
from ..adapt.build import build_problem
from ..adapt.data import sample_text, tags_of
from ..adapt.findings import Caution, Reason, UnlikeWords, UnscoredTypes
from ..adapt.held_out import HeldOut, Part
from ..adapt.parallel import side_by_side
from ..adapt.problem import IGNORED, Problem
from ..adapt.rare_classes import class_worth, rare_classes
from ..adapt.recipes import BASELINE
from ..adapt.settings import load_settings
from ..adapt.unadapted import unadapted
from ..analysis.drift import have_drifted
from ..analysis.regressions import weak_labels, worse_labels, worse_on_unseen_names
from ..analysis.sample_checks import unfinished, unlike_rates
from ..analysis.scoring import Match, count_matches, summarise
from ..analysis.verdict import Incumbent, Measured
from ..progress import stage
from ..tasks.task import score
from .export import without_host
from .prepare import Job
from .testing import (
    can_leave_to_base,
    estimate_held_out,
    given_records,
    held_out_matches,
    labellers_matches,
)

_TEXT_SAMPLE = 20_000  # tokens of the unlabelled text that the labelled sample is compared with


@dataclass(frozen=True, eq=False)
class Rival:
    """Something that needs no adaptation, with its labels for the held-out records."""

    incumbent: Incumbent
    matches: list[Match]
    held_out: HeldOut | None = None  # if it is a model of ours
    solve: Callable[[], Problem] | None = None


def incumbent_of(job: Job, has_labels: bool) -> Incumbent:
    """What the user had before. A file's labels can be scored only on the texts that it holds."""
    labeller = job.draft.incumbent
    if labeller is not None and (labeller.labels_new_text or has_labels):
        return Incumbent(labeller.kind, labeller.name)
    return Incumbent("source model" if len(job.problem.source) else "labels alone")


def measure(job: Job, choice: Choice) -> tuple[Choice, Measured, list[Caution]]:
    """The choice that is shipped, and what its held-out records show.

    `auto` gives way to a rival that is clearly better. A method that the user named stays.
    """
    held_out, problem = choice.held_out, job.problem
    assert held_out is not None
    with stage("judging"):
        ours = held_out_matches(job, held_out)
        alone, cautions = _labels_alone(job, held_out)
        rivals = [*_rivals(job, choice), *filter(None, [alone])]
    worth = class_worth(problem)
    best = max(rivals, key=lambda rival: score(count_matches(rival.matches, worth).sum(axis=0)))
    against_best = partial(estimate_held_out, problem, held_out.sequences, theirs=best.matches)
    lost = against_best(ours, worth=worth).interval[1] < 0 and not choice.reason.is_named
    lost &= not any(isinstance(finding, UnscoredTypes) for finding in job.draft.findings)
    if lost and (best.solve or (best.incumbent.kind == "base" and can_leave_to_base(job))):
        choice, ours = _giving_way(choice, best), best.matches

    had = rivals[0]
    regressions = worse_labels(had.matches, ours)
    if had.solve is None and job.request.task.has_outside:
        sizes = [len(given_records(problem, part.sequences)) for part in held_out.parts]
        folds = np.repeat(np.arange(len(sizes)), sizes).tolist()
        regressions = [*worse_on_unseen_names(had.matches, ours, folds), *regressions]
    per_label = summarise(ours)["per_label"]
    if job.request.task.has_edits:  # its items are the user's own words, which must not be saved
        regressions, per_label = [], {}
    measured = Measured(
        against_best(ours),
        against_best(ours, worth=worth) if worth else None,
        best.incumbent,
        {rival.incumbent: summarise(rival.matches)["score"] for rival in rivals},
        [regression for regression in regressions if regression.is_clear],
        per_label,
    )
    if not job.request.task.layer.is_text:  # most such labels are rare
        cautions += weak_labels(per_label, rare_classes(problem))
    return choice, measured, cautions


def _giving_way(choice: Choice, rival: Rival) -> Choice:
    """A base is shipped by leaving every Doc to it, so the model that lost is still saved."""
    if rival.solve is None:
        return replace(choice, reason=Reason.BASE_IS_BETTER)
    blend = [(replace(BASELINE, name=rival.incumbent.recipe), 1.0)]
    return Choice(
        rival.solve(),
        blend,
        Reason.NO_GAIN,
        choice.tried,
        held_out=rival.held_out,
        shift=choice.shift,
        is_rival=True,
    )


def _rivals(job: Job, choice: Choice) -> Iterator[Rival]:
    """What the user had comes first."""
    held_out, problem, labeller = choice.held_out, job.problem, job.draft.incumbent
    assert held_out is not None
    if labeller is not None:
        gold = list(given_records(problem, held_out.sequences).values())
        yield Rival(incumbent_of(job, True), labellers_matches(job, labeller, gold))
        if labeller.labels_new_text:  # every model of this problem has learnt from it
            return
    if not len(problem.source):
        return
    of_source = unadapted(problem)
    same = HeldOut(problem, [Part.of(of_source, part.sequences) for part in held_out.parts])
    yield Rival(Incumbent("source model"), held_out_matches(job, same), same, lambda: of_source)
    if pooled := choice.held_out_baseline:
        yield Rival(Incumbent("baseline"), held_out_matches(job, pooled), pooled, problem.solved)


def _labels_alone(job: Job, held_out: HeldOut) -> tuple[Rival | None, list[Caution]]:
    """A plain model of the target's labels in the same folds, and what it shows of the sample."""
    request = job.request
    text = sample_text(job.unlabeled, _TEXT_SAMPLE, request.seed)[0]
    settings = load_settings(request.task.name, request.user_config)
    labelled = job.plain_target.target
    task = request.task
    if len(task.label_set(task.learnt(Counter(tags_of(task, labelled))))) < task.min_labels:
        return None, []
    corpora = replace(job.plain_target, unlabeled=text)
    plain = build_problem(request.task, corpora, settings, seed=request.seed)
    folds = [plain.target[np.searchsorted(job.problem.target, p.sequences)] for p in held_out.parts]
    solved = side_by_side(plain.hiding(fold, IGNORED).solved for fold in folds)
    own = HeldOut(plain, list(map(Part.of, solved, folds)))
    rival = Rival(
        Incumbent("labels alone"), held_out_matches(without_host(job), own), own, plain.solved
    )
    cautions: list[Caution | None] = [
        unfinished(plain),
        unlike_rates(plain, list(zip(folds, solved, strict=True))),
    ]
    if have_drifted([record.text for record in text], [record.text for record in job.target]):
        cautions.append(UnlikeWords())
    return rival, list(filter(None, cautions))
