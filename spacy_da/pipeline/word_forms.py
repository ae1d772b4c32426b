"""The components da_morphologizer and da_lemmatizer."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy import ndarray
from spacy.attrs import LEMMA, MORPH
from spacy.scorer import Scorer
from spacy.tokens import Doc
from spacy.training import Example

from ..data.edits import edited
from ..model.base_link import labels_of
from ..model.model import Model
from ..model.words import Batch
from ..tasks.morphology import NO_FEATURES
from .tagger import WordLabeller


class Morphologizer(WordLabeller):
    task, _attributes = "morph", [MORPH]

    def set_model(self, model: Model) -> None:
        super().set_model(model)
        keys = map(self.vocab.morphology.add, self._strings())
        self._values = np.fromiter(keys, np.uint64)[:, None]

    def _strings(self) -> Iterable[str]:
        return (*self.labels, NO_FEATURES)

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        def key(token: Any, attribute: str) -> int:
            return token.morph.key

        whole = Scorer.score_token_attr(examples, "morph", getter=key)
        return whole | Scorer.score_token_attr_per_feat(examples, "morph", getter=key)


class Lemmatizer(WordLabeller):
    task, _attributes = "lemma", [LEMMA]

    def _strings(self) -> Iterable[str]:
        return ()

    def _values_of(self, batch: Batch, path: ndarray) -> ndarray:
        """A token that the model cuts gets its pieces' lemmas, joined. Whitespace is its own."""
        edits, words, docs = self.crf.labels, batch.tokens.words, batch.docs
        pairs, numbers = np.unique(batch.tokens.ids * np.int64(len(edits)) + path, False, True)
        found = (divmod(pair, len(edits)) for pair in pairs.tolist())
        lemmas = [edited(words[word], edits[edit]) or words[word] for word, edit in found]
        of_hosts, sizes = batch.by_host(numbers, -1), np.diff(batch.pieces)
        for host in np.flatnonzero(sizes > 1).tolist():
            of_hosts[host] = len(lemmas)
            lemmas.append("".join(lemmas[n] for n in numbers[slice(*batch.pieces[host:][:2])]))
        for vocab in {doc.vocab for doc in docs}:
            keys = np.array([*map(vocab.strings.add, lemmas), 0], np.uint64)
        values = keys[of_hosts]
        if not sizes.all():
            values[sizes == 0] = np.concatenate([doc.to_array("ORTH") for doc in docs])[sizes == 0]
        return self._with_rare_lemmas(docs, values)[:, None]

    def _with_rare_lemmas(self, docs: Sequence[Doc], values: ndarray) -> ndarray:
        """A base's lemma stays where it takes an edit that the model does not have."""
        if self.crf.base is None or self.crf.base.attribute is None:
            return values
        known = set(self.labels)
        stays = [edit not in known for doc in docs for edit in labels_of(doc, "LEMMA")]
        earlier = np.concatenate([doc.to_array("LEMMA") for doc in docs])
        return np.where(np.array(stays, bool) & (earlier != 0), earlier, values)

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        return Scorer.score_token_attr(examples, "lemma")
