"""An estimator with the interface of sklearn_crfsuite.CRF, on this package's engine."""

from .estimator import CRF
from .model import Model

__all__ = ["CRF"]

_Model = Model  # the name under which earlier pickles look for it
