"""The labels that the pipeline's earlier components gave, as features."""

from typing import Any, Self

from ...features.tokens import Tokens
from ...features.views import CodeView, State

BASE = "base"  # the key in Tokens.given, and the name of the source that the base labels
OWN_LABEL = "text[0]"
TEMPLATES = (OWN_LABEL, "text[-1]", "text[1]", "text[-1]+text[0]", "text[0]+text[1]")


class BaseLabels(CodeView):
    kind = BASE

    def codes(self, tokens: Tokens) -> Tokens:
        given = tokens.given[BASE]
        return tokens.respelt(given.words, given.ids)

    def state(self) -> State:
        return {}, {}

    @classmethod
    def from_state(cls, settings: dict[str, Any], arrays: dict[str, Any]) -> Self:
        return cls()
