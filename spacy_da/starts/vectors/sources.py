"""Reading the table that --vectors names."""

import os
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import spacy
import srsly
from numpy import ndarray
from spacy.language import Language
from spacy.vectors import Vectors
from thinc.api import to_numpy

from ...errors import InputError
from ...pipeline.saving import is_pipeline
from .tables import ByPieces, Lookup, lookup_of
from .text_files import read_text_table

_HUB_NAME = re.compile(r"[\w.-]+/[\w.-]+(?<!\.txt)(?<!\.vec)(?<!\.bin)(?<!\.gz)", re.IGNORECASE)
# What the input embeddings are called in BERT, GPT-2, Llama, T5, XLNet and model2vec.
_EMBEDDINGS = re.compile(
    r"(^|\.)(word_embeddings?|tok_embeddings|wte|embed_tokens|shared)\.weight$"
    r"|^(embeddings|embedding\.weight)$"
)


class Table(NamedTuple):
    lookup: Lookup
    rows: ndarray  # (any, dimensions)


def read_table(source: Any) -> Table:
    if isinstance(source, Language):
        return table_of(source.vocab.vectors, "The pipeline")
    name, path = os.fspath(source), Path(source).expanduser()
    if path.is_file():
        return Table(*read_text_table(path))
    if not path.exists() and spacy.util.is_package(name):
        path = spacy.util.get_package_path(name.replace("-", "_"))
        path = next((meta.parent for meta in path.glob("*/config.cfg")), path)
    if is_pipeline(path):
        return table_of(Vectors().from_disk(path / "vocab", exclude=["strings"]), name)
    if path.is_dir() or (_HUB_NAME.fullmatch(name) and not path.parent.exists()):
        return _read_model(name, path)
    raise InputError(
        f"--vectors {name} is no file, folder or installed pipeline. Give a pipeline such as "
        "en_core_web_lg, a word2vec, GloVe or fastText text file, or a Hugging Face model by its "
        "full name, such as google-bert/bert-base-cased."
    )


def table_of(vectors: Any, name: str) -> Table:
    if not vectors.size:
        raise InputError(f"{name} has no word vectors. spaCy's md and lg pipelines have them.")
    return Table(lookup_of(vectors), to_numpy(vectors.data))


def _read_model(name: str, folder: Path) -> Table:
    """Only the tokenizer and the one tensor are read, so torch is not needed."""
    try:
        import ml_dtypes  # noqa: F401 (teaches NumPy bfloat16)
        from huggingface_hub import hf_hub_download
        from safetensors import safe_open
    except ImportError:
        raise InputError(
            "Vectors from a Hugging Face model need more packages: pip install 'spacy-da[vectors]'."
        ) from None

    def fetch(file: str) -> Path | None:
        if folder.is_dir():
            return folder / file if (folder / file).is_file() else None
        try:
            return Path(hf_hub_download(name, file))
        except Exception:  # the client raises many kinds for a missing file, model or network
            return None

    tokenizer, weights = fetch("tokenizer.json"), fetch("model.safetensors")
    if weights is None and (index := fetch("model.safetensors.index.json")):
        shards = srsly.read_json(index)["weight_map"]  # type: ignore[call-overload, index]
        weights = next((fetch(shards[key]) for key in shards if _EMBEDDINGS.search(key)), None)
    if tokenizer is None or weights is None:
        raise InputError(
            f"Cannot get tokenizer.json and model.safetensors from {name}. Check the name and "
            "the connection. A spaCy pipeline or a text file of vectors also serves."
        )
    with safe_open(weights, "np") as tensors:
        names = tensors.keys()
        if (key := next(filter(_EMBEDDINGS.search, names), None)) is None:
            raise InputError(f"{name} has no tensor that is known to hold input embeddings.")
        rows = tensors.get_tensor(key).astype(np.float32)
        if "mapping" in names:  # model2vec may let several pieces share a row
            rows = rows[tensors.get_tensor("mapping")]
        if "weights" in names:
            rows *= tensors.get_tensor("weights")[:, None]
    lookup = ByPieces(tokenizer.read_text("utf-8"))
    if len(rows) < lookup.n_rows:
        raise InputError(f"The tokenizer of {name} has more pieces than the model has vectors.")
    return Table(lookup, rows)
