"""A model as two files, JSON and arrays. docs/saved-pipelines.md describes the format."""

import hashlib
import io
import json
import math
import zlib
from collections.abc import Mapping
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy import ndarray

from ..crf.arrays import Weights, padded, require_finite
from ..data.edits import edited
from ..data.rare_words import word_key
from ..data.records import MAX_LABELS
from ..errors import InputError
from ..features.base_labels import BaseLabels, LabelsByKind, WordKinds
from ..features.clusters import WordClusters
from ..features.consistency import Consistency
from ..features.context_vectors import ContextVectors
from ..features.encoder.view import EncoderStates
from ..features.featurizer import Block, Featurizer
from ..features.index import KeyIndex
from ..features.layout import Layout
from ..features.lexicon import Lexicon
from ..features.vectors.view import LentVectors, StoredVectors
from ..features.views import CodeView, TokenVectorView, View, WordVectorView
from ..tasks import get_task
from ..tasks.nested_spans import MAX_CHAINS
from ..tokenization.conventions import Conventions
from .base_link import BaseLink
from .calibration import Calibration
from .concepts import Concepts
from .model import Model, Stages
from .retyper import Retyper
from .span_choice import SpanChoice

FORMAT = 3
SETTINGS, ARRAYS = FILES = "model.json", "arrays.npz"

# A saved model names a view's kind and never its module, so code may move.
_VIEWS: list[type[View]] = [
    *(ContextVectors, WordClusters, Lexicon, EncoderStates, StoredVectors, LentVectors),
    *(BaseLabels, LabelsByKind, WordKinds, Layout),
]
_KINDS = {view.kind: view for view in _VIEWS}

_DAMAGE = (
    *(ValueError, LookupError, TypeError, AttributeError, ArithmeticError),
    *(EOFError, BadZipFile, zlib.error, RecursionError, NotImplementedError),
)


def _checksum(settings: Mapping[str, Any], arrays: bytes) -> str:
    digest = hashlib.sha256(json.dumps(settings, sort_keys=True).encode())
    digest.update(arrays)
    return digest.hexdigest()


def dump_model(model: Model) -> dict[str, bytes]:
    matrix, featurizer = model.weights.matrix, model.featurizer
    present = matrix != 0
    arrays = {
        "present": np.packbits(present, axis=1),
        "weights": matrix[present],
        "vocabulary": model.vocabulary.keys,
        **{f"block{n}.keys": block.index.keys for n, block in enumerate(featurizer.blocks)},
    }

    def dump_view(view: Any, prefix: str) -> dict[str, Any] | None:
        if view is None:
            return None
        settings, own = view.state()
        arrays.update({f"{prefix}.view.{name}": array for name, array in own.items()})
        return {"kind": view.kind, "settings": settings}

    settings = {
        "format": FORMAT,
        "task": model.task.name,
        "labels": model.labels,
        "blocks": [
            {"templates": block.templates, "view": dump_view(block.view, f"block{n}")}
            for n, block in enumerate(featurizer.blocks)
        ],
        "dense": [dump_view(view, f"dense{n}") for n, view in enumerate(featurizer.views)],
        "connectors": sorted(featurizer.connectors),
        "counts": featurizer.counts,
        "conventions": model.conventions.to_json(),
        "calibration": model.stages.calibration.to_json(),
        "consistency": model.stages.consistency._asdict(),
        "temperature": model.stages.temperature,
        "heads": model.n_heads,
        "spans": model.stages.spans and list(model.stages.spans),
        "paired": list(model.stages.paired),
    }
    parts = {"base": model.base, "retyper": model.stages.retyper, "concepts": model.concepts}
    for key, part in parts.items():
        if part is not None:
            settings[key], own = part.state()
            arrays.update({f"{key}.{name}": array for name, array in own.items()})
    if model.stages.lemmas is not None:
        arrays["lemma_keys"] = model.stages.lemmas.keys
    packed = io.BytesIO()
    np.savez(packed, allow_pickle=False, **arrays)
    settings["sha256"] = _checksum(settings, packed.getvalue())
    return {SETTINGS: json.dumps(settings).encode(), ARRAYS: packed.getvalue()}


def load_model(files: Mapping[str, bytes], where: str) -> Model:
    try:
        settings = json.loads(files[SETTINGS])
        if settings["format"] > FORMAT:
            raise InputError(
                f"The model in {where} has format {settings['format']}, and this spacy-da reads "
                f"up to {FORMAT}. Upgrade spacy-da."
            )
        if settings.pop("sha256") != _checksum(settings, files[ARRAYS]):
            raise ValueError("its checksum does not match")
        with np.load(io.BytesIO(files[ARRAYS]), allow_pickle=False) as arrays:
            return _assemble(settings, dict(arrays))
    except InputError:
        raise
    except _DAMAGE as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(
            f"The model in {where} is truncated or altered ({cause}). Copy or train it again."
        ) from None


