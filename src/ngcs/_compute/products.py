"""A sparse matrix times a dense block, with each row's sums kept in vector registers."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from scipy import sparse

from ngcs._compute.compiler import kernel
from ngcs._compute.simd import aligned_zeros, compiled_as, fetch, in_every_lane
from ngcs._compute.threads import parallel_map, spans

STRIP = 16  # a block's width is a multiple of this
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
    matrix, padded = matrix.tocsr(), width + -width % STRIP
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
    entries = matrix.indptr[:-1], matrix.indptr[1:], matrix.indices, matrix.data
    arguments = entries, source, target, number(factor), number(keep)
    if len(matrix.data) <= _ENTRIES_PER_TASK:
        _multiply_add(*arguments, 0, n_rows)
    else:
        tasks = spans(n_rows, n_rows * _ENTRIES_PER_TASK // len(matrix.data) + 1)
        parallel_map(lambda rows: _multiply_add(*arguments, rows.start, rows.stop), tasks)


def project_sparse(
    starts: np.ndarray, stops: np.ndarray, rows: np.ndarray, values: np.ndarray, block: np.ndarray
) -> np.ndarray:
    """Sparse columns, whose entries lie from `starts` to `stops`, times a padded block."""
    products, number = np.zeros((len(starts), block.shape[1]), block.dtype), block.dtype.type
    entries = starts, stops, rows, values
    _multiply_add(entries, block, products, number(1), number(0), 0, len(products))
    return products


def _emit_update_row(
    _: Any, entries: Any, span: Any, source: Any, target: Any, place: Any, scales: Any, lanes: Any
) -> Any:
    if not isinstance(lanes, types.IntegerLiteral):
        return None
    layouts = {array.layout for array in (*entries, source, target)}
    if layouts != {"C"} or not entries[1].dtype == source.dtype == target.dtype:
        raise TypeError("Expected contiguous entries, and C-ordered blocks of their type.")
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
            term = builder.fmul(in_every_lane(builder, vector, factor), values, flags=["contract"])
            return builder.fadd(total, term, flags=["contract"])

        total = cgutils.alloca_once_value(builder, vector(None))
        with cgutils.for_range_slice(builder, start, stop, number(1)) as (entry, _):
            with builder.if_then(cgutils.is_true(builder, fetches)):
                later = strip_of(builder.add(entry, number(_LINES_AHEAD // n_lines)))
                later = builder.bitcast(later, cgutils.voidptr_t)
                for line in range(n_lines):
                    fetch(builder, builder.gep(later, [number(64 * line)]))
            weight = builder.load(builder.gep(weights.data, [entry]))
            builder.store(
                plus(builder.load(total), weight, builder.load(strip_of(entry), align=1)), total
            )
        factor, keep = cgutils.unpack_tuple(builder, arguments[5])
        kept = builder.fmul(
            in_every_lane(builder, vector, keep), builder.load(strip(result, row), align=1)
        )
        builder.store(plus(kept, factor, builder.load(total)), strip(result, row), align=1)

    whole = types.UniTuple(types.intp, 3), types.UniTuple(types.intp, 2)
    return types.void(entries, whole[0], source, target, whole[1], scales, lanes), generate


@compiled_as(_emit_update_row)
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
    (starts, stops), entries, width = matrix[:2], matrix[2:], source.shape[1]
    last_to_fetch = len(entries[0]) - _LINES_AHEAD if source.nbytes > _CACHED_BYTES else 0
    for i in range(start, stop):
        end = np.intp(stops[i])
        span, first = (np.intp(starts[i]), end, np.intp(end < last_to_fetch)), 0
        if width == STRIP:  # apart, so that the compiler knows the rows' length
            _update_row(entries, span, source, target, (i, first), (factor, keep), 16)
            continue
        while first + 4 * STRIP <= width:
            _update_row(entries, span, source, target, (i, first), (factor, keep), 64)
            first += 4 * STRIP
        if first + 2 * STRIP <= width:
            _update_row(entries, span, source, target, (i, first), (factor, keep), 32)
            first += 2 * STRIP
        if first < width:
            _update_row(entries, span, source, target, (i, first), (factor, keep), 16)
