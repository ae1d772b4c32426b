"""The file that `model_filename` names: a NumPy archive, which runs no code when it is read."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np

from ..crf.arrays import Weights, require_finite
from ..crf.objective import Fit
from ..errors import InputError
from .model import Model

_FORMAT = 1
_CRFSUITE = b"lCRF"  # how its model files begin


def refuse_crfsuite_file(path: Path) -> None:
    """This package can neither read such a file, nor write one in its place."""
    if path.is_file():
        with path.open("rb") as file:
            if file.read(len(_CRFSUITE)) == _CRFSUITE:
                raise InputError(
                    f"{path} is CRFsuite's own model file, which only CRFsuite reads and writes. "
                    "Give another model_filename, and fit again."
                )


def to_bytes(model: Model) -> bytes:
    """Of the shared weights, only those that are not zero are kept."""
    names = {
        "format": _FORMAT,
        "labels": model.labels,
        "attributes": list(model.attributes),
        "arrays": model.arrays,
        "domains": [
            name.item() if isinstance(name, np.generic) else name for name in model.domains
        ],
    }
    shared = model.fit.shared.matrix[:, : len(model.labels)]
    rows, columns = np.nonzero(shared)
    arrays = {
        "names": np.frombuffer(json.dumps(names).encode(), np.uint8),
        "rows": rows.astype(np.uint32),
        "columns": columns.astype(np.uint16),
        "weights": shared[rows, columns],
    }
    for domain, (ids, weights) in model.fit.specific.items():
        arrays[f"ids-{domain}"], arrays[f"weights-{domain}"] = ids, weights
    content = io.BytesIO()
    np.savez(content, **arrays)  # type: ignore[arg-type]
    return content.getvalue()


def read_model(path: Path) -> Model:
    refuse_crfsuite_file(path)
    try:
        with path.open("rb") as file:
            return _model_of(dict(np.load(file)))
    except (zipfile.BadZipFile, EOFError, LookupError, TypeError, ValueError):
        raise InputError(
            f"{path} is damaged, or is not a model file of this version of spacy-da. Fit again."
        ) from None


def _model_of(arrays: dict[str, np.ndarray]) -> Model:
    names = json.loads(arrays["names"].tobytes())
    if names["format"] != _FORMAT:
        raise ValueError("another format")
    attributes = {name: number for number, name in enumerate(names["attributes"])}
    domains = {name: number for number, name in enumerate(names["domains"])}
    shared = Weights.zeros(len(names["labels"]), sum(names["arrays"].values()), len(attributes))
    shared.matrix[:, : shared.n_labels][arrays["rows"], arrays["columns"]] = arrays["weights"]
    require_finite("weights", shared.matrix)
    specific = {n: (arrays[f"ids-{n}"], arrays[f"weights-{n}"]) for n in domains.values()}
    fit = Fit(shared, specific, 0.0, "read from a file")
    return Model(names["labels"], attributes, domains, fit, names["arrays"])
