"""Read the files that users have into Records, and write Records out."""

from spacy_da.formats.options import MAX_LABELS, MAX_LINE, MAX_TOKENS, UNKNOWN, ReadOptions
from spacy_da.formats.sources import READ_FORMATS, read
from spacy_da.formats.writing import WRITE_FORMATS, write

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
