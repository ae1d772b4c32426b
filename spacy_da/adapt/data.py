"""Records of all domains as one set of arrays."""

import random
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, compress, islice
from typing import Any

import numpy as np
from numpy import ndarray

from ..crf.arrays import ranges
from ..data.records import Record
from ..features.neighbours import Neighbours
from ..features.tokens import Tokens
from ..tasks import Task
from .labellers import Labeller
from .likeness import likest

RUN = 20  # texts are sampled in runs of so many, which keeps a document's sentences together
_MAX_LIKE = 2000  # labelled texts are enough to tell what their words are

_Run = tuple[int, list[Record]]  # with its place in the stream


@dataclass(frozen=True, eq=False)
class Corpora:
    """Tokenised records."""

    sources: dict[str, list[Record]]
    target: list[Record] = field(default_factory=list)
    unlabeled: list[Record] = field(default_factory=list)
    overflow: Neighbours = field(default_factory=Neighbours)  # of unlabelled text past the sample
    guessed_sources: frozenset[str] = frozenset()  # a pipeline's labels for the target's text
    labellers: Mapping[str, Labeller] = field(default_factory=dict)  # of sources, where known
    given: list[Record] = field(default_factory=list)  # what each of `target` was cut from
    further_labels: frozenset[str] = frozenset()  # which the model gets though no record has them

    @property
    def records(self) -> list[Record]:
        return [*self.labelled, *self.unlabeled]

    @property
    def labelled(self) -> list[Record]:
        return [*chain.from_iterable(self.sources.values()), *self.target]


@dataclass(frozen=True, eq=False)
class Marking:
    """Where inputs mark only some entity types. See adapt.partial."""

    scored: ndarray  # (S, classes): whether a sequence's input marks the class
    filled_in: ndarray  # (N,): whether a model's guess has replaced the label O


@dataclass(frozen=True, eq=False)
class Data:
    """What no step changes. It holds no gold labels, so a step cannot see those that are hidden."""

    task: Task
    labels: list[str]
    tokens: Tokens
    source_names: list[str]
    records: ndarray  # (S,): the text that each sequence is, or is in
    overflow: Neighbours
    guessed_sources: tuple[int, ...] = ()  # the numbers of Corpora.guessed_sources
    labellers: Mapping[int, Labeller] = field(default_factory=dict)  # see adapt.corrections
    given: Mapping[int, Record] = field(
        default_factory=dict
    )  # by the target's texts: as it was read
    near_copies: Mapping[int, Sequence[int]] = field(default_factory=dict)  # see adapt.corrections
    marking: Marking | None = None
    lang: str = "xx"
    backwards: bool = False  # whether a fit puts B on each span's last token
    annotate: Callable[[Tokens], Tokens] = replace  # renews `given` for a text that has changed

    def documents_of(self, sequences: ndarray) -> ndarray:
        """From 0. A text whose document is not known is one of its own."""
        assert self.tokens.documents is not None
        return np.unique(self.tokens.documents[self.records[sequences]], return_inverse=True)[1]

    def text(self, sequences: ndarray) -> Tokens:
        """The texts that the sequences are, or else those that hold them, with their spans."""
        if self.tokens.spans is None:
            return self.tokens.of_texts(sequences)
        texts, numbers = np.unique(self.records[sequences], return_inverse=True)
        picked = self.tokens.of_texts(texts)
        moved = (picked.starts[:-1] - self.tokens.starts[texts])[numbers, None]
        return replace(picked, spans=self.tokens.spans[sequences] + moved)

    def word_counts(self, sequences: ndarray) -> ndarray:
        """How often each of `tokens.words` occurs in the sequences' texts."""
        tokens, texts = self.tokens, np.unique(self.records[sequences])
        positions = ranges(tokens.starts[texts], np.diff(tokens.starts)[texts])
        return np.bincount(tokens.ids[positions], minlength=len(tokens.words))

    @cached_property
    def allowed(self) -> ndarray:
        allowed = self.task.allowed(self.labels)
        return allowed.T.copy() if self.backwards else allowed

    @cached_property
    def neighbours(self) -> Neighbours:
        """Over all the text, sampled or not."""
        counts = Neighbours()
        counts.add(self.tokens)
        counts.update(self.overflow)
        return counts


