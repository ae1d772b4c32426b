"""A layer is one sort of labels on a text. Readers and writers know it only by this description."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

# What a record holds for each kind:
#   words    a label for each word, or None where it is unknown
#   spans    a list of Mentions, which may overlap
#   classes  a name, or a list of names if the layer has `several`
Kind = Literal["words", "spans", "classes"]


@dataclass(frozen=True)
class Layer:
    name: str  # that of the task which learns it
    kind: Kind
    field: str  # where JSONL holds it
    names: tuple[str, ...]  # what people call its column or field; earlier names are preferred
    needs: str  # what an input must have, for the message about one that lacks it
    nouns: tuple[str, str] = ("label", "kind")  # one of its items, and one of its labels
    attribute: str = ""  # the Record's own attribute for it, if there is one
    token_attributes: tuple[str, ...] = ()  # where a Doc holds a label per word, the usual first
    conllu_columns: tuple[str, ...] = ()
    several: bool = False  # whether a word may be in several spans, or a text in several classes
    is_text: bool = False  # whether a word's label is free text, which is read as it stands
    spelling: Callable[[str], str] | None = None  # makes each such text standard, even a blank one
    is_given: bool = False  # whether the spans come with the text, and only their labels are asked

    def __hash__(self) -> int:
        return hash(self.name)  # every record looks layers up, and all the fields would be slow

    @property
    def is_exhaustive(self) -> bool:
        """Whether it holds spans, and unmarked text is known to be in none."""
        return self.kind == "spans" and not self.is_given

    @property
    def has_two_tag_sets(self) -> bool:
        """Whether Docs and CoNLL-U hold universal tags beside the corpus's own."""
        return "POS" in self.token_attributes
