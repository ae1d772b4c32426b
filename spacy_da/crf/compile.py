"""How kernels are compiled."""

from collections.abc import Callable
from typing import Any

import numba

njit: Any = numba.njit  # its stubs lack the options below

# Kernels allocate nothing, so they need no reference counts, whose atomics would stall threads.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "_nrt": False,
    "no_cfunc_wrapper": True,
}


def kernel(function: Callable[..., Any]) -> Any:
    """A function that Python calls. It is cached on disk where some folder is writable."""
    try:
        return njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:
        return njit(**_OPTIONS)(function)


def routine(function: Callable[..., Any]) -> Any:
    """A function that only kernels call."""
    return njit(no_cpython_wrapper=True, **_OPTIONS)(function)


def inline(function: Callable[..., Any]) -> Any:
    """A routine so short that a call would cost more than its work."""
    return njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)