def _require(condition: Any, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def _index(keys: ndarray) -> KeyIndex:
    index = KeyIndex(keys)
    _require(len(index) == len(keys), "keys repeat")
    return index


def _check_block(block: Block, has_base: bool) -> None:
    try:
        block.over_tokens  # noqa: B018 (parses the templates)
    except InputError:
        raise ValueError("a template is unknown") from None
    view: Any = block.view
    if view and view.kind == "base":
        _require(has_base, "the base is missing")
    elif view and view.kind == "layout":
        _require(block.templates == view.TEMPLATES, "a template is unknown")
    elif view and view.kind == "lexicon":
        names = [name for some in view.classes for name in some]
        _require(all(isinstance(name, str) for name in names), "a lexicon's labels are not names")
        _require(type(view.reach) is int and view.reach > 0, "a lexicon's reach is out of range")


def _assemble(settings: dict[str, Any], arrays: dict[str, ndarray]) -> Model:
    """Kernels check no index, so every shape that they rely on is checked here."""
    for name, array in arrays.items():
        _require(array.dtype.kind in "buif" and array.dtype.isnative, f"{name} is not numbers")
        if name.endswith(("keys", "vocabulary", "base.words")):
            _require(array.dtype == np.uint64 and array.ndim == 1, f"{name} is not hashes")
        if name.endswith(("view.keys", "base.words")):
            _index(array)
        elif name.endswith("view.classes"):
            _require(array.dtype.kind == "i" and (array >= 0).all(), f"{name} is not indices")

    def under(prefix: str) -> dict[str, ndarray]:
        return {k.removeprefix(prefix): a for k, a in arrays.items() if k.startswith(prefix)}

    def load_view(saved: Any, prefix: str, expected: Any) -> Any:
        kind = _KINDS[saved["kind"]]
        _require(issubclass(kind, expected), "a view is of the wrong kind")
        return kind.from_state(saved["settings"], under(f"{prefix}.view."))

    task, labels = get_task(settings["task"]), settings["labels"]
    _require(all(isinstance(label, str) and label for label in labels), "labels are not names")
    _require(0 < len(set(labels)) == len(labels) <= MAX_LABELS, "labels are missing or repeat")
    _require(task.label_set(labels) == labels, "labels are out of order")
    blocks = tuple(
        Block(
            tuple(saved["templates"]),
            _index(arrays[f"block{n}.keys"]),
            saved["view"] and load_view(saved["view"], f"block{n}", CodeView),
        )
        for n, saved in enumerate(settings["blocks"])
    )
    _require(blocks and blocks[0].view is None, "the words' features are missing")
    for block in blocks:
        _check_block(block, "base" in settings and settings["base"]["attribute"] is not None)
    views = tuple(
        load_view(saved, f"dense{n}", (WordVectorView, TokenVectorView))
        for n, saved in enumerate(settings["dense"])
    )
    connectors = settings["connectors"]  # before format 3, the words themselves
    connectors = map(word_key, connectors) if settings["format"] < 3 else connectors
    featurizer = Featurizer(blocks, views, frozenset(connectors), bool(settings.get("counts")))
    n_dense = sum(featurizer.dense_size(view, task.classifies_spans) for view in views)
    heads = settings.get("heads", 1)
    _require(1 < heads <= MAX_CHAINS if task.has_chains else heads == 1, "heads do not fit")
    width = heads * len(labels)
    shape = width + n_dense + featurizer.n_features, padded(width) // 8
    _require(arrays["present"].shape == shape, "the weights do not fit the features")
    present, values = np.unpackbits(arrays["present"], axis=1).view(bool), arrays["weights"]
    _require(values.shape == (np.count_nonzero(present),), "the weights do not fit their places")
    _require(values.dtype == np.float32, "the weights are of the wrong type")
    require_finite("weights", values)
    weights = Weights.zeros(width, n_dense, featurizer.n_features)
    weights.matrix[present] = values
    _require(not weights.matrix[:, width:].any(), "there are weights beyond the labels")
    saved = settings["consistency"]  # before format 3, only the strength for words
    consistency = Consistency(**saved) if isinstance(saved, dict) else Consistency(saved)
    _require(task.has_outside or not consistency.reads_names, "only entities have names")
    numbers = settings["temperature"], *consistency
    _require(all(map(math.isfinite, numbers)) and numbers[0] > 0, "a setting is out of range")
    conventions = Conventions.from_json(settings["conventions"])
    vocabulary = _index(arrays["vocabulary"])
    base = retyper = concepts = None
    if "concepts" in settings:
        concepts = Concepts.from_state(settings["concepts"], under("concepts."))
    if "retyper" in settings:
        _require(task.has_outside, "only entities have a second stage")
        saved = settings["retyper"], under("retyper.")
        retyper = Retyper.from_state(*saved, views, len(labels) // 2)
    if "base" in settings:
        base = BaseLink.from_state(settings["base"], under("base."))
    calibration = Calibration.from_json(settings.get("calibration", {}))
    paired = tuple(settings.get("paired", ()))
    _require(all(labels[n][:2] == "B-" and n > 0 for n in paired), "a setting is out of range")
    lemmas = _index(arrays["lemma_keys"]) if task.has_edits else None
    for label in labels if task.has_edits else ():
        edited("", label)  # it refuses what is not an edit
    spans = SpanChoice.from_json(settings["spans"]) if heads > 1 else None
    stages = Stages(numbers[0], consistency, retyper, calibration, paired, spans, lemmas)
    return Model(task, labels, featurizer, weights, stages, conventions, vocabulary, base, concepts)
