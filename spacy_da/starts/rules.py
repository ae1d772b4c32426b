"""Training that starts from rules: those of --rules, and the rulers of a base."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from spacy.language import Language

from ..adapt.data import tags_of, to_tokens
from ..adapt.extras import Extra
from ..adapt.findings import RulesMatched
from ..adapt.labellers import Labeller
from ..adapt.problem import Problem
from ..adapt.pseudo_labels import with_guesses
from ..data.records import Record
from ..errors import InputError
from ..labellers.base import Base
from ..labellers.rules import add_ruler, rule_matches
from ..pipeline.rules import is_ruler
from ..pipeline.saving import blank_pipeline
from ..progress import stage
from .matches import taught_by
from .start import Build, Draft, Materials, Start


@dataclass(frozen=True)
class RulesStart(Start):
    patterns: list[dict[str, Any]]  # besides any that the base has
    name: str
    label_map: Mapping[str, str | None] = field(default_factory=dict)  # for the base's rulers
    lang: str | None = None  # None where a base is the host
    labels_text = True

    def host(self) -> Language | None:
        """A tokenizer that is matched to the corpus could keep such patterns from matching."""
        is_needed = self.lang and any(map(_depends_on_cuts, self.patterns))
        return blank_pipeline(str(self.lang)) if is_needed else None

    def equip(self, nlp: Language) -> None:
        if self.patterns:
            add_ruler(nlp, self.patterns)

    def build(self, materials: Materials, build: Build) -> Draft:
        """Where a base has a recogniser too, the matches are among its labels already."""
        task, corpora, nlp = materials.task, materials.corpora, materials.nlp
        if not any(is_ruler(pipe) for _, pipe in nlp.pipeline):
            return build(materials)
        if not Base.of(nlp, task, set(), {}).has_only_rules:
            return build(materials)
        label = partial(rule_matches, nlp, self.label_map)
        with stage("matching the rules"):
            matched = label(corpora.unlabeled)
        finding = RulesMatched(sum(len(record.mentions or ()) for record in matched))
        if corpora.labelled:
            draft = build(materials)
            extra = Extra("rules' matches", partial(_with_matches, matched), labels_text=True)
            draft = replace(draft, extras=(*draft.extras, *[extra] * bool(finding.matches)))
        elif finding.matches:
            labeller = Labeller("labeller", self.name, label)
            draft = taught_by(labeller, task.labels_in(matched), materials, build)
        else:
            raise InputError(
                "No rule matches your text, so there is nothing to learn from. Add --source PATH "
                "or --target PATH."
            )
        return replace(draft, findings=(*draft.findings, finding))


def _depends_on_cuts(rule: dict[str, Any]) -> bool:
    """Whether it is a token pattern of more than plain words."""
    tokens = [] if isinstance(rule["pattern"], str) else rule["pattern"]
    tests = ((key.upper(), value) for token in tokens for key, value in token.items())
    return not all(
        key == "OP" or (key in ("TEXT", "ORTH", "LOWER") and _are_words(value))
        for key, value in tests
    )


def _are_words(value: Any) -> bool:
    words = value.get("IN", [""]) if isinstance(value, dict) else [value]
    return all(map(str.isalnum, words))


def _with_matches(matched: list[Record], problem: Problem) -> Problem:
    """The matches label the unlabelled text, whose other words stay unknown."""
    task = problem.data.task
    tags = [tag if tag != "O" else None for tag in tags_of(task, matched)]
    codes = task.codes(tags, problem.labels)[to_tokens(task, matched)[1]]
    whole = problem.codes.copy()
    whole[len(whole) - len(codes) :] = codes
    return with_guesses(problem, problem.unlabeled, whole[problem.tokens(problem.unlabeled)])
