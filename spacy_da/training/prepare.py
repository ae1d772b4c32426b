"""The work that training, comparing and diagnosing share: from arguments to one problem."""

import logging
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from spacy.language import Language

from ..adapt.build import build_problem
from ..adapt.data import Corpora, sample_text
from ..adapt.problem import Problem
from ..adapt.recipes import CUSTOM, check_step_settings
from ..adapt.settings import Settings, load_settings
from ..adapt.steps import supplied
from ..data.records import Record
from ..data.sentences import sentences_of
from ..data.spacy_docs import tokenize
from ..errors import InputError
from ..features.index import KeyIndex
from ..formats import ReadOptions
from ..formats.inputs import Reader
from ..formats.lexicons import read_lexicons
from ..pipeline.model import Model
from ..pipeline.saving import blank_pipeline
from ..progress import stage
from ..starts.base.inheritance import with_templates
from ..starts.base.pipeline import BasePipeline, open_base
from ..starts.base.start import Basis, based_problem
from ..starts.encoder.start import learns_from_text, with_encoder
from ..starts.lexicon.start import with_lexicon
from ..starts.lexicon.view import Lexicon
from ..tasks import Task
from ..tokenization.conventions import Conventions, infer_conventions
from .export import export_model
from .inputs import warn_of_idle_map, warn_of_renamed_labels, warn_of_spans_in_tokens
from .request import Start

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
    start: Start = Start()

    def __post_init__(self) -> None:
        if not self.sources and self.target is None:
            if self.start.base is None:
                raise InputError("There is nothing to learn from: add --source PATH.")
            if self.unlabeled is None:
                raise InputError("There is nothing to adapt the base to: add --target PATH.")
        self.start.check(self.task, self.unlabeled is not None)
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
        n_sources = sum(self.weights.get(name, 1) > 0 for name in self.sources)
        n_sources += self.start.base is not None
        return supplied(n_sources, self.target is not None, self.unlabeled is not None)


@dataclass(frozen=True)
class Job:
    request: Request
    nlp: Language  # without our component
    conventions: Conventions
    corpora: Corpora
    settings: Settings
    problem: Problem
    inputs: list[dict[str, Any]]  # what was read, with checksums
    basis: Basis | None = None
    notes: Sequence[str] = ()  # for the verdict
    student: Problem | None = None  # with --distill: the problem without the encoder

    def resolve(self, method: str) -> str:
        """`auto` stays a search, unless the config has a recipe or a base can be followed."""
        if method.lower() != "auto":
            return method
        if "recipe" in self.request.config:
            return CUSTOM
        if self.basis and self.basis.can_be_followed:
            return "context-vectors+" * ("text" in self.request.supplied) + "follow-base"
        return "auto"

    def model(self, problem: Problem) -> Model:
        model = export_model(problem, self.conventions)
        if self.basis is None:
            return model
        earlier = [old.vocabulary.keys] if (old := self.basis.pipeline.model) else []
        vocabulary = KeyIndex(np.concatenate([model.vocabulary.keys, *earlier]))
        return replace(model, base=self.basis.saved, vocabulary=vocabulary)

    @cached_property
    def _component(self) -> Any:
        name = self.request.task.component
        if self.basis is not None:
            self.basis.pipeline.add_component()
        return self.nlp.get_pipe(name) if name in self.nlp.pipe_names else self.nlp.add_pipe(name)

    def pipeline(self, problem: Problem) -> Language:
        """The job's pipeline, with this problem's solution in place of any earlier one."""
        self._component.set_model(self.model(problem))
        return self.nlp

    def read_test(self, corpus: Any) -> list[Record]:
        gold = Reader(self.request.task, self.request.reading).labelled(corpus, "test")
        learnt = {r.text for r in chain(self.corpora.target, *self.corpora.sources.values())}
        seen = sum(len(record.text) for record in gold if record.text in learnt)
        if (share := seen / sum(len(record.text) for record in gold)) > 0.1:
            logger.warning("%.0f%% of the test text is training data, so it flatters.", 100 * share)
        return gold


