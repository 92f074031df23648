"""Arithmetic on whole matrix rows held in vector registers, for use inside kernels.

A loop over 100 floats spends more on its set-up than on its sums. Here a row is one LLVM vector, which the
compiler splits into whatever registers the processor has. Its width must be known when compiling, so it
travels as the length of a tuple, `lines`: one entry for each cache line of the row.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LINE_FLOATS = 16  # float32 values in a 64-byte cache line
_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_FUSED = ("contract",)


class Row(types.Type):  # type: ignore[misc]
    """Numba's type for a row of `width` float32 values."""

    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"Row({width})")


@register_model(Row)
class _RowModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, row: Row) -> None:
        super().__init__(manager, row, ir.VectorType(_FLOAT, row.width))


def _address(context: Any, builder: Any, signature: Any, arguments: Any, width: int) -> Any:
    """Where row `arguments[1]` of the matrix `arguments[0]` starts."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    start = builder.gep(data, [builder.mul(index, index.type(width))])
    return builder.bitcast(start, ir.VectorType(_FLOAT, width).as_pointer())


def _lanes(builder: Any, vector: Any, lanes: Any) -> Any:
    chosen = list(lanes)
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INT, len(chosen)), chosen))


@intrinsic
def load(_: Any, matrix: Any, index: Any, lines: Any) -> Any:
    """`matrix[index]`"""
    width = len(lines) * LINE_FLOATS

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments, width), align=4)

    return Row(width)(matrix, index, lines), generate


@intrinsic
def store(_: Any, matrix: Any, index: Any, row: Any) -> Any:
    """`matrix[index] = row`"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments, row.width), align=4)

    return types.void(matrix, index, row), generate


@intrinsic
def prefetch(_: Any, matrix: Any, index: Any, lines: Any) -> Any:
    """Start fetching `matrix[index]` into the cache."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        row = _address(context, builder, signature, arguments, len(lines) * LINE_FLOATS)
        start = builder.bitcast(row, cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        to_write, keep_close, is_data = _INT(1), _INT(3), _INT(1)
        for line in range(len(lines)):
            builder.call(fetch, [builder.gep(start, [_INT(line * LINE_FLOATS * 4)]), to_write, keep_close, is_data])

    return types.void(matrix, index, lines), generate


@intrinsic
def dot(_: Any, a: Any, b: Any) -> Any:
    """`a @ b`, summed in a fixed order."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        total = None
        for start in range(0, a.width, LINE_FLOATS):
            left, right = (_lanes(builder, row, range(start, start + LINE_FLOATS)) for row in arguments)
            product = builder.fmul(left, right, flags=_FUSED)
            total = product if total is None else builder.fadd(total, product, flags=_FUSED)
        for half in (8, 4, 2, 1):
            total = builder.fadd(_lanes(builder, total, range(half)), _lanes(builder, total, range(half, 2 * half)))
        return builder.extract_element(total, _INT(0))

    return types.float32(a, b), generate


@intrinsic
def add_scaled(_: Any, a: Any, scale: Any, b: Any) -> Any:
    """`a + scale * b`"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        one = builder.insert_element(ir.Constant(ir.VectorType(_FLOAT, 1), None), arguments[1], _INT(0))
        product = builder.fmul(_lanes(builder, one, [0] * a.width), arguments[2], flags=_FUSED)
        return builder.fadd(arguments[0], product, flags=_FUSED)

    return a(a, types.float32, b), generate
