"""The component da_ner."""

from collections.abc import Iterable, Sequence
from itertools import chain, takewhile
from typing import Any

import numpy as np
from numpy import ndarray
from spacy.attrs import ENT_ID, ENT_IOB, ENT_KB_ID, ENT_TYPE
from spacy.language import Language
from spacy.scorer import get_ner_prf
from spacy.tokens import Doc
from spacy.training import Example

from ..crf.arrays import UNKNOWN
from ..crf.compile import kernel
from ..data.brackets import unpaired
from ..model.base_link import BaseLink
from ..model.model import Model, Prediction
from ..model.words import Batch, Hosts
from ..tasks.entities import OUTSIDE, span_tags
from .component import Component
from .extensions import PROBABILITY
from .rules import in_matches, is_ruler

_ATTRIBUTES = [ENT_IOB, ENT_TYPE]
_GREW = 4  # the column that says whether an entity's pieces are only part of its host tokens
_LINKS = [ENT_ID, ENT_KB_ID]
_INSIDE, _OUT, _BEGIN = 1, 2, 3  # spaCy's ENT_IOB; 0 is unset, and B without a type is blocked
_IS_TAKEN = np.array([False, True, False, True])


@kernel
def _list_entities(path: ndarray, pieces: ndarray, taken: ndarray, table: ndarray) -> int:
    """A row for each: its bounds among the host tokens, those among the pieces, and _GREW.

    Entities grow to whole host tokens. One that then overlaps another is left out.
    """
    count = host = last_end = 0
    for first in range(len(path)):
        if path[first] % 2 == 1:
            end = first + 1
            while end < len(path) and path[end] > 0 and path[end] % 2 == 0:
                end += 1
            while pieces[host + 1] <= first:
                host += 1
            stop, is_free = host, host >= last_end
            while pieces[stop] < end:
                stop, is_free = stop + 1, is_free and not taken[stop]
            if is_free:
                table[count, 0], table[count, 1], table[count, 2] = host, stop, first
                table[count, 3] = end
                table[count, _GREW] = pieces[host] != first or pieces[stop] != end
                count += 1
            last_end = stop
    return count


@kernel
def _write_entities(
    table: ndarray, path: ndarray, types: ndarray, taken: ndarray, marks: ndarray
) -> None:
    for host in range(len(marks)):
        if not taken[host]:
            marks[host, 0], marks[host, 1] = _OUT, 0
    for n in range(len(table)):
        for host in range(table[n, 0], table[n, 1]):
            marks[host, 0] = _BEGIN if host == table[n, 0] else _INSIDE
            marks[host, 1] = types[path[table[n, 2]]]