def prepare(request: Request, nlp: Language | None = None, methods: Sequence[str] = ()) -> Job:
    """Read, tokenise and build features. A given `nlp` keeps its tokenizer.

    An encoder reads the unlabelled text only if one of the `methods` learns from it.
    """
    start = request.start
    if start.base is not None:
        with stage("loading the base"):
            nlp = open_base(start.base)
    task, settings = request.task, load_settings(request.task.name, request.config)
    host, reader = nlp or blank_pipeline(request.lang), Reader(task, request.reading)
    lexicon = None
    if start.lexicon:
        options = request.reading
        lexicon = Lexicon.of(read_lexicons(start.lexicon, options, reader.log))
    sources = {name: reader.labelled(c, "source", name) for name, c in request.sources.items()}
    target = [] if request.target is None else reader.labelled(request.target, "target")
    warn_of_idle_map(task, request.reading, chain(target, *sources.values()))
    warn_of_renamed_labels(task, {**sources, **({"the target": target} if target else {})})

    base = None
    if start.base is not None:
        base = BasePipeline.of(host, task, task.labels_in(chain(target, *sources.values())))
    conventions, splitter = Conventions(), host
    if base and base.model:
        conventions = base.model.conventions
        settings = with_templates(settings, base.model.featurizer.blocks[0].templates)
    with_words = [[r for r in records if r.words] for records in [*sources.values(), target]]
    if request.match_tokenizer and any(with_words):
        conventions = infer_conventions(with_words[:-1], with_words[-1], host.lang or "xx")
        splitter = host if nlp is None else blank_pipeline(host.lang or "xx")
        conventions.apply(splitter)
        if nlp is None:
            logger.info("%s.", conventions.describe())

    def cut(records: Iterable[Record]) -> Iterable[Record]:
        return records if task.classifies_spans else chain.from_iterable(map(sentences_of, records))

    def tokenized(records: list[Record]) -> list[Record]:
        return list(cut(tokenize(record, splitter.tokenizer) for record in records))

    if task.name == "ner":
        warn_of_spans_in_tokens(splitter, chain(target, *sources.values()))

    text = () if request.unlabeled is None else reader.unlabeled(request.unlabeled)
    with stage("tokenising"):
        words = cut(_tokenize_briefly(record, splitter) for record in text)
        sample, overflow = sample_text(words, settings.fit.max_unlabeled, request.seed)
        sources = {name: tokenized(records) for name, records in sources.items()}
        corpora = Corpora(sources, tokenized(target), sample, overflow)
    if task.name == "entity-type" and sample and not any(record.mentions for record in sample):
        raise InputError(
            "The unlabelled text marks no mentions, so there is nothing to type. Give JSONL with "
            "`spans` (they need no labels), such as the output of an entity recogniser."
        )

    def build(corpora: Corpora) -> Problem:
        options: Any = {"seed": request.seed, "threads": request.threads}
        with stage("building features"):
            return build_problem(task, corpora, settings, source_weights=request.weights, **options)

    problem, basis = based_problem(base, corpora, build) if base else (build(corpora), None)
    notes = list(basis.notes) if basis else []
    if lexicon is not None:
        problem, note = with_lexicon(problem, lexicon)
        notes.append(note)
    job = Job(request, host, conventions, corpora, settings, problem, reader.log, basis, notes)
    return job if start.encoder is None else _with_encoder(job, methods)


def _with_encoder(job: Job, methods: Sequence[str]) -> Job:
    request, student = job.request, None
    task, start = request.task, request.start
    needed = learns_from_text(job.problem, [job.resolve(m) for m in methods], request.config)
    limits = start.encoder_settings(task)
    teacher, notes = with_encoder(job.problem, start.encoder_name, limits, needed)
    if start.distill:
        fit = load_settings(task.name, start.config(task, student=True)).fit
        optimizer = fit.make_optimizer(request.seed, request.threads)
        numbers = fit.model_dump(include={"penalty", "margin", "temperature"})
        student = job.problem.replace(optimizer=optimizer, **numbers)
    return replace(job, problem=teacher, student=student, notes=[*job.notes, *notes])


def _tokenize_briefly(record: Record, nlp: Language) -> Record:
    """Unlabelled text may be endless, so its words must not pile up in the vocabulary."""
    if record.words is not None:
        return record
    if len(nlp.vocab) < 50_000:
        return tokenize(record, nlp.tokenizer)
    with nlp.memory_zone():
        return tokenize(record, nlp.tokenizer)
