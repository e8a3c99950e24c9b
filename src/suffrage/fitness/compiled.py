"""How kernels are compiled, and the bit instructions that numba lacks."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])
_compile: Any = numba.njit
_intrinsic: Any = intrinsic


def kernel(function: Function) -> Function:
    """Compile a function that allocates nothing: its caller passes in every array that it writes.

    That lets numba drop reference counting, which would cost more than most of these calls do.
    """
    options = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return cast(Function, _compile(cache=True, **options)(function))
    except RuntimeError:  # nowhere to write a cache
        return cast(Function, _compile(**options)(function))


def _popcount(_context: Any, _word: Any) -> Any:
    return numba.int64(numba.uint64), lambda _c, builder, _s, args: builder.ctpop(args[0])


popcount: Callable[[Any], int] = _intrinsic(_popcount)
