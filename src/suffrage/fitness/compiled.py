"""How kernels are compiled, and the bit instruction that numba lacks.

A kernel allocates nothing: its caller passes in every array that it writes. That lets numba drop reference
counting, which would cost more than most of these calls do. This file alone uses numba's internals, to compile
faster; they are why pyproject.toml puts a ceiling on its version. Without `_LinkedOnly` and `_once_a_signature`, the
first `suffrage fit iris` takes 1.4 times as long: 24.7 s against 17.6 s, on two cores with numba 0.68.
"""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.compiler import Compiler
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])
_compile: Any = numba.njit
_unliteral: Any = numba.types.unliteral
_intrinsic: Any = intrinsic
_OPTIONS = {"_nrt": False, "error_model": "numpy", "forceinline": True, "no_cfunc_wrapper": True}
_ANY_ORDER = _OPTIONS | {"fastmath": {"reassoc", "contract", "nsz", "nnan"}}


@cache
def _sources_digest() -> str:
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.parent.rglob("*.py")))
    return hashlib.sha256(b"".join(text for text in sources if b"@kernel" in text or b"@helper" in text)).hexdigest()[
        :12
    ]


def kernel(function: Function, *, any_order: bool = False) -> Function:
    """Compile a function that Python calls."""
    options = _ANY_ORDER if any_order else _OPTIONS
    # numba names a cache after this, and would not notice by itself that a helper in another file has changed.
    function.__qualname__ += f"_{_sources_digest()}"
    try:
        return cast(Function, _once_a_signature(_compile(cache=True, **options)(function)))
    except RuntimeError:  # nowhere to write a cache
        return cast(Function, _once_a_signature(_compile(**options)(function)))


def kernel_of_sums(function: Function) -> Function:
    """A kernel that may add its floats in any order, which lets it use vector instructions."""
    return kernel(function, any_order=True)


class _LinkedOnly(Compiler):
    """Leaves a helper as plain LLVM code, to be optimised and assembled once, in the kernel that inlines it."""

    def __init__(self, typing: Any, target: Any, _: Any, *rest: Any) -> None:
        library = target.codegen().create_library("helper")
        library.enable_object_caching()
        library._optimize_final_module = lambda: None
        library._finalize_final_module = lambda: setattr(library, "_finalized", True)
        super().__init__(typing, target, library, *rest)  # type: ignore[no-untyped-call]
        self.state.targetctx.get_executable = lambda *_: [].clear  # never called; any new builtin serves as a key


def helper(function: Function, *, any_order: bool = False) -> Function:
    """Mark a function that only kernels call. It compiles faster, since it needs no way in from Python."""
    dispatcher = _compile(
        no_cpython_wrapper=True, pipeline_class=_LinkedOnly, **(_ANY_ORDER if any_order else _OPTIONS)
    )(function)
    return cast(Function, _once_a_signature(dispatcher))


def helper_of_sums(function: Function) -> Function:
    return helper(function, any_order=True)


def _once_a_signature(dispatcher: Any) -> Any:
    """numba would compile it again for each constant that it is called with."""
    find = dispatcher.get_call_template
    dispatcher.get_call_template = lambda arguments, keywords: find(tuple(map(_unliteral, arguments)), keywords)
    return dispatcher


def _popcount(_context: Any, _word: Any) -> Any:
    return numba.int64(numba.uint64), lambda _c, builder, _s, args: builder.ctpop(args[0])


popcount: Callable[[Any], int] = _intrinsic(_popcount)


class _OnFirstCompile(event.Listener):
    def __init__(self, announce: Callable[[], None]) -> None:
        self.announce = cache(announce)

    def on_start(self, _: Any) -> None:
        self.announce()

    def on_end(self, _: Any) -> None:
        pass


def announcing_compilation(announce: Callable[[], None]) -> Any:
    """A context in which `announce` is called once if anything has to be compiled."""
    install: Any = event.install_listener
    return install("numba:compile", _OnFirstCompile(announce))
