"""The decorators that compile, and the few operations that Numba would not turn into fast machine code."""

from contextlib import suppress
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic, register_jitable

f32 = np.float32

# Unless inlined, a kernel that calls another rounds differently when just compiled than when cached.
_OPTIONS: dict[str, Any] = {
    "fastmath": True,
    "error_model": "numpy",
    "forceinline": True,
    "no_cfunc_wrapper": True,
}

# A part of kernels, for which no entry from Python is compiled.
inlined: Any = register_jitable(**_OPTIONS, _nrt=False)


def kernel(function: Any) -> Any:
    """Compile a loop that releases the GIL, so that threads run it side by side.

    It cannot make arrays, so its caller does: Numba would compile NumPy's functions for each type and shape,
    and count the references to every row, which doubles the wait after an install.
    """
    return _compiled(function, _nrt=False)


def allocating_kernel(function: Any) -> Any:
    """A kernel that may make arrays and call `np.dot`, and is slower to compile."""
    return _compiled(function, _nrt=True)


def _compiled(function: Any, **options: Any) -> Any:
    compiled = njit(function, nogil=True, **_OPTIONS, **options)
    # Numba refuses when it can write to no folder, as in a read-only container. Each process then compiles.
    with suppress(RuntimeError):
        compiled.enable_caching()
    return compiled


def aligned_zeros(shape: tuple[int, int]) -> Any:
    """A float32 matrix that starts a cache line. NumPy's own start anywhere, so a row may straddle two."""
    room = np.zeros(shape[0] * shape[1] + 16, f32)
    return room[-room.ctypes.data % 64 // 4 :][: shape[0] * shape[1]].reshape(shape)


def _call(builder: Any, name: str, result: Any, arguments: list[Any], **flags: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    declare: Any = cgutils.get_or_insert_function
    return builder.call(declare(builder.module, signature, name), arguments, **flags)


def _larger(_typing: Any, _a: Any, _b: Any) -> Any:
    """The larger of two float32. A loop over Python's `max` is not vectorised."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return _call(builder, "llvm.maxnum.f32", ir.FloatType(), list(arguments), fastmath=("fast",))

    return types.float32(types.float32, types.float32), emit


def _from_bits(_typing: Any, _bits: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], ir.FloatType())

    return types.float32(types.int32), emit


def _prefetch(_typing: Any, _address: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        read, keep_close, data = (ir.IntType(32)(flag) for flag in (0, 3, 1))
        pointer = builder.inttoptr(arguments[0], cgutils.voidptr_t)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), [pointer, read, keep_close, data])

    return types.void(types.intp), emit


larger: Any = intrinsic(_larger)
from_bits: Any = intrinsic(_from_bits)
prefetch: Any = intrinsic(_prefetch)


@inlined
def prefetch_row(matrix: Any, row: int) -> None:
    """Start loading a row that will soon be needed. Sparse loops otherwise spend their time waiting."""
    start = np.intp(matrix.ctypes.data) + row * matrix.strides[0]
    for offset in range(0, min(matrix.strides[0], 512) + 63, 64):
        prefetch(start + offset)


@inlined
def exp(x: Any) -> Any:
    """exp(x) for x ≤ 0, to float32 accuracy. Unlike the C library's, it is vectorised."""
    # The floor keeps later products clear of denormal numbers, which are very slow.
    x = larger(x, f32(-50.0))
    twos = np.rint(x * f32(1.4426950408889634))
    r = x - twos * f32(0.6931471805599453)
    series = f32(1 / 24) + r * (f32(1 / 120) + r * f32(1 / 720))
    series = f32(1) + r * (f32(1) + r * (f32(1 / 2) + r * (f32(1 / 6) + r * series)))
    return series * from_bits(np.int32((np.int32(twos) + 127) << 23))


@inlined
def add_scaled(target: Any, scale: Any, source: Any) -> None:
    for j in range(target.size):
        target[j] += scale * source[j]


@inlined
def dot(left: Any, right: Any) -> Any:
    total = f32(0)
    for j in range(left.size):
        total += left[j] * right[j]
    return total
