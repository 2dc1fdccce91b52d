"""Compilation of the hot loops."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba import extending

AHEAD = 16  # rows to prefetch ahead of the one being read
intrinsic: Any = extending.intrinsic  # called without its first parameter, which the type checker cannot know
Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use and keep the machine code. Kernels release the GIL, so threads fill the cores."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def step(function: Function) -> Function:
    """A kernel's inner step, which allocates nothing.

    It is compiled without reference counts: threads that count references to one array fight over one cache line.
    """
    options = {"cache": True, "error_model": "numpy", "forceinline": True, "_nrt": False}
    return cast(Function, numba.njit(**options)(function))  # type: ignore[call-overload]


@intrinsic
def prefetch(typing_context: Any, array: Any, row: Any) -> Any:
    """For kernels: start loading a row of a contiguous array that will soon be read, as one instruction."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        held = context.make_array(signature.args[0])(context, builder, arguments[0])
        start = builder.ptrtoint(held.data, ir.IntType(64))
        pointer, flag = ir.PointerType(ir.IntType(8)), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        load = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        stride = builder.extract_value(held.strides, 0)
        first = builder.add(start, builder.mul(arguments[1], stride))
        for address in (first, builder.add(first, builder.sub(stride, stride.type(1))))[: signature.args[0].ndim]:
            builder.call(load, [builder.inttoptr(address, pointer), flag(0), flag(3), flag(1)])

    return numba.void(array, numba.int64), emit


@intrinsic
def count_bits(typing_context: Any, value: Any) -> Any:
    """For kernels: the number of bits set in an unsigned 64-bit integer, as one instruction."""
    return numba.int64(numba.uint64), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])
