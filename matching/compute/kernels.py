"""Compilation of the hot loops."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use and keep the machine code. Kernels release the GIL, so threads fill the cores."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


@intrinsic
def count_bits(typing_context: Any, value: Any) -> Any:
    """For kernels: the number of bits set in an unsigned 64-bit integer, as one instruction."""
    return numba.int64(numba.uint64), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])
