"""Where the search begins."""

import numpy as np

from logitbook.linear.sums import ErrorFunction
from logitbook.links import Array


def warm_start(error: ErrorFunction, scale: Array) -> Array:
    """Zero."""
    return np.zeros(len(scale))
