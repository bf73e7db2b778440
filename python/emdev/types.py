"""The dtypes of the 37 element types: `uchar`, `half`, `bfloat16`, `float4`, `bfloat16x2` and so on.

A vector type is a structured dtype with the fields x, y, z and w, as far as it has lanes.
"""

from typing import Any

import numpy as np

from ._elements import TYPE_CODES, dtype_of

NAMES = tuple(TYPE_CODES)


def __getattr__(name: str) -> np.dtype[Any]:
    if name not in TYPE_CODES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return dtype_of(TYPE_CODES[name])


def __dir__() -> list[str]:
    return ["NAMES", *NAMES]
