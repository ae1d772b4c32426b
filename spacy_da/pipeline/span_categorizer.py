"""The component da_spancat."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from spacy.pipeline.spancat import spancat_score
from spacy.tokens import Doc, Span, SpanGroup
from spacy.training import Example

from ..crf.spans import Spans
from ..data.bio import longest
from ..model.base_link import spans_of
from ..model.words import Batch
from .component import Component
from .extensions import PROBABILITY

Found = dict[tuple[int, int, str], float | None]  # each span's probability, if that is known


class SpanCategorizer(Component):
    task = "spancat"

    def annotate(self, docs: Sequence[Doc]) -> None:
        batch, prediction = self.predictor.label_tokens(docs)
        assert prediction.spans is not None
        self._share_labels(docs)
        for doc, found in zip(docs, self._spans(batch, prediction.spans), strict=True):
            found = self._kept_of_base(doc, found) | found
            places = sorted(found, key=lambda span: (span[0], -span[1], span[2]))
            spans = [Span(doc, *place) for place in places]
            if (concepts := self.crf.concepts) is not None:
                for span, key in zip(spans, concepts.of_spans(spans), strict=True):
                    span.kb_id = doc.vocab.strings.add(key)
            doc.spans[self.spans_key] = group = SpanGroup(doc, name=self.spans_key, spans=spans)
            if self.probabilities:
                group.attrs["scores"] = np.array([found[place] for place in places], np.float32)
                for span, place in zip(spans, places, strict=True):
                    span._.set(PROBABILITY, found[place])

    def _spans(self, batch: Batch, spans: Spans) -> list[Found]:
        """Each Doc's spans, which grow to whole tokens of the host."""
        spans = spans.taking(spans.chances >= self.min_probability)
        firsts, ends = batch.hosts(spans.firsts), batch.hosts(spans.ends - 1) + 1
        numbers = np.searchsorted(batch.doc_starts, firsts, side="right") - 1
        offsets, names = batch.doc_starts[numbers], [label[2:] for label in self.crf.labels]
        columns = numbers, firsts - offsets, ends - offsets, spans.labels, spans.chances
        found = [Found() for _ in batch.docs]
        for n, first, end, label, chance in zip(*(c.tolist() for c in columns), strict=True):
            found[n][first, end, names[label]] = min(chance, 1.0)
        return found

    def _kept_of_base(self, doc: Doc, found: Found) -> Found:
        """Its spans of types that the model lacks, and those inside a span that the model kept."""
        if self.crf.base is None or self.crf.base.attribute is None:
            return {}
        names, theirs = self.crf.base.renamed, spans_of(doc, self.crf.base.attribute)
        theirs = [(a, b, new) for a, b, old in theirs if (new := names.get(old, old)) != "O"]
        agreed = {n for span in longest(theirs) if span in found for n in range(*span[:2])}
        own = set(self.labels)
        return dict.fromkeys(s for s in theirs if s[2] not in own or agreed >= set(range(*s[:2])))

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        return spancat_score(examples, spans_key=self.spans_key)