def document_numbers(records: Sequence[Record]) -> ndarray:
    """From 0, in order of appearance. A record that names no document is one of its own."""
    numbers: dict[Hashable, int] = {}
    names = (record.document or n for n, record in enumerate(records))
    return np.array([numbers.setdefault(name, len(numbers)) for name in names], np.int64)


def sample_text(
    records: Iterable[Record], max_tokens: int, seed: int, like: Sequence[Record] = ()
) -> tuple[list[Record], Neighbours]:
    """An even sample in the original order, and the neighbour counts of all the rest.

    A fifth of the sample gives way to the text that is likest to the records in `like`.
    """
    stream, chance, overflow = iter(records), random.Random(seed), Neighbours()
    kept: list[_Run] = []
    left_out: list[_Run] = []
    alike: list[_Run] = []
    size = 0

    def count(runs: list[_Run]) -> None:
        overflow.add(_words_of([record for _, run in runs for record in run])[0])

    def sift_left_out() -> None:
        runs = [*alike, *left_out]
        chosen = _likest_runs(runs, like, max_tokens // 5)
        alike[:], left_out[:] = compress(runs, chosen), []
        count(list(compress(runs, ~chosen)))

    for n, run in enumerate(iter(lambda: list(islice(stream, RUN)), [])):
        if size < max_tokens:
            kept.append((n, run))
            size += sum(len(record.words or ()) for record in run)
            continue
        left_out.append((n, run))
        if (slot := chance.randrange(n + 1)) < len(kept):
            left_out[-1], kept[slot] = kept[slot], left_out[-1]
        if 4 * len(left_out) >= len(kept):
            sift_left_out()
    sift_left_out()
    chance.shuffle(kept)
    count(kept[: len(alike)])
    kept[: len(alike)] = alike
    return [record for _, run in sorted(kept, key=lambda k: k[0]) for record in run], overflow


def _likest_runs(runs: list[_Run], like: Sequence[Record], size: int) -> ndarray:
    if not (runs and like):
        return np.zeros(len(runs), bool)
    like = like[:: 1 + len(like) // _MAX_LIKE]
    groups = [like, *(run for _, run in runs)]
    tokens = Tokens.of(
        [word for record in group for word in record.words or ()] for group in groups
    )
    own = tokens.starts[1]
    wanted = np.bincount(tokens.ids[:own], minlength=len(tokens.words))
    return likest(tokens.ids[own:], np.diff(tokens.starts[1:]), wanted, size)


def _words_of(records: Sequence[Record], spans: ndarray | None = None) -> tuple[Tokens, ndarray]:
    """The tokens less whitespace, and a mask of those kept. A span is (record, first, end)."""
    tokens = Tokens.of(record.words or () for record in records)
    if spans is not None:
        tokens = replace(tokens, spans=spans[:, 1:] + tokens.starts[spans[:, :1]])
    kept = ~np.array([word.isspace() for word in tokens.words])[tokens.ids]
    if not kept.all():  # a line goes on through the sentences that its text was cut into
        tokens = replace(tokens, documents=document_numbers(records)).without(~kept)
    return tokens, kept


def to_tokens(task: Task, records: Sequence[Record]) -> tuple[Tokens, ndarray, ndarray]:
    """The tokens, a mask of the instances that they keep, and each sequence's record."""
    if not task.classifies_spans:
        return *_words_of(records), np.arange(len(records))
    found = [(n, *span) for n, record in enumerate(records) for span in task.spans(record)]
    spans = np.array(found, np.int64).reshape(-1, 3)
    return _words_of(records, spans)[0], np.ones(len(spans), bool), spans[:, 0]


def tags_of(task: Task, records: Iterable[Record]) -> list[Any]:
    return list(chain.from_iterable(map(task.tags, records)))
