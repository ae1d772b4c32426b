"""The components da_entity_typer, da_textcat and da_textcat_multilabel."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from spacy.scorer import Scorer
from spacy.tokens import Doc, Span, SpanGroup
from spacy.training import Example

from .component import Component
from .extensions import PROBABILITY


class EntityTyper(Component):
    task = "entity-type"

    def mentions(self, doc: Doc) -> list[Span]:
        return list(doc.spans.get(self.spans_key, doc.ents))

    def annotate(self, docs: Sequence[Doc]) -> None:
        mentions = [self.mentions(doc) for doc in docs]
        ranges = [[(span.start, span.end) for span in some] for some in mentions]
        shares, labels = self.predictor.label_spans(docs, ranges), self.labels
        best = zip(shares.argmax(axis=1).tolist(), shares.max(axis=1).tolist(), strict=True)
        for doc, some in zip(docs, mentions, strict=True):
            typed = []
            for old, (label, share) in zip(some, islice(best, len(some)), strict=True):
                if share < self.min_probability:
                    typed.append(old)
                    continue
                span = Span(doc, old.start, old.end, labels[label], kb_id=old.kb_id, span_id=old.id)
                if self.probabilities:
                    span._.set(PROBABILITY, min(share, 1.0))
                typed.append(span)
            if self.spans_key in doc.spans:
                old_group = doc.spans[self.spans_key]
                group = SpanGroup(doc, name=old_group.name, attrs=old_group.attrs, spans=typed)
                doc.spans[self.spans_key] = group
            elif typed:
                doc.set_ents(typed, default="unmodified")

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        """Accuracy on the gold mentions: `spacy evaluate` passes Docs that have none."""
        gold, bare = [], []
        for example in examples:
            gold += [span.label_ for span in self.mentions(example.reference)]
            bare.append(example.reference.copy())
        typed = [span.label_ for doc in self.pipe(bare) for span in self.mentions(doc)]
        hits = [ours == theirs for ours, theirs in zip(typed, gold, strict=True) if theirs]
        return {"entity_type_acc": sum(hits) / len(hits) if hits else None}


class TextCategorizer(Component):
    task = "textcat"

    def annotate(self, docs: Sequence[Doc]) -> None:
        shares = self.predictor.label_spans(docs, [[(0, len(doc))] for doc in docs])
        labels = self.labels
        for doc, row in zip(docs, shares.tolist(), strict=True):
            if self.crf.base is not None:
                doc.cats.clear()
            if max(row) >= self.min_probability:
                doc.cats.update(zip(labels, row, strict=True))

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        return Scorer.score_cats(examples, "cats", labels=self.labels, multi_label=False)


class MultiLabelCategorizer(Component):
    task = "textcat-multilabel"

    def annotate(self, docs: Sequence[Doc]) -> None:
        shares = self.predictor.label_spans(docs, [[(0, len(doc))] for doc in docs])
        labels = self.labels
        for doc, row in zip(docs, shares.tolist(), strict=True):
            for name in self.crf.base.renamed if self.crf.base else ():
                doc.cats.pop(name, None)
            pairs = zip(labels, row, strict=True)
            doc.cats.update(pair for pair in pairs if not 0.5 <= pair[1] < self.min_probability)

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        return Scorer.score_cats(examples, "cats", labels=self.labels, multi_label=True)
