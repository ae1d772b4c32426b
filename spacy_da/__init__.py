"""Domain adaptation for spaCy. Every `spacy.load` imports this module, so its names load late."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import InputError

if TYPE_CHECKING:
    from .adapt.steps import step
    from .api.comparing import compare
    from .api.diagnosing import diagnose
    from .api.evaluation import evaluate
    from .api.suggesting import suggest
    from .api.training import train

__version__ = "0.1.0"
__all__ = ["InputError", "compare", "diagnose", "evaluate", "step", "suggest", "train"]

_MODULES = {
    "compare": "api.comparing",
    "diagnose": "api.diagnosing",
    "evaluate": "api.evaluation",
    "step": "adapt.steps",
    "suggest": "api.suggesting",
    "train": "api.training",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
