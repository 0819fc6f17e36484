"""A number that knows how far to trust itself."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class Estimate:
    """A value and its error, which are numbers or arrays of one shape.

    Attributes
    ----------
    value : float or ndarray
    error : float or ndarray
        From sampling, one standard error. From quadrature or a grid, an estimate of the absolute
        error, usually a cautious one.

    Examples
    --------
    >>> f"{Estimate(1.23456, 0.002):.3f}"
    '1.235 ± 0.002'
    """

    value: Any
    error: Any

    def __float__(self) -> float:
        return float(self.value)

    def __format__(self, specification: str) -> str:
        pairs = zip(np.ravel(self.value), np.ravel(self.error), strict=True)
        return ", ".join(f"{v:{specification}} ± {e:{specification}}" for v, e in pairs)
