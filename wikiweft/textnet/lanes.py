"""Arithmetic on a row of `WIDTH` doubles at once, for use inside compiled functions.

Numba leaves such short loops scalar. These operations use LLVM's portable vector type instead,
so a running sum stays in the processor's vector registers, whatever their width.

Numba's cache does not notice edits here: touch the modules that import this one.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.extending import models, register_model

WIDTH = 16

_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_CACHE_LINE = 64

# Callers leave out an intrinsic's first argument, which Numba's type hints do not know.
intrinsic: Any = extending.intrinsic


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


_LANES = _Lanes()


def empty_rows(count: int) -> np.ndarray:
    """Uninitialised rows for `load` and `store`, none of which straddles a needless cache line."""
    spare = np.empty(count * WIDTH + _CACHE_LINE // 8)
    skip = -spare.ctypes.data % _CACHE_LINE // 8
    return spare[skip : skip + count * WIDTH].reshape(count, WIDTH)


@intrinsic
def fill(_: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _broadcast(builder, arguments[0])

    return _LANES(types.float64), generate


@intrinsic
def load(_: Any, rows: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8)

    return _LANES(rows, types.int64), generate


@intrinsic
def store(_: Any, rows: Any, row: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)
        return context.get_dummy_value()

    return types.none(rows, types.int64, _LANES), generate


def _elementwise(instruction: str) -> Any:
    def operation(_: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return getattr(builder, instruction)(*arguments)

        return _LANES(_LANES, _LANES), generate

    return intrinsic(operation)


add = _elementwise("fadd")
multiply = _elementwise("fmul")
divide = _elementwise("fdiv")


@intrinsic
def keep(_: Any, lanes: Any, mask: Any) -> Any:
    """Zero the lanes whose bit in ``mask`` is clear."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        masks = _broadcast(builder, arguments[1])
        bits = builder.and_(masks, masks.type([1 << lane for lane in range(WIDTH)]))
        chosen = builder.icmp_unsigned("!=", bits, masks.type(None))
        return builder.select(chosen, arguments[0], _VECTOR(None))

    return _LANES(_LANES, types.int64), generate


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum of the lanes, added pairwise in a fixed order."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = arguments[0]
        while (half := vector.type.count // 2) > 0:
            low, high = (
                builder.shuffle_vector(vector, vector, _positions(range(first, first + half)))
                for first in (0, half)
            )
            vector = builder.fadd(low, high)
        return builder.extract_element(vector, ir.IntType(32)(0))

    return types.float64(_LANES), generate


@intrinsic
def count_bits(_: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), generate


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest set bit."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return types.int64(types.int64), generate


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    rows = context.make_array(signature.args[0])(context, builder, arguments[0])
    first = builder.gep(rows.data, [builder.mul(arguments[1], ir.IntType(64)(WIDTH))])
    return builder.bitcast(first, _VECTOR.as_pointer())


def _broadcast(builder: Any, value: Any) -> Any:
    vector = builder.insert_element(
        ir.VectorType(value.type, WIDTH)(None), value, ir.IntType(32)(0)
    )
    return builder.shuffle_vector(vector, vector, _positions([0] * WIDTH))


def _positions(positions: Any) -> Any:
    return ir.VectorType(ir.IntType(32), len(positions))(list(positions))
