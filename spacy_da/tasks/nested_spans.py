"""Spans that may nest, overlap or have several labels, as several chains of BIO labels.

The first chain has the outermost spans, and every method adapts it as it would for entities. The
second has the innermost. Each further one has the longest of those that are left.
"""

from collections.abc import Sequence
from dataclasses import replace

from ..data.bio import longest
from ..data.records import Record
from ..data.spacy_docs import token_spans
from .entities import Entities, TokenSpan

MAX_CHAINS = 6


def in_chains(spans: Sequence[TokenSpan]) -> list[list[TokenSpan]]:
    """Of two labels on one span, the outermost chain gets the first in the alphabet."""
    spans = sorted(spans, key=lambda span: span[2] or "")
    chains = [longest(spans)]
    if len(chains[0]) < len(spans):
        chains.append(longest(spans[::-1], reverse=True))
    held = set[TokenSpan]().union(*chains)
    while len(chains) < MAX_CHAINS and (left := [span for span in spans if span not in held]):
        chains.append(longest(left))
        held.update(chains[-1])
    return chains


class NestedSpans(Entities):
    component, assigns = "da_spancat", ("doc.spans", "doc.ents")
    layer = replace(
        Entities.layer,
        name="spancat",
        needs='spans: `spans` with labels ("spans": [] where there are none), or B-/I-/O tags',
        nouns=("span", "label"),
        several=True,
    )

    def _chains(self, record: Record) -> list[list[TokenSpan]]:
        return in_chains(token_spans(record, record.mentions)) if record.mentions else [[]]

    def tags(self, record: Record) -> Sequence[str | None]:
        return self._chain(record, self._chains(record)[0])

    def further_tags(self, record: Record) -> list[Sequence[str | None]]:
        return [self._chain(record, spans) for spans in self._chains(record)[1:]]
