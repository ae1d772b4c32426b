"""What a saved model keeps about the pipeline that it corrects."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy import ndarray
from spacy.attrs import ENT_IOB, ENT_TYPE
from spacy.tokens import Doc

from ..crf.arrays import require_finite
from ..data.bio import longest, tags_from_spans
from ..data.edits import edit_of
from ..data.spacy_docs import UPOS
from ..errors import InputError
from ..features.base_labels import BASE
from ..features.index import KeyIndex
from ..features.known_words import KnownWords
from ..features.tokens import Tokens
from ..features.views import State
from .router import Router

ENTITIES = "ENT_TYPE"
SPANS = "spans:"  # and the key of a span group
_ATTRIBUTES = (None, "TAG", "POS", "MORPH", "LEMMA", ENTITIES)
_PREFIXES = {1: "I-", 3: "B-"}  # by spaCy's ENT_IOB


@dataclass(frozen=True, eq=False)
class BaseLink:
    """How a model that was trained with `--base` relates to the components before it."""

    attribute: str | None  # the Token attribute that holds the base's labels, if they are read
    router: Router | None  # without one, all text counts as the target's
    coarse_tags: dict[str, str] = field(default_factory=dict)  # each label's UPOS
    renamed: dict[str, str] = field(default_factory=dict)  # the user's names; O drops a type
    overwrites: bool = False  # formats 1 and 2 replace rules' matches, and put UPOS in TAG too

    def with_base_labels(self, tokens: Tokens, docs: Sequence[Doc], pieces: ndarray) -> Tokens:
        """The tokens, which are pieces of the Docs' tokens, with the labels that the Docs have."""
        if self.attribute is None:
            return tokens
        labels = labels_of_pieces(docs, self.attribute, pieces)
        if self.attribute != ENTITIES:  # entities have been renamed in the Docs
            names = renamed_tags(self.renamed, self.attribute)
            labels = labels.respelt(list(map(names.get, labels.words, labels.words)), labels.ids)
        return replace(tokens, given={BASE: labels})

    def accepts(self, read: Callable[[], Tokens]) -> ndarray | None:
        """Which of the texts that `read` gives are of the target domain. None means all."""
        return None if self.router is None else self.router.accepts(read())

    def state(self) -> State:
        settings: dict[str, Any] = {"attribute": self.attribute, "coarse_tags": self.coarse_tags}
        settings |= {"renamed": self.renamed, "overwrites": self.overwrites}
        if self.router is None:
            return settings, {}
        settings["router"] = [self.router.drift, self.router.offset]
        arrays = {"words": self.router.words.keys, "odds": self.router.odds}
        return settings, {**arrays, "known": self.router.known.bits}

    @classmethod
    def from_state(cls, settings: dict[str, Any], arrays: dict[str, ndarray]) -> Self:
        router = None
        if "router" in settings:
            # In format 1, the base's words are among the router's own.
            known = KnownWords(arrays["known"]) if "known" in arrays else KnownWords()
            drift, offset = settings["router"]
            router = Router(KeyIndex(arrays["words"]), arrays["odds"], drift, offset, known)
            require_finite("the router", np.append(router.odds, settings["router"]))
            if router.odds.shape != (len(router.words),):
                raise ValueError("the router's odds do not fit its words")
        attribute, coarse_tags = settings["attribute"], settings["coarse_tags"]
        is_known = attribute in _ATTRIBUTES or attribute.startswith(SPANS)
        if not is_known or not UPOS.issuperset(coarse_tags.values()):
            raise ValueError("the base's labels are of an unknown kind")
        renamed = {str(old): str(new) for old, new in settings.get("renamed", {}).items()}
        return cls(attribute, router, coarse_tags, renamed, bool(settings.get("overwrites", True)))


def holds_spans(attribute: str | None) -> bool:
    return attribute == ENTITIES or str(attribute).startswith(SPANS)


def renamed_tags(names: dict[str, str], attribute: str | None) -> dict[str, str]:
    """The new name of each tag that `labels_of` gives, from those of the labels."""
    if not holds_spans(attribute):
        return names
    pairs = ((prefix, old, new) for old, new in names.items() for prefix in ("B-", "I-"))
    return {prefix + old: new if new == "O" else prefix + new for prefix, old, new in pairs}


def spans_of(doc: Doc, attribute: str) -> list[tuple[int, int, str]]:
    """Those of the group, or else the entities. Of two labels on a span, the earlier is first."""
    spans = doc.spans.get(attribute.removeprefix(SPANS), doc.ents)
    return sorted((span.start, span.end, span.label_) for span in spans if span.label)


def labels_of(doc: Doc, attribute: Any) -> list[str]:
    """Each token's tag, its lemma's edit, or its outermost span in BIO form. "" is missing."""
    if attribute.startswith(SPANS):
        return tags_from_spans(len(doc), longest(spans_of(doc, attribute)))
    strings = doc.vocab.strings
    if len(doc) and not doc.has_annotation("ENT_IOB" if attribute == ENTITIES else attribute):
        raise InputError(
            f"The model corrects the {attribute} that its base pipeline gives, and no component "
            "before it has set that. Keep the base's components enabled, and in their order."
        )
    if attribute == "LEMMA":
        return [edit_of(token.text, token.lemma_) if token.lemma else "" for token in doc]
    if attribute != ENTITIES:
        return list(map(strings.__getitem__, doc.to_array(attribute).tolist()))
    marks = doc.to_array([ENT_IOB, ENT_TYPE]).tolist()
    return [_PREFIXES[iob] + strings[kind] if kind else "O" for iob, kind in marks]


def labels_of_pieces(docs: Sequence[Doc], attribute: str, pieces: ndarray) -> Tokens:
    """Token h is cut into pieces[h]:pieces[h + 1], which share its label."""
    hosts = Tokens.of(labels_of(doc, attribute) for doc in docs)
    ids, words = np.repeat(hosts.ids, np.diff(pieces)), hosts.words
    if holds_spans(attribute):
        later = np.isin(np.arange(len(ids)), pieces, invert=True)
        ids[later] += len(words)
        words = words + [f"I-{word[2:]}" if word[:2] == "B-" else word for word in words]
    return hosts.respelt(words, ids)
