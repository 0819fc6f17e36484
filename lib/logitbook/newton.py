"""One damped Newton-Raphson, for any smooth objective."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import lapack

from logitbook._support.arrays import Array
from logitbook.errors import ConvergenceError

__all__ = ["Iterate", "Quadratic", "Search", "minimize", "newton_step"]

SUFFICIENT_DECREASE = 1e-4  # the share of the promised decrease that a step must deliver
ROUNDING = 1e-13  # a relative change in the objective that may be rounding error alone
SHORTEST = 2.0**-100
MAX_DITHERING = 10

Objective = Callable[[Array], tuple[float, Array, Array]]


class Quadratic(NamedTuple):
    """An objective's value, gradient (D,) and Hessian (D, D) at one point."""

    value: float
    gradient: Array
    hessian: Array


class Iterate(NamedTuple):
    """One point on Newton's path.

    ``step_length`` is the fraction of the Newton step that led here: 1 for a full step, 1/2,
    1/4, ... for a damped one, and 0 at the start.
    """

    weights: Array
    objective: float
    gradient_norm: float
    step_length: float


@dataclass(frozen=True, eq=False)
class Search:
    """Where `minimize` ended.

    Attributes
    ----------
    weights : (D,) array
        The last point. After convergence it includes the final, negligible step.
    converged : bool
        Whether that point is stationary.
    history : tuple of Iterate
        Every accepted point, the start first.
    gradients : tuple of (D,) arrays
        The gradient at each of those points.
    last : Quadratic
        The objective at the last of them.
    """

    weights: Array
    converged: bool
    history: tuple[Iterate, ...]
    gradients: tuple[Array, ...]
    last: Quadratic


def cholesky(matrix: Array) -> Array | None:
    """The lower triangular L with L Lᵀ = matrix, or None if it is not positive definite."""
    # LAPACK directly: on small problems SciPy's wrapper takes longer than the factorisation.
    factor, failed = lapack.dpotrf(matrix, lower=True)
    return None if failed or not math.isfinite(sum(factor.diagonal().tolist())) else factor


def step_from_factor(gradient: Array, factor: Array) -> Array:
    """Solve H step = -gradient, given the Cholesky factor of H."""
    return lapack.dpotrs(factor, -gradient, lower=True)[0]


def newton_step(gradient: ArrayLike, hessian: ArrayLike) -> Array:
    r"""The step :math:`-H^{-1} g` to the minimum of the quadratic model.

    Parameters
    ----------
    gradient : (D,) array
    hessian : (D, D) array

    Raises
    ------
    ConvergenceError
        If the Hessian is not positive definite, so that the model has no single minimum.

    Examples
    --------
    >>> newton_step([4.0, -1.0], [[4.0, 0.0], [0.0, 0.25]]).tolist()
    [-1.0, 4.0]
    """
    gradient, hessian = np.asarray(gradient, dtype=float), np.asarray(hessian, dtype=float)
    if gradient.ndim != 1 or hessian.shape != 2 * gradient.shape:
        raise ValueError(
            f"gradient must have shape (D,) and hessian (D, D), not {gradient.shape} and "
            f"{hessian.shape}."
        )
    factor = cholesky(hessian)
    if factor is None or _condition(hessian, factor) > 1e14:
        raise ConvergenceError(
            "The Hessian is not positive definite, so the quadratic model has no single "
            "minimum. Remove the redundant parameters, or add a prior."
        )
    return step_from_factor(gradient, factor)


