"""Keeping the processor's cache fed. On a large graph a product mostly waits for memory."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

LINE = 8  # float64 numbers in a cache line


def aligned_zeros(*shape: int) -> np.ndarray:
    """Zeros that start on a cache line, so that a row spans as few lines as it can."""
    size = math.prod(shape)
    spare = np.zeros(size + LINE)
    start = -(spare.ctypes.data // spare.itemsize) % LINE
    return spare[start : start + size].reshape(shape)


def _prefetch(_: Any, array: Any, offset: Any) -> Any:
    """In a kernel: start loading ``array.flat[offset]``. It is only a hint, and cannot fault."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        # For reading, into every level of cache, as data.
        flags = map(cgutils.int32_t, (0, 3, 1))
        builder.call(
            cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), [address, *flags]
        )
        return context.get_dummy_value()

    return types.void(array, types.int64), generate


prefetch: Any = intrinsic(_prefetch)
