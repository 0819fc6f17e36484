"""Derivatives by finite differences, for densities that come without them.

SciPy's `differentiate` needs a vectorised function and a first step that suits it. A log density
may have any width, and an edge to its support nearby, so the steps are found here by trial.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from logitbook.links import Array

LEVELS = 10  # the step is halved this many times


def width(f: Callable[[Array], float], point: Array, direction: Array) -> float:
    """A step along ``direction`` over which f is finite, and bends by at most about one."""
    centre = f(point)

    def bend(step: float) -> float:
        return abs(f(point + step * direction) + f(point - step * direction) - 2 * centre)

    # The bend must stand clear of the rounding error in f.
    enough = max(0.05, 1e-9 * abs(centre))
    step = 1.0
    for _ in range(200):
        if bend(step) <= 4 * enough:
            break
        step /= 2
    for _ in range(60):
        if not bend(2 * step) <= 4 * enough:
            break
        step *= 2
    return step


def slopes(f: Callable[[Array], Any], point: Array, steps: Array) -> Array:
    """The derivative of f, a number or a vector, along each row of ``steps``."""
    return np.array(
        [_limit(lambda h, s=s: (f(point + h * s) - f(point - h * s)) / (2 * h))[0] for s in steps]  # type: ignore[misc]
    )


def curvatures(f: Callable[[Array], float], point: Array, steps: Array) -> tuple[Array, float]:
    """The second derivatives of f along pairs of rows of ``steps``, and their largest error."""
    centre = f(point)

    def along(s: Array) -> tuple[Array, float]:
        return _limit(lambda h: (f(point + h * s) + f(point - h * s) - 2 * centre) / h**2)

    size = len(steps)
    result, errors = np.empty((size, size)), np.zeros((size, size))
    for i in range(size):
        result[i, i], errors[i, i] = along(steps[i])
        for j in range(i):  # the curvature half-way between two steps gives their cross term
            between, errors[i, j] = along((steps[i] + steps[j]) / 2)
            result[i, j] = result[j, i] = 2 * between - (result[i, i] + result[j, j]) / 2
    return result, float(errors.max())


def _limit(quotient: Callable[[float], Any]) -> tuple[Array, float]:
    """The limit as h → 0 of a quotient that is even in h, with an estimate of its error.

    Richardson's extrapolation cancels the terms in h², h⁴, ..., and the entry of its table that
    agrees best with its neighbours is taken (Ridders' method).
    """
    above = [quotient(1.0)]
    best, least = above[0], np.inf
    for level in range(1, LEVELS + 1):
        row = [quotient(0.5**level)]
        for order, coarser in enumerate(above, start=1):
            row.append(row[-1] + (row[-1] - coarser) / (4**order - 1))
            error = np.abs(row[-1] - coarser).max()
            if error < least:
                best, least = row[-1], error
        if least < 1e-13:
            break
        above = row
    return best, float(least)
