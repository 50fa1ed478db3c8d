"""Vector instructions for the kernels, and the aligned arrays that they work on.

Numba's own vectoriser keeps running sums in memory, and on short vectors spends most of its time
on overlap checks and leftover entries. LLVM maps the vectors used here to whatever registers the
processor has. Each instruction is written twice: in plain NumPy, which says what it does and runs
when the compiler is off, and as the code that the compiler emits for it.
"""

from collections.abc import Callable
from itertools import product
from math import prod
from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import DTypeLike, NDArray

from ngcs._compute.memory import require_memory

_LINE = 64  # bytes
PANEL_BYTES = 2 * _LINE
_FLAGS = ("reassoc", "contract")


def aligned_zeros(n_rows: int, n_columns: int, dtype: DTypeLike) -> np.ndarray:
    """A zero block that starts on a cache line, so no vector load straddles two."""
    n_bytes = n_rows * n_columns * np.dtype(dtype).itemsize
    raw = np.zeros(n_bytes + _LINE, np.uint8)
    start = -raw.ctypes.data % _LINE
    return raw[start : start + n_bytes].view(dtype).reshape(n_rows, n_columns)


def padded_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray:
    """Zeros whose last axis is lengthened so that each row starts and ends on a cache line."""
    itemsize, n_rows = np.dtype(dtype).itemsize, prod(shape[:-1])
    length = shape[-1] + -shape[-1] % (_LINE // itemsize)
    require_memory(n_rows * length * itemsize, "This fit")
    return aligned_zeros(n_rows, length, dtype).reshape(*shape[:-1], length)


def padded_copy(array: NDArray, shape: tuple[int, ...], dtype: DTypeLike | None = None) -> NDArray:
    """Copy `array` into the leading corner of padded zeros."""
    copy = padded_zeros(shape, dtype or array.dtype)
    copy[tuple(map(slice, array.shape))] = array
    return copy


def compiled_as(emit: Callable) -> Callable[[Callable], Any]:
    """Replace the plain function by the instructions of `emit`, unless the compiler is off."""
    return lambda plain: plain if config.DISABLE_JIT else intrinsic(prefer_literal=True)(emit)


def in_every_lane(builder: Any, vector: Any, value: Any) -> Any:
    """A vector with `value` in every lane."""
    first = builder.insert_element(vector(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), vector.count)(None))


def fetch(builder: Any, address: Any) -> None:
    """Emit the instruction that starts loading `address`."""
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    # For reading, into every cache level, as data.
    options = [cgutils.int32_t(option) for option in (0, 3, 1)]
    builder.call(function, [builder.bitcast(address, cgutils.voidptr_t), *options])


def _emit_prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        fetch(builder, builder.gep(data, [context.cast(builder, arguments[1], index, types.intp)]))

    return types.void(array, index), generate


@compiled_as(_emit_prefetch)
def prefetch(array: NDArray, index: int) -> None:
    """Start loading ``array[index]`` into the cache. An index out of bounds is harmless."""


def _lines(context: Any, builder: Any, kind: Any, arrays: Any) -> tuple[Any, Any, list]:
    """The vector type, how many vectors cover the last array, and a pointer into each array."""
    lanes = 8 * _LINE // kind.dtype.bitwidth
    vector = ir.VectorType(context.get_value_type(kind.dtype), lanes)
    views = [context.make_array(kind)(context, builder, array) for array in arrays]
    length = views[-1].nitems
    count = builder.udiv(builder.add(length, length.type(lanes - 1)), length.type(lanes))
    return vector, count, [builder.bitcast(view.data, vector.as_pointer()) for view in views]


def _common_type(*vectors: Any) -> Any:
    if {(x.ndim, x.layout, x.dtype) for x in vectors} != {(1, "C", vectors[0].dtype)}:
        raise TypeError("Expected contiguous vectors of one type.")
    return vectors[0]


