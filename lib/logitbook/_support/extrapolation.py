"""Derivatives by finite differences, for densities that come without them.

SciPy's `differentiate` needs a vectorised function and a first step that suits it. A log density
may have any width, and an edge to its support nearby, so the steps are found here by trial.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from logitbook._support.arrays import Array
from logitbook._support.rounding import EPSILON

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
    noise = EPSILON * np.abs(f(point)).max()

    def along(s: Array) -> Array:
        return _limit(lambda h: (f(point + h * s) - f(point - h * s)) / (2 * h), noise, 1)[0]

    return np.array([along(step) for step in steps])


def bends(f: Callable[[Array], float], point: Array, steps: Array) -> tuple[Array, Array]:
    """The second derivative of f along each row of ``steps``, and an estimate of its error."""
    centre = f(point)
    noise = 2 * EPSILON * abs(centre)

    def along(s: Array) -> tuple[Array, float]:
        return _limit(lambda h: (f(point + h * s) + f(point - h * s) - 2 * centre) / h**2, noise, 2)

    values, errors = np.array([along(step) for step in steps]).T
    return values, errors


def curvatures(f: Callable[[Array], float], point: Array, steps: Array) -> Array:
    """The matrix of second derivatives of f along pairs of rows of ``steps``."""
    # The bend half-way between two steps, less their own, gives their cross term.
    between = np.empty((len(steps), len(steps)))
    for i, step in enumerate(steps):
        between[i, i:] = between[i:, i] = bends(f, point, (step + steps[i:]) / 2)[0]
    return 2 * between - np.add.outer(between.diagonal(), between.diagonal()) / 2


def _limit(quotient: Callable[[float], Any], noise: float, power: int) -> tuple[Array, float]:
    """The limit as h → 0 of a quotient that is even in h, with an estimate of its error.

    Richardson's extrapolation cancels the terms in h², h⁴, ..., and the entry of its table that
    agrees best with its neighbours is taken (Ridders' method). Rounding adds noise / h**power.
    """
    above = [quotient(1.0)]
    best, least = above[0], np.inf
    for level in range(1, LEVELS + 1):
        h = 0.5**level
        rounding = noise / h**power
        if least <= max(rounding, 1e-13):
            break
        row = [quotient(h)]
        for order, coarser in enumerate(above, start=1):
            row.append(row[-1] + (row[-1] - coarser) / (4**order - 1))
            error = np.abs(row[-1] - coarser).max() + rounding
            if error < least:
                best, least = row[-1], error
        above = row
    return best, float(least)
