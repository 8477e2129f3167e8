"""Working space for generated code, which cannot allocate arrays."""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


@intrinsic(prefer_literal=True)
def floats_on_stack(_: Any, count: Any) -> Any:
    """A pointer to `count` floats, which must be a literal. It lasts until its caller returns."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = context.get_data_type(types.float64)
        return cgutils.alloca_once(builder, kind, size=count.literal_value)

    return types.CPointer(types.float64)(count), build
