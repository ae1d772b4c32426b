"""The ids of a term list's entries, for entities that spell one of them. It is no entity linker."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy import ndarray
from spacy.tokens import Doc, Span

from ..data.abbreviations import definitions
from ..data.spelling import wordings
from ..data.terms import Term
from ..features.attributes import hash_words
from ..features.index import KeyIndex
from ..features.lexicon import name_keys
from ..features.views import State

_AMBIGUOUS = 0  # the number of the empty id


def _keys(names: Sequence[str], labels: Sequence[str]) -> ndarray:
    """(3, names): as written, loosely in its own case, and loosely in any."""
    written = hash_words([" ".join(name.split()) for name in names], "text")
    return np.vstack([written, name_keys(names)]) + hash_words(labels, "text") * np.uint64(3)


@dataclass(frozen=True, eq=False)
class Concepts:
    spellings: KeyIndex
    numbers: ndarray  # each spelling's place in `ids`
    ids: list[str]

    @classmethod
    def of(cls, terms: Iterable[Term], types: Collection[str]) -> Self:
        """An entry of one of the model's `types` serves only that type, and others serve any.

        A name beats another entry's synonym. A spelling that still has two ids gets none.
        """
        ids = {"": _AMBIGUOUS}
        names, labels, numbers, ranks = [], [], [], []
        for name, label, key, is_synonym in terms:
            for wording in wordings(name) if key else ():
                names.append(wording)
                labels.append(label * (label in types))
                numbers.append(ids.setdefault(key, len(ids)))
                ranks.append(is_synonym)
        keys = _keys(names, labels).ravel()
        number, rank = np.tile(np.array(numbers, np.int32), 3), np.tile(ranks, 3)
        distinct, groups = np.unique(keys, return_inverse=True)
        best = ~rank | (np.bincount(groups, ~rank)[groups] == 0)
        chosen = np.zeros(len(distinct), np.int32)
        chosen[groups[best]] = number[best]
        chosen[groups[best & (chosen[groups] != number)]] = _AMBIGUOUS
        return cls(KeyIndex(distinct), chosen, list(ids))

    def find(self, names: Sequence[str], labels: Sequence[str]) -> list[str]:
        """Each name's id, or an empty string. The closest spelling decides."""
        keys = np.vstack([_keys(names, labels), _keys(names, [""] * len(names))])
        found = self.spellings.find(keys)
        first = found[(found >= 0).argmax(axis=0), np.arange(len(names))]
        return [self.ids[n] for n in np.where(first >= 0, self.numbers[first], 0).tolist()]

    def of_spans(self, spans: Sequence[Span]) -> list[str]:
        """A short form stands for its long form."""
        long_forms = {doc: _long_forms(doc) for doc in {span.doc for span in spans}}
        names = [long_forms[span.doc].get(text := span.text, text) for span in spans]
        return self.find(names, [span.label_ for span in spans]) if spans else []

    def link(self, docs: Sequence[Doc]) -> None:
        """Set `kb_id_` where an entity has none."""
        entities = [entity for doc in docs for entity in doc.ents if not entity.kb_id]
        for entity, key in zip(entities, self.of_spans(entities), strict=True):
            for token in entity if key else ():
                token.ent_kb_id_ = key

    def state(self) -> State:
        return {"ids": self.ids}, {"keys": self.spellings.keys, "numbers": self.numbers}

    @classmethod
    def from_state(cls, settings: dict[str, Any], arrays: dict[str, ndarray]) -> Self:
        spellings, numbers = KeyIndex(arrays["keys"]), arrays["numbers"].astype(np.int32)
        ids = list(map(str, settings["ids"]))
        if numbers.shape != (len(spellings),) or not 0 <= numbers.min() <= numbers.max() < len(ids):
            raise ValueError("the ids do not fit their names")
        return cls(spellings, numbers, ids)


def _long_forms(doc: Doc) -> dict[str, str]:
    """By their short forms."""
    places = np.flatnonzero(doc.to_array("IS_SPACE") == 0).tolist()
    strings = doc.vocab.strings
    words = [strings[int(key)] for key in doc.to_array("ORTH")[places].tolist()]

    def text(first: int, end: int) -> str:
        return doc[places[first] : places[end - 1] + 1].text

    return {text(at + 1, end): text(first, at) for first, at, end in definitions(words)}
