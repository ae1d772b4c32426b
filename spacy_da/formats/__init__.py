"""Read the files that users have into Records, and write Records out."""

from ..data.records import MAX_LABELS
from .options import MAX_LINE, MAX_TOKENS, UNKNOWN, ReadOptions
from .sources import READ_FORMATS, read
from .writing import WRITE_FORMATS, write

__all__ = [
    "MAX_LABELS",
    "MAX_LINE",
    "MAX_TOKENS",
    "READ_FORMATS",
    "UNKNOWN",
    "WRITE_FORMATS",
    "ReadOptions",
    "read",
    "write",
]
