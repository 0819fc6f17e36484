"""How far a stored value may be from the one that was meant."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

ROUNDING_ERRORS = 4  # a stored value may be off by this many epsilons of its size,
ARITHMETIC_ERROR = 1e-13  # and by this share of its column's spread, from earlier arithmetic
EPSILON = float(np.finfo(float).eps)


def stored_epsilon(values: NDArray[Any]) -> float:
    """The relative rounding error of a vector. Widening float32 to float64 does not lessen it."""
    if values.dtype.kind != "f":
        return EPSILON
    kind = np.finfo(np.float16 if values.dtype.itemsize == 2 else np.float32)
    with np.errstate(over="ignore"):
        if not all((part.astype(kind.dtype) == part).all() for part in (values[:100], values)):
            return EPSILON
    whole = values == np.rint(values)
    if values.dtype.itemsize < 8:  # small whole numbers are exact in any type
        exact = whole.all() and np.abs(values).max() < 1 / kind.eps
    else:  # so are short fractions, such as 0.5: a rounded value fills its last bits
        exact = not (values[~whole].astype(np.float32).view(np.uint32) & 3).any()
    return EPSILON if exact else float(kind.eps)