def _emit_dots(_: Any, xs: Any, ys: Any) -> Any:
    kind = _common_type(*xs, *ys)
    pairs = list(product(range(len(xs)), range(len(xs), len(xs) + len(ys))))

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rows = [row for group in arguments for row in cgutils.unpack_tuple(builder, group)]
        vector, count, pointers = _lines(context, builder, kind, rows)
        totals = [cgutils.alloca_once_value(builder, vector(None)) for _ in pairs]
        with cgutils.for_range(builder, count) as loop:
            lines = [builder.load(builder.gep(start, [loop.index])) for start in pointers]
            for total, (a, b) in zip(totals, pairs, strict=True):
                term = builder.fmul(lines[a], lines[b], flags=_FLAGS)
                builder.store(builder.fadd(builder.load(total), term, flags=_FLAGS), total)
        add_lanes = cgutils.get_or_insert_function(
            builder.module,
            ir.FunctionType(vector.element, [vector.element, vector]),
            f"llvm.vector.reduce.fadd.v{vector.count}f{kind.dtype.bitwidth}",
        )
        zero = vector.element(-0.0)
        sums = [builder.call(add_lanes, [zero, builder.load(t)], fastmath=_FLAGS) for t in totals]
        return context.make_tuple(builder, signature.return_type, sums)

    return types.UniTuple(kind.dtype, len(pairs))(xs, ys), generate


@compiled_as(_emit_dots)
def dots(xs: tuple, ys: tuple) -> tuple:
    """Every x'y for two tuples of rows made by `padded_zeros`. Each row is read once."""
    return tuple(x @ y for x in xs for y in ys)


def _emit_subtract_multiples(_: Any, scales: Any, xs: Any, y: Any) -> Any:
    kind = _common_type(*xs, y)

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        rows = [*cgutils.unpack_tuple(builder, arguments[1]), arguments[2]]
        vector, count, (*sources, start) = _lines(context, builder, kind, rows)
        factors = [
            in_every_lane(builder, vector, x) for x in cgutils.unpack_tuple(builder, arguments[0])
        ]
        with cgutils.for_range(builder, count) as loop:
            target = builder.gep(start, [loop.index])
            line = builder.load(target)
            for factor, source in zip(factors, sources, strict=True):
                term = builder.load(builder.gep(source, [loop.index]))
                line = builder.fsub(line, builder.fmul(factor, term, flags=_FLAGS), flags=_FLAGS)
            builder.store(line, target)

    return types.void(types.UniTuple(kind.dtype, len(xs)), xs, y), generate


@compiled_as(_emit_subtract_multiples)
def subtract_multiples(scales: tuple, xs: tuple, y: NDArray) -> None:
    """For rows made by `padded_zeros`. Compiled, it runs on to the end of y's last cache line."""
    for scale, x in zip(scales, xs, strict=True):
        y -= scale * x[: len(y)]


def _emit_combine_rows(_: Any, weights: Any, panel: Any, outs: Any) -> Any:
    kind = _common_type(*weights, *outs)
    lanes = 8 * PANEL_BYTES // kind.dtype.bitwidth

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        factors, targets = (
            [context.make_array(kind)(context, builder, row).data for row in rows]
            for rows in (cgutils.unpack_tuple(builder, arguments[i]) for i in (0, 2))
        )
        source = context.make_array(panel)(context, builder, arguments[1])
        vector = ir.VectorType(context.get_value_type(kind.dtype), lanes)
        start = builder.bitcast(source.data, vector.as_pointer())
        totals = [cgutils.alloca_once_value(builder, vector(None)) for _ in factors]
        with cgutils.for_range(builder, builder.extract_value(source.shape, 0)) as loop:
            row = builder.load(builder.gep(start, [loop.index]), align=_LINE)
            for total, factor in zip(totals, factors, strict=True):
                factor = in_every_lane(
                    builder, vector, builder.load(builder.gep(factor, [loop.index]))
                )
                term = builder.fmul(factor, row, flags=_FLAGS)
                builder.store(builder.fadd(builder.load(total), term, flags=_FLAGS), total)
        for total, target in zip(totals, targets, strict=True):
            target = builder.bitcast(target, vector.as_pointer())
            builder.store(builder.load(total), target, align=_LINE)

    return types.void(weights, panel, outs), generate


@compiled_as(_emit_combine_rows)
def combine_rows(weights: tuple, panel: NDArray, outs: tuple) -> None:
    """Several combinations of a panel's rows, which are `PANEL_BYTES` long and are read once."""
    for factors, out in zip(weights, outs, strict=True):
        out[: panel.shape[1]] = factors[: len(panel)] @ panel