def minimize(
    objective: Objective,
    start: ArrayLike,
    *,
    scale: float | Array = 1.0,
    tolerance: float = 1e-10,
    max_steps: int = 200,
    max_condition: float | None = None,
    value: Callable[[Array], float] | None = None,
) -> Search:
    r"""Minimise by Newton's steps, :math:`w \leftarrow w - \eta H^{-1} g`.

    The length :math:`\eta` is the first of 1, 1/2, 1/4, ... that lowers the objective enough.

    Parameters
    ----------
    objective : callable
        Takes a (D,) array, and returns the value, the gradient (D,) and the Hessian (D, D).
    start : (D,) array
    scale, tolerance : float
        The search has converged when the full step changes no weight by more than
        ``tolerance * (abs(weight) + scale)``. A small gradient would not do: it also
        vanishes on the way to a minimum at infinity. ``scale`` may have shape (D,).
    max_steps : int
    max_condition : float, optional
        Stop, unconverged, at a Hessian that is conditioned worse than this. By default a
        Hessian that is not positive definite is altered so that the step leads downhill.
    value : callable, optional
        The value alone, to try steps with, if the derivatives are costly.

    Returns
    -------
    Search
        Look at ``converged``: a search that fails still returns its path.

    Examples
    --------
    >>> def cosh(w):
    ...     return np.cosh(w[0] - 2), np.sinh(w - 2), np.cosh(w - 2)[:, None]
    >>> search = minimize(cosh, [0.0])
    >>> search.converged, search.weights.round(12).tolist()
    (True, [2.0])
    """
    weights = np.array(start, dtype=float)
    here = Quadratic(*objective(weights))
    history, gradients = [], []
    length, converged, dithering = 0.0, False, 0
    while True:
        norm = math.sqrt(here.gradient @ here.gradient)
        history.append(Iterate(weights, float(here.value), norm, length))
        gradients.append(here.gradient)
        step = _direction(here, max_condition)
        if step is None:
            break
        size = (np.abs(step) / (np.abs(weights) + scale)).max()
        if size <= tolerance:
            weights, converged = weights + step, True
            break
        if len(history) > max_steps or dithering > MAX_DITHERING:
            break
        accepted = _backtrack(objective, value, weights, here, step, tolerance / size)
        if accepted is None:
            break
        weights, there, length = accepted
        # To and fro with no gain means that rounding error steers, and more steps will not help.
        no_gain = there.value >= here.value - ROUNDING * abs(here.value)
        dithering += bool(no_gain and there.gradient @ step > 0)
        here = there
    return Search(weights, converged, tuple(history), tuple(gradients), here)


def _condition(hessian: Array, factor: Array) -> float:
    """A lower bound on the condition number that does not depend on the weights' units."""
    return max((hessian.diagonal() / factor.diagonal() ** 2).tolist())


def _direction(here: Quadratic, max_condition: float | None) -> Array | None:
    """The full step, or None if there is none to trust."""
    if not math.isfinite(here.value):
        return None
    factor = cholesky(here.hessian)
    if factor is None:
        return _downhill(here) if max_condition is None else None
    if max_condition is not None and _condition(here.hessian, factor) > max_condition:
        return None
    return step_from_factor(here.gradient, factor)


def _downhill(here: Quadratic) -> Array | None:
    """Newton's step with every curvature made positive: away from a saddle, not towards it."""
    if not np.isfinite(here.hessian).all():
        return None
    curvatures, axes = np.linalg.eigh(here.hessian)
    floor = 1e-10 * np.abs(curvatures).max() or 1.0
    return -axes @ (axes.T @ here.gradient / np.maximum(np.abs(curvatures), floor))


def _backtrack(
    objective: Objective,
    value: Callable[[Array], float] | None,
    weights: Array,
    here: Quadratic,
    step: Array,
    negligible: float,
) -> tuple[Array, Quadratic, float] | None:
    """Halve the step until the objective falls: the new point, its quadratic and the length."""
    slope = float(here.gradient @ step)
    length = 1.0
    while math.isfinite(slope) and length > max(negligible, SHORTEST):
        trial = weights + length * step
        enough = here.value + ROUNDING * abs(here.value) + SUFFICIENT_DECREASE * length * slope
        if value is None or value(trial) <= enough:
            there = Quadratic(*objective(trial))
            if there.value <= enough:
                return trial, there, length
        length /= 2
    return None
