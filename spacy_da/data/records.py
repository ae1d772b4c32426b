"""One example as plain strings: what readers yield, and what training and writers take."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Any, NamedTuple
from unicodedata import combining

from .layers import Layer

# The most labels that an input or a model may have. Transitions take time and memory by its square.
MAX_LABELS = 1_000
NAMELESS = "#list"  # and a number: the label of a word list that was given none


class Mention(NamedTuple):
    """Characters `start:end` of a record's text. The label is None when it is not given."""

    start: int
    end: int
    label: str | None = None

    def cuts_word(self, text: str) -> bool:
        """Judged only in scripts with letter case, since the others may not space their words."""
        pairs = (text[edge - 1 : edge + 1] for edge in self[:2] if 0 < edge < len(text))
        return any(
            pair[0].lower() != pair[0].upper() and (pair[1].islower() or combining(pair[1]))
            for pair in pairs
        )


class Multiword(NamedTuple):
    """Characters `start:end` that CoNLL-U gives as several words, each with a form and a tag."""

    start: int
    end: int
    parts: tuple[tuple[str, str | None], ...]


class Syntax(NamedTuple):
    """What a full pipeline says of a word. Each string is empty if it is not set."""

    lemma: str = ""
    upos: str = ""
    xpos: str = ""
    features: str = ""
    head: int = 0  # the index of the word that it depends on; its own for a root
    relation: str = ""


@dataclass(slots=True)
class Record:
    """A sentence or a document, with layers of labels. A layer that the input lacks is None.

    The usual layer of each kind has an attribute: `tags`, `mentions` or `label`. Any other is in
    `layers`, as are those of a pipeline's further components. `get` and `set` reach them all.

    Where there are `words`, `text` is each word followed by a space if `spaces` says so, as in
    a Doc. `spaces` is None when the input holds tokens only; single spaces then join them.
    """

    text: str
    words: list[str] | None = None
    spaces: list[bool] | None = None
    tags: list[str | None] | None = None  # one per word; None is an unknown label
    mentions: list[Mention] | None = None  # may overlap; [] says that there are none
    unknown: list[Mention] = field(default_factory=list)  # where entities were not labelled
    label: str | None = None  # the document's class
    weight: float = 1.0
    fields: dict[str, Any] = field(default_factory=dict)  # the input's other fields, passed on
    origin: str = ""  # "FILE:LINE", for messages
    only_types: frozenset[str] | None = None  # the types or classes that were marked; None is all
    document: str | None = None  # shared by one document's sentences; None if no bounds are given
    multiwords: tuple[Multiword, ...] = ()  # for writing CoNLL-U
    syntax: list[Syntax] | None = None  # one per word, for writing CoNLL-U
    layers: dict[Layer, Any] = field(default_factory=dict)
    # A model's: one for each word or span of the layer, or a dict with one for each class
    probabilities: dict[Layer, Any] = field(default_factory=dict)
    # The concepts that mentions stand for. A key without a label serves any label there.
    kb_ids: dict[Mention, str] = field(default_factory=dict)

    @classmethod
    def from_words(
        cls, words: list[str], spaces: list[bool] | None = None, **annotation: Any
    ) -> "Record":
        if spaces is None:
            return cls(" ".join(words), words, **annotation)
        text = "".join(
            word + " " if space else word for word, space in zip(words, spaces, strict=True)
        )
        return cls(text, words, spaces, **annotation)

    def get(self, layer: Layer) -> Any:
        if self.layers and layer in self.layers:
            return self.layers[layer]
        return getattr(self, layer.attribute, None)

    def set(self, layer: Layer, labels: Any) -> None:
        if layer.attribute and not (self.layers and layer in self.layers):
            setattr(self, layer.attribute, labels)
        else:  # copies of a record share the dict
            self.layers = self.layers | {layer: labels}

    def with_layer(self, layer: Layer, labels: Any) -> "Record":
        (copy := replace(self)).set(layer, labels)
        return copy

    def kb_id(self, mention: Mention) -> str:
        """The mention's id in a knowledge base or a vocabulary. It is empty if there is none."""
        ids = self.kb_ids
        return (ids.get(mention) or ids.get(Mention(*mention[:2]), "")) if ids else ""

    def classes(self, layer: Layer) -> list[str]:
        labels = self.get(layer)
        return [labels] if isinstance(labels, str) else labels or []

    def marks(self, layer: Layer) -> list[Mention]:
        """The layer as stretches of text: one for each word, span or class."""
        if layer.kind == "classes":
            return [Mention(0, len(self.text), name) for name in self.classes(layer)]
        if not (labels := self.get(layer)) or layer.kind == "spans":
            return labels or []
        words = zip(self.word_starts(), self.words or (), labels, strict=True)
        return [Mention(start, start + len(word), label) for start, word, label in words]

    def by_words(self, indices: Sequence[int]) -> dict[str, Any]:
        """The attributes that go word by word, for a record that is made of these words."""

        def pick(values: Any) -> Any:
            return values and [values[index] for index in indices]

        def pick_each(layers: dict[Layer, Any]) -> dict[Layer, Any]:
            return {key: pick(v) if key.kind == "words" else v for key, v in layers.items()}

        layers, probabilities = pick_each(self.layers), pick_each(self.probabilities)
        return {"tags": pick(self.tags), "layers": layers, "probabilities": probabilities}

    def cut_at_spaces(self) -> None:
        """Give it words. As in a Doc, whitespace beyond one space is a word of its own."""
        pieces = re.findall(r"(\S+)( ?)|(\s+)", self.text)
        self.words = [word or gap for word, _, gap in pieces]
        self.spaces = [bool(space) for _, space, _ in pieces]

    def outside(self, mentions: list[Mention]) -> list[Mention]:
        """The stretches of text that none of the mentions covers, without spaces at their ends."""
        stretches, position = [], 0
        for start, end in [*sorted(mention[:2] for mention in mentions), (len(self.text), 0)]:
            gap = self.text[position:start]
            if gap.strip():
                stretches.append(Mention(start - len(gap.lstrip()), position + len(gap.rstrip())))
            position = max(position, end)
        return stretches

    def word_starts(self) -> list[int]:
        """Each word's first character in `text`."""
        words = self.words or []
        if self.spaces is None:
            widths = [len(word) + 1 for word in words]
        else:
            widths = [len(word) + space for word, space in zip(words, self.spaces, strict=True)]
        return list(accumulate(widths, initial=0))[:-1]
