"""The work that training, comparing and diagnosing share: from arguments to one problem."""

import logging
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from spacy.language import Language

from ..adapt.build import build_problem
from ..adapt.data import Corpora, sample_text
from ..adapt.problem import Problem
from ..adapt.recipes import check_step_settings
from ..adapt.settings import Settings, load_settings
from ..adapt.steps import supplied
from ..docs import tokenize
from ..errors import InputError
from ..formats import ReadOptions
from ..pipeline.conventions import Conventions, infer_conventions
from ..pipeline.model import Model
from ..pipeline.saving import blank_pipeline
from ..progress import stage
from ..records import Record
from ..tasks import Task
from .inputs import Reader, warn_of_renamed_labels

logger = logging.getLogger("spacy_da")

_MAX_THREADS = 64


@dataclass(frozen=True)
class Request:
    task: Task
    sources: dict[str, Any]
    target: Any = None
    unlabeled: Any = None
    lang: str = "en"
    config: Mapping[str, Any] = field(default_factory=dict)
    threads: int = 1
    seed: int = 0
    weights: Mapping[str, float] = field(default_factory=dict)
    match_tokenizer: bool = True
    reading: ReadOptions = ReadOptions()

    def __post_init__(self) -> None:
        if not self.sources and self.target is None:
            raise InputError("There is nothing to learn from: add --source PATH.")
        if not 1 <= self.threads <= _MAX_THREADS:
            raise InputError(f"--threads must be from 1 to {_MAX_THREADS}, not {self.threads}.")
        if not 0 <= self.seed < 2**32:
            raise InputError(f"--seed must be from 0 to {2**32 - 1}, not {self.seed}.")
        for name, weight in self.weights.items():
            if name not in self.sources:
                known = ", ".join(self.sources)
                raise InputError(f"--weight names {name!r}, but the sources are: {known}.")
            if not 0 <= weight < math.inf:
                raise InputError(f"The weight of {name} must be 0 or more, not {weight}.")
        check_step_settings(self.task.name, self.config)

    @property
    def supplied(self) -> set[str]:
        return supplied(len(self.sources), self.target is not None, self.unlabeled is not None)


@dataclass(frozen=True)
class Job:
    request: Request
    nlp: Language  # without our component
    conventions: Conventions
    corpora: Corpora
    settings: Settings
    problem: Problem
    inputs: list[dict[str, Any]]  # what was read, with checksums

    def model(self, problem: Problem) -> Model:
        return Model.from_problem(problem, self.conventions)

    def pipeline(self, problem: Problem) -> Language:
        """The job's pipeline, with this problem's solution in place of any earlier one."""
        name = self.request.task.component
        if name not in self.nlp.pipe_names:
            self.nlp.add_pipe(name)
        component: Any = self.nlp.get_pipe(name)
        component.set_model(self.model(problem))
        return self.nlp

    def read_test(self, corpus: Any) -> list[Record]:
        return Reader(self.request.task, self.request.reading).labelled(corpus, "test")


def prepare(request: Request, nlp: Language | None = None) -> Job:
    """Read, tokenise and build features. A given `nlp` keeps its tokenizer."""
    task, settings = request.task, load_settings(request.task.name, request.config)
    host, reader = nlp or blank_pipeline(request.lang), Reader(task, request.reading)
    sources = {name: reader.labelled(c, "source", name) for name, c in request.sources.items()}
    target = [] if request.target is None else reader.labelled(request.target, "target")
    warn_of_renamed_labels(task, {**sources, **({"the target": target} if target else {})})

    conventions, splitter = Conventions(), host
    with_words = [[r for r in records if r.words] for records in [*sources.values(), target]]
    if request.match_tokenizer and any(with_words):
        conventions = infer_conventions(with_words[:-1], with_words[-1], host.lang or "xx")
        splitter = host if nlp is None else blank_pipeline(host.lang or "xx")
        conventions.apply(splitter)
        if nlp is None:
            logger.info("%s.", conventions.describe())

    def tokenized(records: list[Record]) -> list[Record]:
        return [tokenize(record, splitter.tokenizer) for record in records]

    text = () if request.unlabeled is None else reader.unlabeled(request.unlabeled)
    with stage("tokenising"):
        words = (_tokenize_briefly(record, splitter) for record in text)
        sample, overflow = sample_text(words, settings.fit.max_unlabeled, request.seed)
        sources = {name: tokenized(records) for name, records in sources.items()}
        corpora = Corpora(sources, tokenized(target), sample, overflow)
    if task.name == "entity-type" and sample and not any(record.mentions for record in sample):
        raise InputError(
            "The unlabelled text marks no mentions, so there is nothing to type. Give JSONL with "
            "`spans` (they need no labels), such as the output of an entity recogniser."
        )
    with stage("building features"):
        options: Any = {"seed": request.seed, "threads": request.threads}
        problem = build_problem(task, corpora, settings, source_weights=request.weights, **options)
    return Job(request, host, conventions, corpora, settings, problem, reader.log)


def _tokenize_briefly(record: Record, nlp: Language) -> Record:
    """Unlabelled text may be endless, so its words must not pile up in the vocabulary."""
    if record.words is not None:
        return record
    if len(nlp.vocab) < 50_000:
        return tokenize(record, nlp.tokenizer)
    with nlp.memory_zone():
        return tokenize(record, nlp.tokenizer)
