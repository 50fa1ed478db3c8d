"""Vector instructions for the kernels: chiefly one sparse row times a dense block, in registers.

Numba's own vectoriser keeps the running sum in memory, which is several times slower, and this
product is the inner loop of both the eigensolver and the permutation null.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import DTypeLike


@intrinsic(prefer_literal=True)
def weighted_row_sum(
    typing_context: Any, indices: Any, weights: Any, block: Any, first: Any, width: Any, out: Any
) -> Any:
    """Set ``out[:width] = weights @ block[indices, first:first + width]``.

    `width` is a compile-time constant, all arrays are C-contiguous, and no bounds are checked.
    """
    if not isinstance(width, types.IntegerLiteral) or not weights.dtype == block.dtype == out.dtype:
        return None
    lanes = width.literal_value

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        rows, factors, source, target = (
            context.make_array(signature.args[i])(context, builder, arguments[i])
            for i in (0, 1, 2, 5)
        )
        vector = ir.VectorType(context.get_value_type(block.dtype), lanes)
        everywhere = ir.Constant(ir.VectorType(ir.IntType(32), lanes), None)
        start = builder.gep(source.data, [context.cast(builder, arguments[3], first, types.intp)])
        row_length = builder.extract_value(source.shape, 1)
        total = cgutils.alloca_once_value(builder, vector(None))
        with cgutils.for_range(builder, rows.nitems) as loop:
            row = builder.load(builder.gep(rows.data, [loop.index]))
            row = context.cast(builder, row, indices.dtype, types.intp)
            address = builder.gep(start, [builder.mul(row, row_length)])
            values = builder.load(builder.bitcast(address, vector.as_pointer()), align=1)
            factor = builder.load(builder.gep(factors.data, [loop.index]))
            factor = builder.insert_element(vector(None), factor, ir.IntType(32)(0))
            factor = builder.shuffle_vector(factor, factor, everywhere)
            term = builder.fmul(factor, values, flags=["contract"])
            builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        result = builder.bitcast(target.data, vector.as_pointer())
        builder.store(builder.load(total), result, align=1)

    return types.void(indices, weights, block, first, width, out), generate


@intrinsic
def prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """Start loading ``array[index]`` into the cache. An index out of bounds is harmless."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.gep(data, [context.cast(builder, arguments[1], index, types.intp)])
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        # For reading, into every cache level, as data.
        options = [cgutils.int32_t(option) for option in (0, 3, 1)]
        builder.call(function, [builder.bitcast(address, cgutils.voidptr_t), *options])

    return types.void(array, index), generate


def aligned_zeros(n_rows: int, n_columns: int, dtype: DTypeLike) -> np.ndarray:
    """A zero block that starts on a cache line, so no vector load straddles two."""
    n_bytes = n_rows * n_columns * np.dtype(dtype).itemsize
    raw = np.zeros(n_bytes + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + n_bytes].view(dtype).reshape(n_rows, n_columns)
