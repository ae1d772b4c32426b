"""The user's pipeline as the host of our component."""

from copy import deepcopy
from typing import Any

from spacy.language import Language
from spacy.util import registry
from spacy.vectors import Vectors

from ...errors import InputError
from ...pipeline.saving import load_pipeline


def open_base(base: Any) -> Language:
    """A pipeline of our own to change.

    A copy by `from_bytes` would lose an entity ruler's phrases and any custom tokenizer.
    """
    if not isinstance(base, Language):
        return load_pipeline(base)
    nlp: Any = deepcopy(base)
    if isinstance(vectors := nlp.vocab.vectors, Vectors):  # spaCy copies `attr` only for floret
        vectors._set_cfg(vectors._get_cfg() | {"attr": base.vocab.vectors.attr})  # type: ignore
    return nlp


def check_saves_whole(nlp: Language) -> None:
    """A saved pipeline gets the tokenizer that its config names, not one that was assigned."""
    named = registry.resolve({"make": nlp.config["nlp"]["tokenizer"]})["make"](nlp)
    if type(named) is not type(nlp.tokenizer):
        raise InputError(
            f"The base's tokenizer, {type(nlp.tokenizer).__name__}, is not the one in its config, "
            "so a saved pipeline would lose it. Register it with @spacy.registry.tokenizers and "
            "name it under [nlp.tokenizer], or leave out `out` and use the returned pipeline."
        )


def add_component(nlp: Language, name: str, before: str | None, settings: dict[str, Any]) -> None:
    """An earlier component of that name stays, under another."""
    if name in (taken := nlp.component_names):
        free = (f"{name}_base{n or ''}" for n in range(len(taken) + 1))
        nlp.rename_pipe(name, next(other for other in free if other not in taken))
    nlp.add_pipe(name, before=before, config=settings)
    _disown(nlp.meta)


def _disown(meta: dict[str, Any]) -> None:
    """The result is the user's own pipeline. It keeps the base's licence, and credits it."""
    origin = {"name": f"{meta['lang']}_{meta['name']} {meta['version']}"}
    origin |= {key: meta[key] for key in ("author", "url", "license") if meta.get(key)}
    meta.update(
        # Under the base's name, a package of the result would replace the base when installed.
        name=meta["name"].removesuffix("_adapted") + "_adapted",
        version="0.0.0",
        description=f"Adapted from {origin['name']} with spacy-da.",
        sources=[origin, *(meta.get("sources") or ())],
        **dict.fromkeys(["author", "email", "url"], ""),
    )
    meta.pop("performance", None)
