"""Labellers that err: a base pipeline, a teacher, or whatever made a noisy source."""

from dataclasses import dataclass
from typing import Literal

from numpy import ndarray


@dataclass(frozen=True, eq=False)
class Labeller:
    kind: Literal["base", "labeller"]
    name: str
    codes: ndarray  # (N,) its label for each instance; UNKNOWN where it gave none
