"""A user's arguments, checked before anything is read."""

import inspect
import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from spacy.language import Language

from ..adapt.auto import named_recipe
from ..adapt.recipes import check_step_settings
from ..adapt.settings import UserConfig, merged, read_config
from ..adapt.steps import supplied
from ..errors import InputError
from ..formats import ReadOptions
from ..formats.inputs import name_sources
from ..formats.lexicons import read_lexicons
from ..formats.patterns import read_rules
from ..pipeline.saving import load_pipeline
from ..progress import stage
from ..starts.base.hosting import open_base
from ..starts.base.start import BaseStart
from ..starts.encoder.start import EncoderStart
from ..starts.lexicon import LexiconStart
from ..starts.rules import RulesStart
from ..starts.start import Start
from ..starts.teacher import TeacherStart
from ..starts.vectors.start import VectorsStart
from ..tasks import Task, tasks_of

_MAX_THREADS = 64

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True, kw_only=True)
class Request:
    task: Task
    sources: dict[str, Any]
    target: Any
    unlabeled: Any
    starts: tuple[Start, ...]  # each builds on those before it
    weights: Mapping[str, float]
    lang: str
    user_config: Mapping[str, Any]
    threads: int
    seed: int
    match_tokenizer: bool
    reading: ReadOptions
    inputs: list[dict[str, Any]] = field(default_factory=list)  # what the starts have read
    base: Any = None  # as it was given, unless it is a teacher
    earlier: Language | None = None  # the pipeline of the tasks before this one
    reads: tuple[Any, ...] = ()  # all the other arguments that may name a file or a folder

    @classmethod
    def of(
        cls,
        *,
        task: str | Sequence[str],
        source: Any = None,
        target: Any = None,
        unlabeled: Any = None,
        base: Any = None,
        encoder: str | os.PathLike[str] | None = None,
        distill: bool = False,
        lexicon: Any = None,
        rules: Any = None,
        vectors: Any = None,
        weights: Mapping[str, float] | None = None,
        lang: str = "en",
        config: UserConfig = None,
        threads: int = 1,
        seed: int = 0,
        match_tokenizer: bool = True,
        **reading: Any,
    ) -> "Request":
        """From the arguments that `train`, `compare` and `diagnose` share.

        Args:
            task: "pos", "morph", "lemma", "ner", "spancat", "entity-type", "textcat" or
                "textcat-multilabel". `train` also takes a list, and trains one pipeline for all.
            source: Labelled data of other domains, or a machine's labels: one corpus, a list of
                them, or a dict of them by name. A corpus is a path, a `corpus:` or `hf:` name, a
                dataset, or a list of Docs, Examples or records.
            target: A few labelled examples of your own text: a corpus, or a list of corpora.
                Where several hold the same text, the later one's labels count.
            unlabeled: Raw text of your domain: a corpus, a list of paths, or a list of strings.
            base: A pipeline to adapt: a `Language`, a folder or an installed name. With
                `distill` it is a teacher, and may be a list of them.
            encoder: A Hugging Face encoder whose states become features: a name or a folder.
            distill: Save only a fast student of the encoder, or else of the base.
            lexicon: Term lists: a path, a list of "[LABEL=]PATH", or a dict of entries by label.
            rules: Patterns of spaCy's EntityRuler: a JSONL file, or a list of files or patterns.
            vectors: Static word vectors: a pipeline such as "en_core_web_lg", a word2vec, GloVe or
                fastText text file, or a Hugging Face model. By default, those of the base.
            weights: How much each source counts, by its name. The default is 1.
            lang: spaCy's code for the language, or "xx". A base has its own.
            config: Settings, as a .cfg file or a nested dict.
            threads: Threads for one large fit. Independent fits use the cores in any case.
            seed: The same seed and threads give the same model.
            match_tokenizer: Make the tokenizer cut raw text as the labelled files are cut.
            **reading: How files are read: `format`, `column`, `label_map`, `unknown`, `encoding`,
                `skip_bad`, and `per_input` for options that apply to one input.
        """
        [chosen, *others] = tasks_of(task)
        if others:
            raise InputError("Only `train` takes several tasks. Give one --task.")
        user_config, options = read_config(config), ReadOptions.of(reading)
        if distill and encoder is None and not base:
            raise InputError("--distill needs a teacher: add --base PIPELINE or --encoder MODEL.")
        if distill and unlabeled is None:
            raise InputError("--distill needs text for the teacher to label: add --unlabeled PATH.")
        if encoder is None and "encoder" in user_config:
            raise InputError("The settings under [encoder] need --encoder MODEL.")
        starts: list[Start] = []
        inputs: list[dict[str, Any]] = []
        bases = list(base) if isinstance(base, list | tuple) else [] if base is None else [base]
        teachers, bases = (bases, []) if distill and encoder is None else ([], bases)
        if len(bases) > 1:
            raise InputError(
                "Only one --base can be adapted. To learn from several pipelines, add --distill "
                "and give no --encoder."
            )
        if teachers:
            with stage("loading the teacher"):
                loaded = [(given, load_pipeline(given)) for given in teachers]
            lang = _language_of([nlp for _, nlp in loaded]) or lang
            if vectors is None:
                vectors = next((nlp for _, nlp in loaded if nlp.vocab.vectors.size), None)
            starts.append(TeacherStart(loaded, options.renamings, vectors is not None))
        starts += [BaseStart(given, options.renamings) for given in bases]
        if rules and not chosen.has_outside:
            raise InputError(f"--rules finds entities, so it applies to ner, not {chosen.name}.")
        if rules or (bases and chosen.has_outside and not chosen.has_chains):
            patterns = read_rules(rules or [], options, inputs)
            name = _paths(inputs, "rules") or "the rules"
            renamings = options.renamings if bases else {}
            starts.append(RulesStart(patterns, name, renamings, None if bases else lang))
        of_vectors = VectorsStart(vectors)
        if lexicon:
            terms, name = read_lexicons(lexicon, options, inputs), _paths(inputs, "lexicon")
            starts.append(
                LexiconStart(terms, name or "the lexicon", of_vectors, chosen.has_outside)
            )
        if vectors is not None or bases:
            starts.append(of_vectors)
        if encoder is not None:
            starts.append(EncoderStart.of(encoder, distill, chosen, user_config))
        sources, lexicons = name_sources(source), [entry["path"] for entry in inputs]
        corpora = *sources.values(), target, unlabeled
        return cls(
            task=chosen,
            sources=sources,
            target=target,
            unlabeled=unlabeled,
            starts=tuple(starts),
            weights=weights or {},
            lang=lang,
            user_config=user_config,
            threads=threads,
            seed=seed,
            match_tokenizer=match_tokenizer,
            reading=options,
            inputs=inputs,
            base=next(iter(bases), None),
            reads=(*corpora, *lexicons, *teachers, encoder, vectors, config),
        )

    def __post_init__(self) -> None:
        if not self.sources and self.target is None:
            if not any(start.labels_text for start in self.starts):
                raise InputError("There is nothing to learn from: add --source PATH.")
            if self.unlabeled is None:
                if self.base is None:
                    raise InputError("There is no text to learn from: add --unlabeled PATH.")
                raise InputError("There is nothing to adapt the base to: add --target PATH.")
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

    @cached_property
    def config(self) -> dict[str, Any]:
        """The user's settings, over those that suit the starting points."""
        config: dict[str, Any] = {}
        for start in self.starts:
            config = merged(config, start.defaults(self.task))
        return merged(config, self.user_config)

    @property
    def supplied(self) -> set[str]:
        """Which of the steps' needs the arguments meet."""
        n_sources = sum(self.weights.get(name, 1) > 0 for name in self.sources)
        n_sources += any(start.labels_text for start in self.starts)
        return supplied(self.task, n_sources, self.target is not None, self.unlabeled is not None)

    def host(self) -> Language | None:
        """A new copy of the pipeline that our component joins, unless that is a blank one."""
        if self.earlier is not None:
            return open_base(self.earlier)
        return next(filter(None, (start.host() for start in self.starts)), None)

    def equip(self, nlp: Language) -> None:
        for start in self.starts:
            start.equip(nlp)

    def check_method(self, method: str) -> None:
        if recipe := named_recipe(method, self.task.name, self.config):
            recipe.require(self.supplied)


def _paths(inputs: list[dict[str, Any]], role: str) -> str:
    return " and ".join(
        entry["path"] for entry in inputs if entry["role"] == role and entry["path"]
    )


def _language_of(teachers: list[Language]) -> str | None:
    languages = sorted({nlp.lang for nlp in teachers if nlp.lang and nlp.lang != "xx"})
    if len(languages) > 1:
        raise InputError(f"The teachers must share a language, but have {' and '.join(languages)}.")
    return next(iter(languages), None)


def takes_request(function: Function) -> Function:
    """Show a function's `**shared` as the arguments of `Request.of`, in its signature and help."""
    signature = inspect.signature(function)
    *own, _ = signature.parameters.values()
    shared = inspect.signature(Request.of).parameters.values()
    function.__signature__ = signature.replace(parameters=[*own, *shared])  # type: ignore[attr-defined]
    described = (inspect.getdoc(Request.of) or "").partition("Args:")[2]
    function.__doc__ = (inspect.getdoc(function) or "").replace(
        "\n\nReturns:", f"{described}\n\nReturns:"
    )
    return function
