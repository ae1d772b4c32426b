"""A bundle of morphological features for each word, as in Universal Dependencies."""

from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from ..data.layers import Layer
from ..data.records import MAX_LABELS
from .parts_of_speech import PartsOfSpeech

NO_FEATURES = "_"


@lru_cache(maxsize=8192)
def standard_bundle(bundle: str) -> str:
    """With the features and their values in order, as spaCy keeps them."""
    if bundle.strip() in ("", NO_FEATURES):
        return NO_FEATURES
    features = []
    for feature in bundle.split("|"):
        name, equals, values = (part.strip() for part in feature.partition("="))
        if not (name and equals and values) or "=" in values:
            raise ValueError(f"{bundle!r} is not a bundle of features such as Case=Nom|Number=Sing")
        features.append((name, ",".join(sorted(value.strip() for value in values.split(",")))))
    return "|".join(sorted(f"{name}={values}" for name, values in dict(features).items()))


class Morphology(PartsOfSpeech):
    component, assigns = "da_morphologizer", ("token.morph",)
    layer = Layer(
        name="morph",
        kind="words",
        field="morphs",
        names=("morphs", "morph", "feats", "morphology", "label"),
        needs="features for each word: CoNLL-U's FEATS, or `tokens` and `morphs` lists",
        nouns=("word", "bundle"),
        token_attributes=("MORPH",),
        conllu_columns=("FEATS",),
        is_text=True,
        spelling=standard_bundle,
    )

    def parts(self, label: str) -> list[str]:
        return label.split("|")

    def learnt(self, counts: Mapping[Any, int]) -> set[str]:
        """Some languages have thousands of bundles, most of them rare."""
        known = Counter({bundle: count for bundle, count in counts.items() if bundle})
        return {bundle for bundle, _ in known.most_common(MAX_LABELS)}
