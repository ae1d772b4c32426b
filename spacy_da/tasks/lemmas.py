"""A lemma for each word. The labels are edits, which also fit words that training never saw."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..data.edits import KEEP, LOWER, edit_of, edited
from ..data.layers import Layer
from ..data.records import MAX_LABELS, Record
from .parts_of_speech import PartsOfSpeech

_MIN_USES = 2  # an edit may spell out much of a word, and one use of it teaches little


class Lemmas(PartsOfSpeech):
    component, assigns, has_edits = "da_lemmatizer", ("token.lemma",), True
    layer = Layer(
        name="lemma",
        kind="words",
        field="lemmas",
        names=("lemmas", "lemma", "label"),
        needs="a lemma for each word: CoNLL-U's LEMMA, or `tokens` and `lemmas` lists",
        nouns=("word", "lemma"),
        token_attributes=("LEMMA",),
        conllu_columns=("LEMMA",),
        is_text=True,
    )

    def tags(self, record: Record) -> Sequence[str | None]:
        pairs = zip(record.words or (), super().tags(record), strict=True)
        return [edit_of(word, lemma) if lemma else None for word, lemma in pairs]

    def decoded(self, record: Record, tags: Sequence[str | None]) -> Record:
        pairs = zip(record.words or (), tags, strict=True)
        lemmas = [edit and (edited(word, edit) or word) for word, edit in pairs]
        return record.with_layer(self.layer, lemmas)

    def learnt(self, counts: Mapping[Any, int]) -> set[str]:
        used = Counter({edit: n for edit, n in counts.items() if edit and n >= _MIN_USES})
        return {KEEP, LOWER, *(edit for edit, _ in used.most_common(MAX_LABELS - 2))}

    def labels_in(self, records: Iterable[Record]) -> set[str]:
        counts = Counter(edit for record in records for edit in self.tags(record) if edit)
        return self.learnt(counts) if counts else set()

    def is_same_label_set(self, ours: set[str], theirs: set[str]) -> bool:
        return True
