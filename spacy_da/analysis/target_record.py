"""What a saved pipeline remembers of the target: for `drift`, `suggest` and `evaluate`."""

from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from typing import Any

from spacy.language import Language

from ..data.records import Record
from ..formats import ReadOptions
from .passages import cut_into_sentences
from .word_profile import WordProfile

META_KEY = "spacy_da"
PROFILE_KEY, _LABELLED_KEY = "word_profile", "labelled_texts"

_REMEMBERED_RECORDS = 20_000  # each takes 11 characters of meta.json


def describe_target(
    nlp: Language, target: Sequence[Record], unlabeled: Sequence[Record], labelled: Sequence[Record]
) -> dict[str, Any]:
    """Fields for the pipeline's meta. Without any target text, `labelled` is what it knows."""
    profile = WordProfile.of(record.text for record in [*target, *unlabeled] or labelled)
    keys = labelled_keys(nlp)  # a base's own, if it is one of ours
    keys.update(text_keys(nlp, target[:_REMEMBERED_RECORDS]))
    return {PROFILE_KEY: profile and profile.to_json(), _LABELLED_KEY: " ".join(sorted(keys))}


def labelled_keys(nlp: Language) -> set[str]:
    """The `text_key` of each text that the pipeline had as its target."""
    return set(training_record(nlp).get(_LABELLED_KEY, "").split())


def training_record(nlp: Language) -> dict[str, Any]:
    """Empty for a pipeline that spacy-da did not train."""
    return nlp.meta.get(META_KEY) or {}


def target_paths(nlp: Language) -> list[str]:
    inputs = training_record(nlp).get("inputs", ())
    return [entry["path"] for entry in inputs if entry["role"] == "target" and entry["path"]]


def target_label_map(nlp: Language) -> dict[str, str]:
    """How the target's labels were renamed in training. A rule for O tells of that file alone."""
    arguments = training_record(nlp).get("arguments", {})
    options = ReadOptions(
        label_map=arguments.get("label_map", {}), per_input=arguments.get("per_input", {})
    )
    label_map = options.for_input("target", *target_paths(nlp)).label_map
    return {old: new for old, new in label_map.items() if old != "O"}


def text_key(text: str) -> str:
    """A short hash that ignores whitespace, so that raw and tokenised text agree."""
    return blake2b("".join(text.split()).encode(), digest_size=5).hexdigest()


def text_keys(nlp: Language, records: Iterable[Record]) -> Iterator[str]:
    """The key of each record, and of each of its sentences."""
    for record in records:
        yield text_key(record.text)
        yield from (text_key(sentence.text) for sentence in cut_into_sentences(nlp, record))
