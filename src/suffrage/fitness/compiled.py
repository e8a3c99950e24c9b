"""How kernels are compiled, and the bit instruction that numba lacks.

A kernel allocates nothing: its caller passes in every array that it writes. That lets numba drop reference
counting, which would cost more than most of these calls do.
"""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import intrinsic, register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])
_compile: Any = numba.njit
_register: Any = register_jitable
_intrinsic: Any = intrinsic
_OPTIONS = {"_nrt": False, "error_model": "numpy", "forceinline": True}


@cache
def _sources_digest() -> str:
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.parent.rglob("*.py")))
    return hashlib.sha256(b"".join(text for text in sources if b"@kernel" in text or b"@helper" in text)).hexdigest()[
        :12
    ]


def kernel(function: Function) -> Function:
    """Compile a function that Python calls."""
    # numba names a cache after this, and would not notice by itself that a helper in another file has changed.
    function.__qualname__ += f"_{_sources_digest()}"
    try:
        return cast(Function, _compile(cache=True, no_cfunc_wrapper=True, **_OPTIONS)(function))
    except RuntimeError:  # nowhere to write a cache
        return cast(Function, _compile(no_cfunc_wrapper=True, **_OPTIONS)(function))


def helper(function: Function) -> Function:
    """Mark a function that only kernels call. It compiles faster, since it needs no way in from Python."""
    return cast(Function, _register(**_OPTIONS)(function))


def _popcount(_context: Any, _word: Any) -> Any:
    return numba.int64(numba.uint64), lambda _c, builder, _s, args: builder.ctpop(args[0])


popcount: Callable[[Any], int] = _intrinsic(_popcount)
