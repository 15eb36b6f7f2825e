"""One vector instruction for the kernels: add a multiple of a few adjacent numbers to as many others.

Histograms do this once for each row. The compiler vectorises only long loops, and these have 4 or 8 steps.
"""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from rulegen.learners.common.problem import Array

LANES = 8


def _instruction(lanes: int, adds: bool) -> Callable[[Array, Any, Any, Array, Any, Any, Any], None]:
    """`to[row, at : at + lanes] += factor * source[source_row, start : start + lanes]`, or `=`. Unchecked."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def vector_at(first: int) -> Any:
            kind = signature.args[first]
            array = context.make_array(kind)(context, builder, values[first])
            place = [
                context.cast(builder, values[at], signature.args[at], types.intp)
                for at in (first + 1, first + 2)
            ]
            pointer = cgutils.get_item_pointer(context, builder, kind, array, place)
            return builder.bitcast(
                pointer, ir.VectorType(context.get_value_type(kind.dtype), lanes).as_pointer()
            )

        to, kind = vector_at(0), signature.args[0].dtype
        total, added = builder.load(to, align=4), builder.load(vector_at(3), align=4)
        factor = context.cast(builder, values[6], signature.args[6], kind)
        factors = ir.Constant(total.type, None)
        for lane in range(lanes):
            factors = builder.insert_element(factors, factor, ir.IntType(32)(lane))
        added = added if added.type == total.type else builder.fpext(added, total.type)
        added = builder.fmul(added, factors)
        builder.store(builder.fadd(total, added) if adds else added, to, align=4)

    def add(_: Any, to: Any, row: Any, at: Any, source: Any, source_row: Any, start: Any, factor: Any) -> Any:
        return types.void(to, row, at, source, source_row, start, factor), generate

    return cast(Any, intrinsic(add))  # type: ignore[no-any-return]


add_4, add_8, copy_8 = _instruction(4, True), _instruction(LANES, True), _instruction(LANES, False)
