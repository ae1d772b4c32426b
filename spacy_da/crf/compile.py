"""How kernels are compiled. This, cache.py and simd.py are all that use Numba's internals.

A kernel is a Python function that Numba turns into machine code. It allocates no memory and checks
no index, and a negative index does not count from the end.
"""

import inspect
import operator
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import llvmlite.binding as llvm
import numba
from numba import extending, types
from numba.core import cgutils, codegen, compiler
from numba.core.cpu import CPUContext
from numba.core.registry import cpu_target

from ..collector import collector_paused
from .cache import KernelCache

njit: Any = numba.njit  # its stubs lack the options below
intrinsic: Any = extending.intrinsic  # callers leave out the first argument, the typing context

# Kernels allocate nothing, so they need no reference counts, whose atomics would stall threads.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "_nrt": False,
    "no_cfunc_wrapper": True,
    "no_rewrites": True,
}


class _Library(codegen.JITCodeLibrary):
    """A kernel's code, which is optimised once, and without unrolling or vectorising its loops.

    The loops are short and already work on vectors, so Numba's further passes only cost time.
    """

    def _optimize_functions(self, ll_module: Any) -> None:
        ll_module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        tuning = llvm.create_pipeline_tuning_options(speed_level=2)
        tuning.loop_unrolling = tuning.loop_vectorization = tuning.slp_vectorization = False
        builder = llvm.create_pass_builder(self._codegen._tm, tuning)
        builder.getModulePassManager().run(self._final_module, builder)


class _Unfinished(_Library):
    """A routine's code, which is only optimised and assembled as part of a kernel.

    Numba would do both again at every level of calls, which more than doubles the compile time.
    """

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


def _axes(index: Any) -> list[Any]:
    """The type of an index along each axis."""
    return list(getattr(index, "types", [index]))


def _reaches_one_element(array: Any, index: Any) -> bool:
    kinds = _axes(index)
    is_plain = isinstance(array, types.Array) and array.layout == "C" and array.aligned
    return is_plain and [isinstance(kind, types.Integer) for kind in kinds] == [True] * array.ndim


class _Context(CPUContext):
    """Reads and writes an array's element directly, so an index must not be negative.

    Numba's general code for that makes the kernels a tenth slower to compile, and to run.
    """

    def get_function(self, fn: Any, sig: Any, _firstcall: bool = True) -> Any:
        is_indexing = getattr(fn, "typing_key", None) in (operator.getitem, operator.setitem)
        if is_indexing and _reaches_one_element(*sig.args[:2]):
            return partial(self._access, sig)
        return super().get_function(fn, sig, _firstcall)

    def _access(self, sig: Any, builder: Any, args: Any) -> Any:
        array, index = sig.args[:2]
        if isinstance(index, types.BaseTuple):
            values = cgutils.unpack_tuple(builder, args[1])
        else:
            values = [args[1]]
        places = list(zip(values, _axes(index), strict=True))
        cell = element_address(self, builder, array, args[0], places)
        if len(args) == 2:
            return self.unpack_value(builder, array.dtype, cell)
        value = self.cast(builder, args[2], sig.args[2], array.dtype)
        self.pack_value(builder, array.dtype, value, cell)
        return self.get_dummy_value()


def element_address(context: Any, builder: Any, kind: Any, array: Any, places: list[Any]) -> Any:
    """In a C-contiguous array of this `kind`. `places` holds each axis's index and its type."""
    field = context.data_model_manager[kind].get_field_position
    offset, *inner = (context.cast(builder, index, own, types.intp) for index, own in places)
    for axis, index in enumerate(inner, 1):
        length = builder.extract_value(array, [field("shape"), axis])
        offset = builder.add(builder.mul(offset, length), index)
    return builder.gep(builder.extract_value(array, field("data")), [offset])


class _Compiler(compiler.Compiler):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.targetctx.__class__ = _Context  # each compiler has its own copy of the context


class _KernelCompiler(_Compiler):
    def compile_extra(self, func: Any) -> Any:
        self.state.library = _Library(self.state.targetctx.codegen(), func.__name__)
        self.state.library.enable_object_caching()
        with collector_paused():
            return super().compile_extra(func)


def kernel(function: Callable[..., Any]) -> Any:
    """A function that Python calls. It is cached on disk where some folder is writable."""
    compiled = njit(pipeline_class=_KernelCompiler, **_OPTIONS)(function)
    compiled._cache = KernelCache(function)
    return compiled


def _is_signed(kind: Any) -> bool:
    return types.unliteral(kind) in types.signed_domain


def routine(function: Callable[..., Any], forceinline: bool = False) -> Any:
    """A function that only kernels call."""

    @cache
    def compiled(arguments: tuple[Any, ...]) -> Any:
        flags: Any = compiler.Flags()
        target = cpu_target.target_context
        options = {"nopython": True, "no_cpython_wrapper": True, "forceinline": forceinline}
        cpu_target.options.parse_as_flags(flags, _OPTIONS | options)
        flags.no_compile = True
        library = _Unfinished(target.codegen(), function.__name__)
        return compiler.compile_extra(
            cpu_target.typing_context,
            target,
            function,
            arguments,
            None,
            flags,
            {},
            library,
            _Compiler,
        )

    def call(_: Any, *given: Any) -> Any:
        # Numba would compile a copy for each width of integer, and for each integer constant.
        result = compiled(tuple(types.int64 if _is_signed(kind) else kind for kind in given))

        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            context.add_linking_libs([result.library])
            return context.call_internal(builder, result.fndesc, signature, args)

        return result.signature, emit

    own = inspect.signature(function)
    context = inspect.Parameter("_", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    call.__signature__ = own.replace(parameters=[context, *own.parameters.values()])  # type: ignore[attr-defined]
    call.__name__ = function.__name__
    return intrinsic(call)


def inline(function: Callable[..., Any]) -> Any:
    """A routine so short that a call would cost more than its work."""
    return routine(function, forceinline=True)
