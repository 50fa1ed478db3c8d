"""A sparse matrix times a dense block, with each row's sums kept in vector registers."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from scipy import sparse

from ngcs._compute.compiler import kernel
from ngcs._compute.simd import _compiled_as, _spread, aligned_zeros, weighted_row_sum
from ngcs._compute.threads import parallel_map, spans

LANES = 16  # a block's width is a multiple of this
_ENTRIES_PER_TASK = 2**18
_CACHED_BYTES = 2**22  # a larger block is fetched ahead of need
_LINES_AHEAD = 128
_USES_TO_COPY = 8  # padding a block pays if its rows are read this often


def product(matrix: np.ndarray | sparse.csr_array, block: np.ndarray) -> np.ndarray:
    """``matrix @ block`` in the matrix's precision, in threads."""
    block, width = block.astype(matrix.dtype, copy=False), block.shape[1]
    if isinstance(matrix, np.ndarray):
        result = np.empty((len(matrix), width), matrix.dtype)
        tasks = spans(len(matrix), max(8 * _ENTRIES_PER_TASK // max(len(block), 1), 512))
        parallel_map(lambda rows: np.matmul(matrix[rows], block, out=result[rows]), tasks)
        return result
    matrix, padded = matrix.tocsr(), width + -width % LANES
    if padded > width or not block.flags.c_contiguous:
        if width == 1 or matrix.nnz < _USES_TO_COPY * len(block):
            return matrix @ block
        block, given = aligned_zeros(len(block), padded, block.dtype), block
        block[:, :width] = given
    if len(block) != matrix.shape[1]:
        raise ValueError(f"Cannot multiply shapes {matrix.shape} and {block.shape}.")
    result = aligned_zeros(matrix.shape[0], padded, block.dtype)
    multiply_add(matrix, block, result)
    return result[:, :width]


def multiply_add(
    matrix: sparse.csr_array,
    source: np.ndarray,
    target: np.ndarray,
    factor: float = 1,
    keep: float = 0,
) -> None:
    """target = factor * matrix @ source + keep * target, for C-ordered blocks of its type."""
    n_rows, number = len(target), source.dtype.type
    entries = matrix.indptr, matrix.indices, matrix.data
    arguments = entries, source, target, number(factor), number(keep)
    if len(matrix.data) <= _ENTRIES_PER_TASK:
        _multiply_add(*arguments, 0, n_rows)
    else:
        tasks = spans(n_rows, n_rows * _ENTRIES_PER_TASK // len(matrix.data) + 1)
        parallel_map(lambda rows: _multiply_add(*arguments, rows.start, rows.stop), tasks)


def _emit_update_row(
    _: Any, entries: Any, span: Any, source: Any, target: Any, place: Any, scales: Any, lanes: Any
) -> Any:
    if not isinstance(lanes, types.IntegerLiteral):
        return None
    if {entries[1].dtype, target.dtype} != {source.dtype} or {source.layout, target.layout} != {
        "C"
    }:
        raise TypeError("Expected C-ordered blocks of the matrix's type.")
    n_lines = lanes.literal_value * source.dtype.bitwidth // 512

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        arrays = [*cgutils.unpack_tuple(builder, arguments[0]), *arguments[2:4]]
        indices, weights, block, result = (
            context.make_array(kind)(context, builder, array)
            for kind, array in zip([*entries, source, target], arrays, strict=True)
        )
        start, stop, fetches = cgutils.unpack_tuple(builder, arguments[1])
        row, first = cgutils.unpack_tuple(builder, arguments[4])
        vector = ir.VectorType(context.get_value_type(source.dtype), lanes.literal_value)
        width, number = builder.extract_value(block.shape, 1), start.type

        def strip(array: Any, row: Any) -> Any:
            address = builder.gep(array.data, [builder.add(builder.mul(row, width), first)])
            return builder.bitcast(address, vector.as_pointer())

        def strip_of(entry: Any) -> Any:
            index = builder.load(builder.gep(indices.data, [entry]))
            return strip(block, context.cast(builder, index, entries[0].dtype, types.intp))

        def plus(total: Any, factor: Any, values: Any) -> Any:
            term = builder.fmul(_spread(builder, vector, factor), values, flags=["contract"])
            return builder.fadd(total, term, flags=["contract"])

        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        total = cgutils.alloca_once_value(builder, vector(None))
        with cgutils.for_range_slice(builder, start, stop, number(1)) as (entry, _):
            with builder.if_then(cgutils.is_true(builder, fetches)):
                later = strip_of(builder.add(entry, number(_LINES_AHEAD // n_lines)))
                for line in range(n_lines):
                    address = builder.gep(
                        builder.bitcast(later, cgutils.voidptr_t), [number(64 * line)]
                    )
                    builder.call(prefetch, [address, *map(cgutils.int32_t, (0, 3, 1))])
            weight = builder.load(builder.gep(weights.data, [entry]))
            builder.store(
                plus(builder.load(total), weight, builder.load(strip_of(entry), align=1)), total
            )
        factor, keep = cgutils.unpack_tuple(builder, arguments[5])
        kept = builder.fmul(
            _spread(builder, vector, keep), builder.load(strip(result, row), align=1)
        )
        builder.store(plus(kept, factor, builder.load(total)), strip(result, row), align=1)

    whole = types.UniTuple(types.intp, 3), types.UniTuple(types.intp, 2)
    return types.void(entries, whole[0], source, target, whole[1], scales, lanes), generate


@_compiled_as(_emit_update_row)
def _update_row(
    entries: tuple,
    span: tuple,
    source: np.ndarray,
    target: np.ndarray,
    place: tuple,
    scales: tuple,
    lanes: int,
) -> None:
    """`lanes` cells of the product, from `place` on. `span` ends with whether to fetch ahead."""
    (indices, weights), own = entries, slice(*span[:2])
    row, strip = place[0], slice(place[1], place[1] + lanes)
    total = weights[own] @ source[indices[own], strip]
    target[row, strip] = scales[0] * total + scales[1] * target[row, strip]


@kernel
def _multiply_add(
    matrix: tuple,
    source: np.ndarray,
    target: np.ndarray,
    factor: float,
    keep: float,
    start: int,
    stop: int,
) -> None:
    indptr, entries, width = matrix[0], matrix[1:], source.shape[1]
    last_to_fetch = len(entries[0]) - _LINES_AHEAD if source.nbytes > _CACHED_BYTES else 0
    for i in range(start, stop):
        end = np.intp(indptr[i + 1])
        span, first = (np.intp(indptr[i]), end, np.intp(end < last_to_fetch)), 0
        if width == LANES:  # apart, so that the compiler knows the rows' length
            _update_row(entries, span, source, target, (i, first), (factor, keep), 16)
            continue
        while first + 4 * LANES <= width:
            _update_row(entries, span, source, target, (i, first), (factor, keep), 64)
            first += 4 * LANES
        if first + 2 * LANES <= width:
            _update_row(entries, span, source, target, (i, first), (factor, keep), 32)
            first += 2 * LANES
        if first < width:
            _update_row(entries, span, source, target, (i, first), (factor, keep), 16)


@kernel
def project_sparse(
    starts: np.ndarray, stops: np.ndarray, rows: np.ndarray, values: np.ndarray, block: np.ndarray
) -> np.ndarray:
    """Sparse columns, whose entries lie from `starts` to `stops`, times a padded block."""
    products = np.empty((len(starts), block.shape[1]), block.dtype)
    for column in range(len(products)):
        span = slice(starts[column], stops[column])
        for first in range(0, block.shape[1], LANES):
            target = products[column][first:]
            weighted_row_sum(rows[span], values[span], block, first, LANES, target)
    return products
