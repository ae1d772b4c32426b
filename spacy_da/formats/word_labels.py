"""One label per word, to a record's tags or mentions and back."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate, groupby, zip_longest

from ..data.bio import is_tag, longest, spans_from_tags, tags_from_spans
from ..data.records import Mention, Record
from ..data.spacy_docs import token_spans
from .options import UNKNOWN
from .reading import BadRecord, Reading, quote

LAYER = "|"  # between the tags of nested mentions, outermost first

_BARE_TYPE = re.compile(r"[^\W\d]\w+")


def is_entity_tag(label: str) -> bool:
    return all(map(is_tag, label.split(LAYER)))


def are_entity_tags(labels: Iterable[str]) -> bool:
    """Whether a column holds B-/I-/O tags, a few typing errors aside."""
    counts = Counter(labels)
    tags = sum(number for label, number in counts.items() if is_entity_tag(label))
    return tags > 0.7 * counts.total()


class WordLabels:
    """Annotates the records of one file. `sample` shows its tagging scheme in advance."""

    def __init__(self, reading: Reading, sample: Iterable[str] = ()) -> None:
        self.reading = reading
        self._tags: dict[str | None, str | None] = {None: None, reading.marker: None}
        self._prefixed = self._outside = self._bare = self._layered = False
        self._observe(sample)

    def annotate(
        self, record: Record, labels: Sequence[str | None], rows: Sequence[int] | None = None
    ) -> Record:
        """`rows` holds each word's line within the record, for messages."""
        if self.reading.task == "pos":
            record.tags = list(labels)
            return record
        try:
            tags = list(map(self._tags.__getitem__, labels))
        except KeyError:
            self._observe(filter(None, labels))
            for index, label in enumerate(labels):
                if label is not None and label not in self._tags:
                    self._tags[label] = self._as_tag(label, rows[index] if rows else 0)
            tags = list(map(self._tags.__getitem__, labels))
        if tags.count("O") == len(tags):
            record.mentions = []
            return record
        if self._layered:
            layers = zip_longest(*((tag or "O").split(LAYER) for tag in tags))
            spans = [span for layer in layers for span in spans_from_tags(layer)]
            spans.sort(key=lambda span: (span[0], -span[1]))
        else:
            spans = spans_from_tags(tags)
        record.mentions = _mentions(record, spans)
        if not all(tags) and self.reading.task == "ner":
            record.unknown = _mentions(record, _unknown_runs(record, tags))
        return record

    def _observe(self, labels: Iterable[str]) -> None:
        for label in set(labels):
            self._outside |= label == "O"
            self._prefixed |= len(label) > 2 and is_entity_tag(label)

    def _as_tag(self, label: str, row: int) -> str | None:
        label = label.strip()
        mapped = self.reading.options.label_map.get(label, label)
        if mapped == self.reading.marker:
            return None
        for tag in (mapped, label):
            if is_tag(tag) and not (self._bare and len(tag) > 2):
                self._layered |= LAYER in tag
                if is_entity_tag(tag):
                    return tag
        if LAYER in label and is_entity_tag(label):
            self._layered = True
            return label
        if self._outside and not self._prefixed and _BARE_TYPE.fullmatch(label):
            self._bare = True  # IO as Stanford's tagger writes it: PERSON, PERSON, O
            return f"I-{label}"
        raise BadRecord(
            f"{quote(label)} is not an entity tag of this file's scheme. Write O, B-TYPE or "
            f"I-TYPE, or {self.reading.marker} if it is unknown. To read it as it stands, use "
            "--column, --map or --unknown.",
            row,
        )


def _unknown_runs(record: Record, tags: list[str | None]) -> list[tuple[int, int, None]]:
    words = record.words or []
    runs = []
    for unknown, run in groupby(range(len(tags)), key=lambda index: tags[index] is None):
        indices = [index for index in run if not words[index].isspace()]
        if unknown and indices:
            runs.append((indices[0], indices[-1] + 1, None))
    return runs


def _mentions(record: Record, spans: Sequence[tuple[int, int, str | None]]) -> list[Mention]:
    if not spans:
        return []
    words = record.words or []
    if record.spaces is None:
        letters = [0, *accumulate(map(len, words))]  # before each word, spaces aside
        return [Mention(letters[a] + a, letters[b] + b - 1, label) for a, b, label in spans]
    starts = record.word_starts()
    return [Mention(starts[a], starts[b - 1] + len(words[b - 1]), label) for a, b, label in spans]


def word_labels(
    record: Record, task: str, counts: Counter[str]
) -> tuple[list[str] | None, list[float | None] | None]:
    """Each word's label and probability, for a format with a row per word. None if absent."""
    probabilities = record.fields.get("probabilities")
    if task == "pos" and record.tags is not None:
        return [tag or UNKNOWN for tag in record.tags], probabilities
    if task in ("pos", "textcat") or record.mentions is None:
        return None, None
    size = len(record.words or ())
    spans = [
        (start, end, label or UNKNOWN, index)
        for index, (start, end, label) in enumerate(token_spans(record, record.mentions))
    ]
    outer = longest(spans)
    tags = tags_from_spans(size, [span[:3] for span in outer])
    for start, end, _ in token_spans(record, record.unknown):
        tags[start:end] = [UNKNOWN if tag == "O" else tag for tag in tags[start:end]]
    inner = sorted(set(spans) - set(outer))
    if task == "ner":
        counts["overlapping entities left out (.spacy and .jsonl keep them)"] += len(inner)
    while inner and task == "entity-type":
        layer = longest(inner)
        inner = sorted(set(inner) - set(layer))
        nested = tags_from_spans(size, [span[:3] for span in layer])
        tags = [above + LAYER + tag for above, tag in zip(tags, nested, strict=True)]
    tags = [re.sub(r"(\|O)+$", "", tag) if LAYER in tag else tag for tag in tags]
    if probabilities is None:
        return tags, None
    by_word: list[float | None] = [None] * size
    for start, end, _, index in outer:
        by_word[start:end] = [probabilities[index]] * (end - start)
    return tags, by_word
