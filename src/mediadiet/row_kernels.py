"""Arithmetic on whole matrix rows held in vector registers, for use inside kernels.

A loop over 100 floats spends more on its set-up than on its sums. Here a row is a fixed number of LLVM
vectors, one for each cache line, which the compiler maps to whatever registers the processor has. That
number must be known when compiling, so it travels as the length of a tuple, `lines`.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from mediadiet.arrays import Floats
from mediadiet.compiling import intrinsic

LINE_FLOATS = 16  # float32 values in a 64-byte cache line
_INT = ir.IntType(32)
_LINE = ir.VectorType(ir.FloatType(), LINE_FLOATS)
_FUSED = ("contract",)


def aligned_zeros(rows: int, columns: int) -> Floats:
    """A matrix whose rows fill whole cache lines, with at least so many columns."""
    width = -(-columns // LINE_FLOATS) * LINE_FLOATS
    flat = np.zeros(rows * width + LINE_FLOATS, np.float32)
    skip = -flat.ctypes.data // flat.itemsize % LINE_FLOATS
    return flat[skip : skip + rows * width].reshape(rows, width)


class Row(types.Type):  # type: ignore[misc]
    """Numba's type for a row of so many cache lines."""

    def __init__(self, lines: int) -> None:
        self.lines = lines
        super().__init__(f"Row({lines})")


@register_model(Row)
class _RowModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, row: Row) -> None:
        super().__init__(manager, row, ir.ArrayType(_LINE, row.lines))


def _addresses(context: Any, builder: Any, signature: Any, arguments: Any, lines: int) -> list[Any]:
    """Where each line of row `arguments[1]` of the matrix `arguments[0]` lies."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    first = builder.gep(builder.bitcast(data, _LINE.as_pointer()), [builder.mul(index, index.type(lines))])
    return [builder.gep(first, [_INT(line)]) for line in range(lines)]


def _paired(builder: Any, a: Any, b: Any) -> Any:
    return zip(cgutils.unpack_tuple(builder, a), cgutils.unpack_tuple(builder, b), strict=True)


def _lanes(builder: Any, vector: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INT, len(lanes)), list(lanes)))


@intrinsic
def load(_: Any, matrix: Any, index: Any, lines: Any) -> Any:
    """`matrix[index]`"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        addresses = _addresses(context, builder, signature, arguments, len(lines))
        return cgutils.pack_array(builder, [builder.load(address, align=4) for address in addresses])

    return Row(len(lines))(matrix, index, lines), generate


@intrinsic
def store(_: Any, matrix: Any, index: Any, row: Any) -> Any:
    """`matrix[index] = row`"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        for line, address in enumerate(_addresses(context, builder, signature, arguments, row.lines)):
            builder.store(builder.extract_value(arguments[2], line), address, align=4)

    return types.void(matrix, index, row), generate


@intrinsic
def prefetch(_: Any, matrix: Any, index: Any, lines: Any) -> Any:
    """Start fetching `matrix[index]` into the cache."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        to_write, keep_close, is_data = _INT(1), _INT(3), _INT(1)
        for address in _addresses(context, builder, signature, arguments, len(lines)):
            builder.call(fetch, [builder.bitcast(address, cgutils.voidptr_t), to_write, keep_close, is_data])

    return types.void(matrix, index, lines), generate


@intrinsic
def dot(_: Any, a: Any, b: Any) -> Any:
    """`a @ b`, summed in a fixed order."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        total, *others = (builder.fmul(*pair, flags=_FUSED) for pair in _paired(builder, *arguments))
        for product in others:
            total = builder.fadd(total, product, flags=_FUSED)
        for half in (8, 4, 2, 1):
            low, high = (_lanes(builder, total, range(start, start + half)) for start in (0, half))
            total = builder.fadd(low, high)
        return builder.extract_element(total, _INT(0))

    return types.float32(a, b), generate


@intrinsic
def add_scaled(_: Any, a: Any, scale: Any, b: Any) -> Any:
    """`a + scale * b`"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(ir.Constant(_LINE, None), arguments[1], _INT(0))
        scales = _lanes(builder, first, [0] * LINE_FLOATS)
        sums = [
            builder.fadd(left, builder.fmul(scales, right, flags=_FUSED), flags=_FUSED)
            for left, right in _paired(builder, arguments[0], arguments[2])
        ]
        return cgutils.pack_array(builder, sums)

    return a(a, types.float32, b), generate
