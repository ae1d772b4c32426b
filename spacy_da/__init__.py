"""Domain adaptation for spaCy. Every `spacy.load` imports this module, so its names load late."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import InputError

if TYPE_CHECKING:
    from .adapt.steps import step
    from .analysis.drift import drift
    from .analysis.evaluation import evaluate
    from .analysis.suggesting import suggest
    from .training.compare import compare
    from .training.diagnose import diagnose
    from .training.train import train

__version__ = "0.1.0"
__all__ = ["InputError", "compare", "diagnose", "drift", "evaluate", "step", "suggest", "train"]

_MODULES = {
    "compare": "training.compare",
    "diagnose": "training.diagnose",
    "drift": "analysis.drift",
    "evaluate": "analysis.evaluation",
    "step": "adapt.steps",
    "suggest": "analysis.suggesting",
    "train": "training.train",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
