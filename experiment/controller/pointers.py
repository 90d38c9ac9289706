"""Calling a kernel by its address, so that the tick is compiled once, whatever kernels there are."""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core.cgutils import voidptr_t

intrinsic: Any = extending.intrinsic


@intrinsic
def pointer(_: Any, record: Any, offset: Any) -> Any:
    """The address that lies `offset` bytes into a record."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.gep(builder.bitcast(arguments[0], voidptr_t), [arguments[1]])

    return types.voidptr(record, types.int64), build


@intrinsic
def call(_: Any, address: Any, first: Any, second: Any, third: Any) -> Any:
    """Call the C function at `address` with three records or pointers."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.VoidType(), [voidptr_t] * 3).as_pointer()
        records = [builder.bitcast(argument, voidptr_t) for argument in arguments[1:]]
        builder.call(builder.inttoptr(arguments[0], kind), records)
        return context.get_dummy_value()

    return types.void(types.int64, first, second, third), build
