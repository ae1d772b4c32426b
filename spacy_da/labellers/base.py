"""The pipeline that --base names: which of its components do the task, and what they predict."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc

from ..data.records import Record
from ..data.spacy_docs import SPANS_KEY, UPOS, doc_for, tokenize
from ..errors import InputError
from ..features.attributes import hash_words
from ..features.known_words import KnownWords
from ..model.base_link import ENTITIES, SPANS, holds_spans, labels_of, renamed_tags
from ..model.model import Model
from ..pipeline.component import Component
from ..pipeline.rules import is_ruler
from ..progress import stage
from ..tasks import Task
from .pipeline import items_of, renamed

_READ_TAGS = {"attribute_ruler", "lemmatizer"}
_TAGLESS = {"parser", "beam_parser", "ner", "beam_ner", "lemmatizer"}  # slow, and set no TAG
_USUAL = {*_READ_TAGS, "tok2vec", "transformer", "tagger", "morphologizer", "parser", "senter"}
_USUAL |= {"trainable_lemmatizer", "curated_transformer"}
_RECOGNISER = "ner"  # spaCy's factory
_MAX_TOKENS = 1000  # a longer text is given to the base in parts, which bounds its memory


@dataclass(frozen=True, eq=False)
class Base:
    nlp: Language
    task: Task
    doers: list[str]  # the names of the components that do the task
    before: str | None  # the component that ours goes before
    attribute: str | None  # where its labels for tokens are
    label_map: Mapping[str, str | None]
    pipes: list[Any] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.pipes.extend(pipe for _, pipe in self.nlp.pipeline)

    @classmethod
    def of(
        cls, nlp: Language, task: Task, labels: set[str], label_map: Mapping[str, str | None]
    ) -> "Base":
        """`labels` are those of the labelled files."""
        names, metas = nlp.pipe_names, {name: nlp.get_pipe_meta(name) for name in nlp.pipe_names}
        doers = [
            name
            for name, meta in metas.items()
            if meta.factory == task.component
            or set(task.assigns) & set(meta.assigns)
            or (task.has_outside and is_ruler(nlp.get_pipe(name)))
        ]
        later = names[names.index(doers[-1]) + 1 :] if doers else names
        if task.has_chains and doers:
            keys = (nlp.get_pipe_config(name).get("spans_key") for name in reversed(doers))
            return cls(nlp, task, doers, None, SPANS + next(filter(None, keys), ""), label_map)
        if task.has_outside and doers:
            return cls(nlp, task, doers, next(iter(later), None), ENTITIES, label_map)
        if task.classifies_spans or task.layer.is_text:
            attribute = next(iter(task.layer.token_attributes), None) if doers else None
            return cls(nlp, task, doers, None, attribute, label_map)
        sets_tags = any("token.tag" in metas[name].assigns for name in doers)
        readers = [name for name in later if metas[name].factory in _READ_TAGS]
        # Rules may make the POS from the tag, so universal tags are corrected after those.
        sets_pos = len(doers) > 1 or any(metas[n].factory == "attribute_ruler" for n in readers)
        if doers and (not sets_tags or (sets_pos and labels and UPOS.issuperset(labels))):
            before = next((name for name in readers if metas[name].factory == "lemmatizer"), None)
            return cls(nlp, task, doers, before, "POS", label_map)
        before = next(iter(readers), None)
        return cls(nlp, task, doers, before, "TAG" if doers else None, label_map)

    @property
    def spans_key(self) -> str:
        """The group that holds its spans, which is where ours go too."""
        is_group = self.attribute and self.attribute.startswith(SPANS)
        return is_group and str(self.attribute).removeprefix(SPANS) or SPANS_KEY

    @property
    def has_only_rules(self) -> bool:
        """Whether rules alone set its entities. No model may overrule those."""
        return not self.task.has_chains and all(
            is_ruler(self.nlp.get_pipe(name)) for name in self.doers
        )

    @cached_property
    def model(self) -> Model | None:
        """Where one of our own components does the task."""
        pipe = self.nlp.get_pipe(self.doers[-1]) if self.doers else None
        return pipe.crf if isinstance(pipe, Component) and pipe.task == self.task.name else None

    @property
    def labels(self) -> set[str]:
        """Those that it declares for the task, under the user's names."""
        labels = {self.renamed.get(label, label) for label in self._declared()}
        return labels - {"O"} if holds_spans(self.attribute) else labels

    @cached_property
    def renamed(self) -> dict[str, str]:
        """The user's names for its labels. A rule may find a type that nothing declares."""
        declared = self._declared()
        return {
            old: new
            for old, new in self.label_map.items()
            if new and (old in declared or holds_spans(self.attribute) or not declared)
        }

    def _declared(self) -> set[str]:
        """A morphologizer's labels are not tags, and a lemmatizer's are numbers."""
        if self.task.layer.is_text:
            return set(self.model.labels if self.model else ())
        if self.attribute == "POS":
            return set(UPOS)
        labels: set[str] = set()
        for name in self.doers:
            if "token.morph" not in self.nlp.get_pipe_meta(name).assigns:
                labels.update(getattr(self.nlp.get_pipe(name), "labels", ()))
        return labels

    def known_words(self) -> KnownWords:
        """Ask before the pipeline reads any text, which adds to its strings."""
        words = [word for word in self.nlp.vocab.strings if word.isalpha()]
        own = [self.model.vocabulary.keys] if self.model else []
        return KnownWords.of(np.concatenate([hash_words(words, "text"), *own]))

    @cached_property
    def _beside_recogniser(self) -> list[str]:
        """Where spaCy's own recogniser does the task, the components that it does not read."""
        nlp = self.nlp
        factories = {name: nlp.get_pipe_meta(name).factory for name in nlp.pipe_names}
        others = [
            name for name, pipe in nlp.pipeline if pipe in self.pipes and name not in self.doers
        ]
        is_usual = {factories[name] for name in self.doers} == {_RECOGNISER}
        is_usual &= _USUAL.issuperset(factories[name] for name in others)
        if not is_usual or nlp.config["training"].get("annotating_components"):
            return []
        listeners = {
            name: getattr(nlp.get_pipe(name), "listening_components", ()) for name in others
        }
        return [name for name in others if set(self.doers).isdisjoint(listeners[name])]

    def _run(self, docs: Iterator[Doc], whole: bool = False, quick: bool = False) -> Iterator[Doc]:
        names = self.nlp.pipe_names
        skipped = names[names.index(self.before) :] if self.before and not whole else []
        # Our component, which joins the pipeline later, is no part of the base.
        skipped += [name for name, pipe in self.nlp.pipeline if pipe not in self.pipes]
        if self.attribute == "TAG" and not whole:
            skipped += [n for n in names if self.nlp.get_pipe_meta(n).factory in _TAGLESS]
        skipped += self._beside_recogniser * quick
        return self.nlp.pipe(docs, disable=skipped, batch_size=128)

    def _token_docs(
        self, records: Sequence[Record], whole: bool = False, quick: bool = False
    ) -> Iterator[Doc]:
        def parts() -> Iterator[Doc]:
            for record in records:
                words, spaces = record.words or [], record.spaces
                for at in range(0, len(words), _MAX_TOKENS):
                    part = slice(at, at + _MAX_TOKENS)
                    yield doc_for(self.nlp, Record.from_words(words[part], spaces and spaces[part]))

        return self._run(parts(), whole, quick)

    def label_tokens(self, records: Sequence[Record], quick: bool = False) -> list[list[str]]:
        """If `quick`, entities may cross a sentence bound that the parser would have set."""
        found: list[str] = []
        sizes = [len(record.words or ()) for record in records]
        with stage("running the base") as progress:
            for doc in self._token_docs(records, quick=quick):
                found += labels_of(doc, self.attribute)
                progress(len(found) / sum(sizes))
        if len(found) != sum(sizes):
            raise InputError(
                "A component of the base merges or splits tokens, so its labels do not fit the "
                "corpus. Remove that component, and add it again after training."
            )
        tags = renamed_tags(self.renamed, self.attribute)
        found = list(map(tags.get, found, found))
        ends = np.cumsum(sizes).tolist()
        return [found[end - size : end] for size, end in zip(sizes, ends, strict=True)]

    def decoded(self, record: Record, tags: list[str]) -> Record:
        """A tokenised record with the labels that `label_tokens` gave it."""
        known = [None if tag in ("", "_SP", "SPACE") else tag for tag in tags]
        return self.task.decoded(self.task.unlabelled(record), known)

    def label(self, records: Sequence[Record]) -> list[Record]:
        task = self.task
        bare = [tokenize(task.unlabelled(record), self.nlp.tokenizer) for record in records]
        if self.attribute and not task.has_chains:
            return list(map(self.decoded, bare, self.label_tokens(bare)))
        with stage("running the base"):
            docs = self._run(doc_for(self.nlp, record, task.layer) for record in bare)
            items = (items_of(doc, task, spans_key=self.spans_key) for doc in docs)
            found = (renamed(some, task, self.label_map) for some in items)
            return list(map(task.answered, bare, found))

    def coarse_tags(self, records: Sequence[Record], labels: Sequence[str]) -> dict[str, str]:
        """Each label's usual POS: where the base gives that tag, or else where the records do."""
        if self.attribute != "TAG" or UPOS.issuperset(labels):
            return {}
        ours, theirs = defaultdict[str, Counter](Counter), defaultdict[Any, Counter](Counter)
        tags = (tag for record in records for tag in self.task.tags(record))
        tokens = (token for doc in self._token_docs(records, whole=True) for token in doc)
        for tag, token in zip(tags, tokens, strict=False):
            if token.pos_ in UPOS:
                ours[token.tag_][token.pos_] += 1
                theirs[tag][token.pos_] += 1
        if not ours:
            return {}
        counts = {label: ours[label] or theirs[label] or Counter("X") for label in labels}
        return {label: count.most_common(1)[0][0] for label, count in counts.items()}
