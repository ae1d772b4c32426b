"""Fitting a component inside `spacy train`, `spacy assemble` or `nlp.initialize`."""

import logging
from collections.abc import Callable, Iterable
from typing import Any

from spacy.language import Language

from ..adapt.settings import read_config
from ..pipeline.component import Component
from ..tasks import get_task
from .inputs import name_sources
from .job import Request, prepare
from .solving import check_method, solve
from .training import META_KEY, describe

logger = logging.getLogger("spacy_da")


def fit_component(
    component: Component,
    nlp: Language,
    get_examples: Callable[[], Iterable[Any]],
    corpora: dict[str, Any],
    options: dict[str, Any],
) -> None:
    def resolved(corpus: Any) -> Any:
        if type(corpus) is dict:
            return {name: resolved(one) for name, one in corpus.items()}
        return list(corpus(nlp)) if callable(corpus) else corpus

    source, target, unlabeled = (resolved(corpora[k]) for k in ("source", "target", "unlabeled"))
    request = Request(
        get_task(component.task),
        name_sources(list(get_examples()) if source is None else source),
        target,
        unlabeled,
        nlp.lang or "xx",
        read_config(options["config"]),
        options["threads"],
        options["seed"],
    )
    check_method(request, options["method"])
    job = prepare(request, nlp)
    solution = solve(job, job.problem, options["method"])
    component.set_model(job.model(solution.problem))
    nlp.meta[META_KEY] = describe(job, options["method"], None, solution)