class EntityRecognizer(Component):
    task = "ner"
    host: Language | None = None  # the pipeline, whose rulers are asked what they match

    def set_model(self, model: Model) -> None:
        super().set_model(model)
        self._numbers = {label: n for n, label in enumerate(model.labels)}
        self._types = np.array([self.vocab.strings[label[2:]] for label in model.labels], np.uint64)

    def _strings(self) -> Iterable[str]:
        return [*self.labels, *(self.crf.base.renamed.values() if self.crf.base else ())]

    def _annotate_own(self, docs: Sequence[Doc]) -> None:
        if self.crf.base is not None and self.crf.base.renamed:
            self._rename(docs, self.crf.base.renamed)
        super()._annotate_own(docs)

    def _rename(self, docs: Sequence[Doc], names: dict[str, str]) -> None:
        """The base's entities get the user's names, whichever domain the Doc is of."""
        self._share_labels(docs)
        for doc in docs:
            entities = doc.ents
            dropped = [entity for entity in entities if names.get(entity.label_) == "O"]
            for entity in entities:
                for token in entity if entity.label_ in names else ():
                    token.ent_type_ = names[entity.label_]
            if dropped:
                doc.set_ents([], outside=dropped, default="unmodified")
                for token in chain.from_iterable(dropped):
                    token.ent_id = token.ent_kb_id = 0

    def annotate(self, docs: Sequence[Doc]) -> None:
        marks: Any = np.concatenate([doc.to_array(_ATTRIBUTES) for doc in docs])
        taken = _IS_TAKEN[marks[:, 0]]
        earlier = marks.copy()
        if self.crf.base is not None:  # the base's entities are evidence, and may be overruled
            taken &= (marks[:, 1] == 0) | self._ruled(docs, self.crf.base)
        batch, prediction = self.predictor.label_tokens(
            docs,
            lambda batch: self._settled(batch, taken),
            self.probabilities or self.min_probability > 0,
        )
        self._share_labels(docs)
        firsts, pieces = self._mark_entities(batch, prediction, marks, taken)
        if self.crf.base is not None:
            self._keep_other_types(earlier, marks)
            _unlink_changed(batch, earlier, marks)
        edges = batch.doc_starts.tolist()
        for doc, first, end in zip(docs, edges, edges[1:], strict=False):
            doc.from_array(_ATTRIBUTES, marks[first:end])
        if self.crf.concepts is not None:
            self.crf.concepts.link(docs)
        if self.probabilities:
            shares = prediction.of_entities(*pieces)
            by_first_token = dict(zip(firsts.tolist(), shares.tolist(), strict=True))
            _set_probabilities(batch, batch.by_host(prediction.of_labels(), 1), by_first_token)

    def _ruled(self, docs: Sequence[Doc], base: BaseLink) -> ndarray:
        """(H,): whether each token is in an entity that one of the earlier rulers matches."""
        pipes = [pipe for _, pipe in self.host.pipeline] if self.host else []
        earlier = takewhile(lambda pipe: pipe is not self, [] if base.overwrites else pipes)
        rulers = list(filter(is_ruler, earlier))
        return np.concatenate([in_matches(doc, rulers, base.renamed) for doc in docs])

    def label_hosts(self, hosts: Hosts) -> ndarray:
        """(H, 2): the ENT_IOB and ENT_TYPE that `annotate` would give to Docs of these tokens."""
        labelled = self.predictor.label_tokens(hosts, probabilities=self.min_probability > 0)
        marks = np.zeros((len(hosts.orths), 2), np.uint64)
        self._mark_entities(*labelled, marks, np.zeros(len(marks), bool))
        return marks

    def _mark_entities(
        self, batch: Batch, prediction: Prediction, marks: ndarray, taken: ndarray
    ) -> tuple[ndarray, ndarray]:
        """Fill `marks` where they are not taken. Gives each entity's first token and pieces."""
        path, table = prediction.path, np.empty((len(marks), 5), np.int64)
        table = table[: _list_entities(path, batch.pieces, taken, table)]
        if self.crf.stages.paired and np.count_nonzero(table[:, _GREW]):
            is_whole = np.ones(len(table), bool)  # one may have grown over half of a bracket pair
            for n in np.flatnonzero(table[:, _GREW]).tolist():
                if path[table[n, 2]] in self.crf.stages.paired:
                    is_whole[n] = not unpaired(batch.tokens.text(*batch.pieces[table[n, :2]]))
            table = table[is_whole]
        if self.min_probability:
            table = table[prediction.of_entities(*table[:, 2:4].T) >= self.min_probability]
        _write_entities(table, path, self._types, taken, marks)
        return table[:, 0], table[:, 2:4].T

    def _keep_other_types(self, earlier: ndarray, marks: ndarray) -> None:
        """The base's entities of types that the model lacks stay, where none of ours overlaps."""
        numbers = np.cumsum(earlier[:, 0] != _INSIDE)
        foreign = (earlier[:, 1] != 0) & ~np.isin(earlier[:, 1], self._types)
        kept = foreign & ~np.isin(numbers, numbers[marks[:, 0] != _OUT])
        marks[kept] = earlier[kept]

    def _settled(self, batch: Batch, taken: ndarray) -> ndarray | None:
        """Entities that are already set keep their place, and their type if the model has it."""
        if not np.count_nonzero(taken):
            return None
        fixed = np.where(np.repeat(taken, np.diff(batch.pieces)), OUTSIDE, UNKNOWN)
        for doc, offset in zip(batch.docs, batch.doc_starts, strict=False):
            for entity in doc.ents:
                first, end = batch.pieces[[offset + entity.start, offset + entity.end]]
                if first < end and entity.label_ in self.labels and taken[offset + entity.start]:
                    fixed[first:end] = [
                        self._numbers[t] for t in span_tags(entity.label_, end - first)
                    ]
        return fixed

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        return get_ner_prf(examples)


def _unlink_changed(batch: Batch, earlier: ndarray, marks: ndarray) -> None:
    """The base's ids of an entity go when its bounds or its type change."""
    links: Any = np.concatenate([doc.to_array(_LINKS) for doc in batch.docs])
    if not links.any():
        return
    changed = (earlier != marks).any(axis=1)
    changed[:-1] |= changed[1:] & (marks[1:, 0] == _INSIDE)  # the entity has grown
    numbers = np.cumsum(earlier[:, 0] != _INSIDE)
    links[np.isin(numbers, numbers[changed])] = 0
    edges = batch.doc_starts.tolist()
    for doc, first, end in zip(batch.docs, edges, edges[1:], strict=False):
        doc.from_array(_LINKS, links[first:end])


def _set_probabilities(batch: Batch, of_tokens: ndarray, by_first_token: dict[int, float]) -> None:
    shares = iter(of_tokens.tolist())
    for doc, offset in zip(batch.docs, batch.doc_starts.tolist(), strict=False):
        for token in doc:
            token._.set(PROBABILITY, next(shares))
        for entity in doc.ents:
            if offset + entity.start in by_first_token:
                entity._.set(PROBABILITY, by_first_token[offset + entity.start])
