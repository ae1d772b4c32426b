"""The component da_tagger, and what it shares with the others that label each word."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy import ndarray
from spacy.attrs import POS, TAG
from spacy.scorer import Scorer
from spacy.tokens import Doc
from spacy.training import Example

from ..data.spacy_docs import UPOS
from ..model.model import Model
from ..model.words import Batch, Hosts
from .component import Component
from .extensions import PROBABILITY


class WordLabeller(Component):
    _attributes: list[Any]  # those that it sets
    _values: ndarray  # theirs for each label, and last for whitespace

    def annotate(self, docs: Sequence[Doc]) -> None:
        batch, values, shares = self._label(docs, self.probabilities)
        self._share_labels(docs)
        edges = batch.doc_starts.tolist()
        for doc, first, end in zip(docs, edges, edges[1:], strict=False):
            doc.from_array(self._attributes, values[first:end])
            if self.probabilities:
                for token, share in zip(doc, shares[first:end].tolist(), strict=True):
                    token._.set(PROBABILITY, share)

    def _label(
        self, texts: Sequence[Doc] | Hosts, probabilities: bool = False
    ) -> tuple[Batch, Any, Any]:
        """Each token's values of the attributes, and its probability if that is needed."""
        probabilities = probabilities or self.min_probability > 0
        batch, prediction = self.predictor.label_tokens(texts, probabilities=probabilities)
        values, shares = self._values_of(batch, prediction.path), None
        if probabilities:
            shares = batch.by_host(prediction.of_labels(), 1)
            values[shares < self.min_probability] = 0
        return batch, values, shares

    def _values_of(self, batch: Batch, path: ndarray) -> ndarray:
        return self._values[batch.by_host(path, -1)]


class Tagger(WordLabeller):
    task = "pos"

    def set_model(self, model: Model) -> None:
        super().set_model(model)
        # Whitespace takes the last row, with the tags that spaCy's own pipelines give it.
        add = self.vocab.strings.add
        coarse = model.base.coarse_tags if model.base else {}
        table = [[add(label), add(coarse.get(label, label))] for label in model.labels]
        table.append([add("_SP"), add("SPACE")])
        columns = [0, 1] if coarse or UPOS.issuperset(model.labels) else [0]
        if model.base and model.base.attribute == "POS" and not model.base.overwrites:
            columns = [1]  # TAG keeps the base's own tag set
        self._attributes = [(TAG, POS)[column] for column in columns]
        self._keeps_pos = bool(coarse)
        self._values = np.array(table, np.uint64).take(columns, axis=1)

    def _strings(self) -> Iterable[str]:
        return (*self.labels, "_SP")

    def _values_of(self, batch: Batch, path: ndarray) -> ndarray:
        values = super()._values_of(batch, path)
        if self._keeps_pos:  # where the tag stays, the base's own POS is the better one
            old = np.concatenate([doc.to_array(self._attributes) for doc in batch.docs])
            stays = (old[:, 0] == values[:, 0]) & (old[:, 1] != 0)
            values[stays] = old[stays]
        return values

    def label_hosts(self, hosts: Hosts) -> ndarray:
        """(H,): the TAG that `annotate` would give to Docs of these tokens."""
        return self._label(hosts)[1][:, 0]

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        return Scorer.score_token_attr(examples, "tag")
