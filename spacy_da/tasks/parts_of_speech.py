"""A tag for each word."""

from collections.abc import Iterable, Sequence
from itertools import chain

from ..data.layers import Layer
from ..data.records import Mention, Record
from ..data.spacy_docs import covering_labels
from .task import Task


class PartsOfSpeech(Task):
    component = "da_tagger"
    assigns: tuple[str, ...] = "token.tag", "token.pos"
    layer = Layer(
        name="pos",
        kind="words",
        field="tags",
        names=("pos_tags", "pos_tag", "pos", "upos", "xpos", "tags", "tag", "labels", "label"),
        needs="a tag for each word: a column of tags, or `tokens` and `tags` lists",
        nouns=("tagged word", "kind"),
        attribute="tags",
        token_attributes=("TAG", "POS"),
        conllu_columns=("UPOS", "XPOS"),
    )

    def tags(self, record: Record) -> Sequence[str | None]:
        return record.get(self.layer) or [None] * len(record.words or ())

    def items(self, record: Record) -> list[Mention]:
        marks = record.marks(self.layer)
        return [m for m in marks if m.label and not record.text[m.start : m.end].isspace()]

    def decoded(self, record: Record, tags: Sequence[str | None]) -> Record:
        return record.with_layer(self.layer, list(tags))

    def with_items(self, record: Record, items: Iterable[Mention]) -> Record:
        """Each of the record's words takes the label of the first item that touches it."""
        return record.with_layer(self.layer, covering_labels(record, reversed(list(items))))

    def unknown(self, record: Record) -> list[Mention]:
        if all(tags := record.get(self.layer) or [None] * len(record.words or ())):
            return []
        words = zip(record.word_starts(), record.words or (), tags, strict=True)
        return [Mention(at, at + len(word)) for at, word, tag in words if not tag]

    def labels_in(self, records: Iterable[Record]) -> set[str]:
        return set(filter(None, set(chain.from_iterable(map(self.tags, records)))))

    def is_same_label_set(self, ours: set[str], theirs: set[str]) -> bool:
        return 2 * len(ours & theirs) >= len(ours)  # any two tag sets share a few tags
