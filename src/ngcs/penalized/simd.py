"""Inner products and scaled subtraction on vectors padded to whole cache lines.

The solver's vectors are a few hundred entries long, where the loops that Numba vectorises by itself
spend most of their time on overlap checks and leftover entries. These have neither. LLVM maps the
64-byte vectors to whatever registers the processor has.
"""

from itertools import product
from math import prod
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numpy.typing import DTypeLike, NDArray

from ngcs._compute.memory import require_memory
from ngcs._compute.simd import aligned_zeros

_LINE = 64  # bytes
_FLAGS = ("reassoc", "contract")
# Numba's annotations count the typing context, which callers do not pass, as an argument.
intrinsic: Any = extending.intrinsic


def padded_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray:
    """Zeros whose last axis is lengthened so that each row starts and ends on a cache line."""
    itemsize, n_rows = np.dtype(dtype).itemsize, prod(shape[:-1])
    length = shape[-1] + -shape[-1] % (_LINE // itemsize)
    if (n_bytes := n_rows * length * itemsize) > 2**26:  # small blocks are not worth the query
        require_memory(n_bytes, "Penalised regression")
    return aligned_zeros(n_rows, length, dtype).reshape(*shape[:-1], length)


def padded_copy(array: NDArray, shape: tuple[int, ...], dtype: DTypeLike | None = None) -> NDArray:
    """Copy `array` into the leading corner of padded zeros."""
    copy = padded_zeros(shape, dtype or array.dtype)
    copy[tuple(map(slice, array.shape))] = array
    return copy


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


@intrinsic
def dots(_: Any, xs: Any, ys: Any) -> Any:
    """Every x'y for two tuples of rows made by `padded_zeros`, as one tuple ordered by x, then y.

    Each row is read once, and all the sums stay in registers.
    """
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


@intrinsic
def subtract_multiple(_: Any, scale: Any, x: Any, y: Any) -> Any:
    """y -= scale * x, for rows made by `padded_zeros`, up to the end of y's last cache line."""
    _common_type(x, y)

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        vector, count, pointers = _lines(context, builder, x, arguments[1:])
        first = builder.insert_element(vector(None), arguments[0], ir.IntType(32)(0))
        everywhere = ir.VectorType(ir.IntType(32), vector.count)(None)
        scales = builder.shuffle_vector(first, first, everywhere)
        with cgutils.for_range(builder, count) as loop:
            source, target = (builder.gep(start, [loop.index]) for start in pointers)
            term = builder.fmul(scales, builder.load(source), flags=_FLAGS)
            builder.store(builder.fsub(builder.load(target), term, flags=_FLAGS), target)

    return types.void(x.dtype, x, y), generate
