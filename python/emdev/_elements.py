"""How NumPy's dtypes relate to the core's element types."""

import sys
from functools import cache
from typing import Any, cast

import numpy as np
from numpy.typing import DTypeLike

from . import _core

# By the header's constants: "uchar", "float4", "bfloat16x2".
TYPE_CODES: dict[str, int] = {
    name.removeprefix("TYPE_").lower(): code
    for name, code in vars(_core).items()
    if name.startswith("TYPE_") and name != "TYPE_COUNT"
}

_LANE_CHARS = {"char": "b", "uchar": "B", "short": "h", "ushort": "H", "int": "i", "uint": "I", "long": "l"}
_LANE_CHARS |= {"ulong": "L", "longlong": "q", "ulonglong": "Q", "float": "f", "half": "e"}
_LANES = {TYPE_CODES[name]: char for name, char in _LANE_CHARS.items()}

# What carries bytes that have no type of their own, widest first.
_CARRIERS = {32: "ulong4", 16: "uint4", 8: "ulong", 4: "uint", 2: "ushort", 1: "uchar"}


@cache
def dtype_of(code: int) -> np.dtype[Any]:
    info = _core.type_get_info(code)
    if info.lanes > 1:
        return np.dtype([(field, dtype_of(info.lane_type)) for field in "xyzw"[: info.lanes]])
    if code in _LANES:
        lane: np.dtype[Any] = np.dtype(_LANES[code])
        return lane
    import ml_dtypes  # slow to import, and needed for bfloat16 alone

    return cast("np.dtype[Any]", np.dtype(ml_dtypes.bfloat16))


def _code_of(dtype: np.dtype[Any]) -> int | None:
    may_be_bfloat16 = "ml_dtypes" in sys.modules
    for name, code in TYPE_CODES.items():
        if (may_be_bfloat16 or "bfloat16" not in name) and dtype_of(code) == dtype:
            return code
    return None


class Element:
    """What a launch needs to know of a dtype, worked out once.

    `code` is the core's type, if it has one. Any element can be moved, as `units` values of the type `unit`.
    `sum_format` is the struct format of a scalar type's sum.
    """

    __slots__ = ("code", "dtype", "itemsize", "sum_format", "unit", "units")

    def __init__(self, dtype: np.dtype[Any]) -> None:
        self.dtype = dtype
        self.itemsize = dtype.itemsize
        self.code = _code_of(dtype)
        self.sum_format = {"i": "q", "u": "Q"}.get(dtype.kind, "d")
        if self.code is not None:
            self.unit, self.units = self.code, 1
        else:
            width = next(width for width in _CARRIERS if dtype.itemsize % width == 0)
            self.unit, self.units = TYPE_CODES[_CARRIERS[width]], dtype.itemsize // width


@cache
def _element(dtype: np.dtype[Any]) -> Element:
    if dtype.hasobject:
        raise TypeError(f"dtype {dtype} holds references to Python objects, which cannot go to a device")
    if dtype.itemsize == 0 or dtype.shape:
        raise TypeError(f"dtype {dtype} is not that of one element of a fixed size")
    native = dtype if dtype.isbuiltin else dtype.newbyteorder("=")
    return Element(dtype) if native == dtype else _element(native)


def element_of(dtype: DTypeLike) -> Element:
    """Device memory is in the host's byte order, whichever the dtype has."""
    return _element(np.dtype(dtype))
