"""How kernels are compiled, and the two instructions that numba lacks.

A kernel allocates nothing: its caller passes in every array that it writes. That lets numba drop reference
counting, which would cost more than most of these calls do. This file alone uses numba's internals, to compile
faster; they are why pyproject.toml puts a ceiling on its version. Without `_LinkedOnly` and `_once_a_signature`, the
first `suffrage fit iris` takes 1.4 times as long: 24.7 s against 17.6 s, on two cores with numba 0.68.

No kernel is compiled with `fastmath`, which would let the processor decide how a sum is rounded. A long sum gets its
speed from `dot` instead.
"""

import gc
import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import cgutils, event
from numba.core.compiler import Compiler
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])
_compile: Any = numba.njit
_unliteral: Any = numba.types.unliteral
_intrinsic: Any = intrinsic
_codegen: Any = cgutils
_OPTIONS = {"_nrt": False, "error_model": "numpy", "forceinline": True, "no_cfunc_wrapper": True}
LANE_BYTES = 128  # `dot` keeps this many bytes of running sums, however wide the processor's registers are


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
        dispatcher = _compile(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # nowhere to write a cache
        dispatcher = _compile(**_OPTIONS)(function)
    dispatcher.compile = _collector_paused()(dispatcher.compile)
    return cast(Function, _once_a_signature(dispatcher))


@contextmanager
def _collector_paused() -> Iterator[None]:
    """The compiler makes so many objects that Python would spend an eighth of its time looking for garbage."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


class _LinkedOnly(Compiler):
    """Leaves a helper as plain LLVM code, to be optimised and assembled once, in the kernel that inlines it."""

    def __init__(self, typing: Any, target: Any, _: Any, *rest: Any) -> None:
        library = target.codegen().create_library("helper")
        library.enable_object_caching()
        library._optimize_final_module = lambda: None
        library._finalize_final_module = lambda: setattr(library, "_finalized", True)
        super().__init__(typing, target, library, *rest)  # type: ignore[no-untyped-call]
        self.state.targetctx.get_executable = lambda *_: [].clear  # never called; any new builtin serves as a key


def helper(function: Function) -> Function:
    """Mark a function that only kernels call. It compiles faster, since it needs no way in from Python."""
    dispatcher = _compile(no_cpython_wrapper=True, pipeline_class=_LinkedOnly, **_OPTIONS)(function)
    return cast(Function, _once_a_signature(dispatcher))


def _once_a_signature(dispatcher: Any) -> Any:
    """numba would compile it again for each constant that it is called with."""
    find = dispatcher.get_call_template
    dispatcher.get_call_template = lambda arguments, keywords: find(tuple(map(_unliteral, arguments)), keywords)
    return dispatcher


def _popcount(_context: Any, _word: Any) -> Any:
    return numba.int64(numba.uint64), lambda _c, builder, _s, args: builder.ctpop(args[0])


popcount: Callable[[Any], int] = _intrinsic(_popcount)


def _emit_dot(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Add product i to running sum i modulo the number of lanes, and then fold the sums in halves."""
    kind, int32 = signature.args[0].dtype, ir.IntType(32)
    lanes = LANE_BYTES * 8 // kind.bitwidth
    vector, positions = ir.VectorType(context.get_value_type(kind), lanes), ir.VectorType(int32, lanes)
    starts = [context.make_array(signature.args[i])(context, builder, arguments[i]).data for i in (0, 1)]
    n = context.cast(builder, arguments[2], signature.args[2], numba.intp)
    zeros = vector([0.0] * lanes)
    running = _codegen.alloca_once_value(builder, zeros)

    def add_products(offset: Any, load: Callable[[Any], Any]) -> None:
        factors = (load(builder.bitcast(builder.gep(start, [offset]), vector.as_pointer())) for start in starts)
        builder.store(builder.fadd(builder.load(running), builder.fmul(*factors)), running)

    left_over = builder.and_(n, n.type(lanes - 1))
    whole = builder.sub(n, left_over)
    with _codegen.for_range_slice(builder, n.type(0), whole, n.type(lanes)) as (offset, _):
        add_products(offset, lambda address: builder.load(address, align=1))

    # The last, partial vector is read through a mask, so that nothing past the end is touched.
    limit = builder.insert_element(positions(None), builder.trunc(left_over, int32), int32(0))
    limits = builder.shuffle_vector(limit, limit, positions([0] * lanes))
    mask = builder.icmp_signed("<", positions(list(range(lanes))), limits)
    takes = ir.FunctionType(vector, [vector.as_pointer(), int32, mask.type, vector])
    name = f"llvm.masked.load.v{lanes}f{kind.bitwidth}.p0"
    masked_load = _codegen.get_or_insert_function(builder.module, takes, name)
    add_products(whole, lambda address: builder.call(masked_load, [address, int32(1), mask, zeros]))

    sums = builder.load(running)
    while lanes := lanes // 2:
        halves = (ir.VectorType(int32, lanes)(list(range(first, first + lanes))) for first in (0, lanes))
        sums = builder.fadd(*(builder.shuffle_vector(sums, sums, half) for half in halves))
    return context.cast(builder, builder.extract_element(sums, int32(0)), kind, numba.float64)


def _dot(_context: Any, first: Any, second: Any, n: Any) -> Any:
    """Sum the first n products of two contiguous vectors of one float type, in the same order on any processor."""
    are_vectors = all(array.ndim == 1 and array.layout == "C" for array in (first, second))
    if are_vectors and first.dtype == second.dtype and first.dtype in (numba.float32, numba.float64):
        return numba.float64(first, second, n), _emit_dot
    return None


dot: Callable[[Any, Any, Any], float] = _intrinsic(_dot)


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
