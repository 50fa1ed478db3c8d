"""Blocks of 64 columns, whose rows the kernels handle as single values.

`row` loads a row into vector registers, where + - * / work lane by lane, with another row or with
a number on the right. Rows of two precisions give the wider. Without the compiler they are arrays.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike, NDArray

from ngcs._compute.simd import aligned_zeros, compiled_as, in_every_lane

LANES = 64


def as_block(table: np.ndarray, dtype: DTypeLike = np.float32) -> np.ndarray:
    """A copy of up to `LANES` columns, padded with zeros."""
    block = aligned_zeros(len(table), LANES, dtype)
    block[:, : table.shape[1]] = table
    return block


class _Row(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Row({dtype})")


def _vector(kind: Any) -> Any:
    return ir.VectorType(ir.FloatType() if kind.dtype == types.float32 else ir.DoubleType(), LANES)


@register_model(_Row)
class _RowModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Row) -> None:
        super().__init__(manager, kind, _vector(kind))


def _converted(context: Any, builder: Any, value: Any, kind: Any, target: Any) -> Any:
    if not isinstance(kind, _Row):
        return in_every_lane(
            builder, _vector(target), context.cast(builder, value, kind, target.dtype)
        )
    convert = builder.fpext if target.dtype == types.float64 else builder.fptrunc
    return convert(value, _vector(target))


def _define(symbol: Any, instruction: str) -> None:
    def result(left: Any, right: Any) -> Any:
        if isinstance(left, _Row) and isinstance(right, _Row | types.Number):
            return right if right == _Row(types.float64) else left
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        operands = (
            _converted(context, builder, value, kind, signature.return_type)
            for value, kind in zip(arguments, signature.args, strict=True)
        )
        return getattr(builder, instruction)(*operands, flags=["contract"])

    type_callable(symbol)(lambda _: result)
    for right in (_Row, types.Number):
        lower_builtin(symbol, _Row, right)(generate)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    block, index = signature.args[:2]
    if (block.ndim, block.layout) != (2, "C"):
        raise TypeError("Expected a C-contiguous block.")
    data = context.make_array(block)(context, builder, arguments[0]).data
    index = context.cast(builder, arguments[1], index, types.intp)
    first = builder.gep(data, [builder.mul(index, index.type(LANES))])
    return builder.bitcast(first, _vector(block).as_pointer())


def _emit_row(_: Any, block: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=1)

    return _Row(block.dtype)(block, index), generate


@compiled_as(_emit_row)
def row(block: NDArray, index: int) -> NDArray:
    """``block[index]``, for an array of `LANES` columns. No bounds are checked."""
    return block[index].copy()


def _emit_set_row(_: Any, block: Any, index: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        converted = _converted(context, builder, arguments[2], values, block)
        builder.store(converted, _address(context, builder, signature, arguments), align=1)

    return types.void(block, index, values), generate


@compiled_as(_emit_set_row)
def set_row(block: NDArray, index: int, values: NDArray) -> None:
    """``block[index] = values``."""
    block[index] = values


def _emit_zeros(_: Any, block: Any) -> Any:
    return _Row(block.dtype)(block), lambda *_: _vector(block)(None)


@compiled_as(_emit_zeros)
def zeros(block: NDArray) -> NDArray:
    """A row of zeros in the precision of `block`."""
    return np.zeros(LANES, block.dtype)


def _emit_root(_: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(_vector(values), [_vector(values)])
        name = f"llvm.sqrt.v{LANES}f{values.dtype.bitwidth}"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)

    return values(values), generate


@compiled_as(_emit_root)
def root(values: NDArray) -> NDArray:
    """The square roots of a row."""
    return np.sqrt(values)


def _emit_where_positive(_: Any, signs: Any, chosen: Any, other: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        is_positive = builder.fcmp_ordered(">", arguments[0], _vector(signs)(None))
        return builder.select(is_positive, *arguments[1:])

    return chosen(signs, chosen, chosen), generate


@compiled_as(_emit_where_positive)
def where_positive(signs: NDArray, chosen: NDArray, other: NDArray) -> NDArray:
    """The lanes of `chosen` where `signs` is positive, and elsewhere those of `other`."""
    return np.where(signs > 0, chosen, other)
