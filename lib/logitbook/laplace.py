"""The Laplace approximation: the Gaussian that matches a density's peak and its curvature there."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import cho_solve, solve_triangular

from logitbook._support.arrays import Array, Frozen
from logitbook._support.checks import as_count, as_finite
from logitbook._support.density import Density
from logitbook._support.messages import require_within
from logitbook.errors import ConvergenceError, NotAMaximumError
from logitbook.newton import cholesky, minimize

__all__ = ["Laplace", "laplace_approximation", "log_normalizer"]

MAX_ROUNDS = 12
STEPS_PER_ROUND = 25
MAX_STALLS = 2  # rounds that may end for want of a step that leads uphill
# The most variables for each source of the curvature. From log_f alone it takes 10 D² calls.
MAX_FROM_VALUES, MAX_FROM_GRADIENT, MAX_FROM_HESSIAN = 200, 1000, 3000


def log_normalizer(log_peak: float, log_det_precision: float, dimension: int) -> float:
    r"""The log of the volume under a Gaussian peak of height :math:`f(z_0)` and precision A.

    .. math:: \ln Z = \ln f(z_0) + \frac{D}{2} \ln 2\pi - \frac12 \ln |A|

    Examples
    --------
    >>> round(log_normalizer(0.0, 0.0, 2), 4)  # ln 2π
    1.8379
    """
    return float(log_peak + 0.5 * dimension * math.log(2 * math.pi) - 0.5 * log_det_precision)


@dataclass(frozen=True, eq=False)
class Laplace(Frozen):
    r"""The Gaussian :math:`q(z) = \mathcal N(z \mid z_0, A^{-1})` at a mode of f.

    Attributes
    ----------
    mode : (D,) array
    precision, covariance : (D, D) arrays
        :math:`A = -\nabla \nabla \ln f(z_0)`, and its inverse.
    log_normalizer : float
        The estimate of :math:`\ln \int f(z)\,dz`.
    """

    mode: Array
    precision: Array
    covariance: Array
    log_normalizer: float

    def sample(self, n: int, *, seed: int | np.random.Generator | None = None) -> Array:
        """Draws from q, of shape (n, D)."""
        z = np.random.default_rng(seed).standard_normal((as_count(n, "n"), len(self.mode)))
        # With A = L Lᵀ, the vector L⁻ᵀ z has the covariance A⁻¹.
        factor = np.linalg.cholesky(self.precision)
        return self.mode + solve_triangular(factor, z.T, lower=True, trans="T").T


def laplace_approximation(
    log_f: Callable[[Array], Any],
    start: ArrayLike,
    *,
    gradient: Callable[[Array], Any] | None = None,
    hessian: Callable[[Array], Any] | None = None,
) -> Laplace:
    r"""Climb from ``start`` to a mode of f, and fit a Gaussian there.

    Parameters
    ----------
    log_f : callable
        The log of a smooth density, not necessarily normalised. It takes a (D,) array, and may
        return NaN or minus infinity outside its support.
    start : (D,) array, or a number if D is 1
        Of several modes, the one found depends on this.
    gradient, hessian : callable, optional
        The derivatives of ``log_f``, of shapes (D,) and (D, D). Those not given come from finite
        differences, good to about eight digits if ``log_f`` is of moderate size. Those given are
        checked against ``log_f``.

    Returns
    -------
    Laplace

    Raises
    ------
    NotAMaximumError
        At a saddle, a minimum, or a peak that is flat in some direction.
    ConvergenceError
        If no mode is reached, or the density is not smooth there.
    ValueError
        If D is above 200 with no derivatives, 1,000 with the gradient, or 3,000 with the Hessian.

    Examples
    --------
    Stirling's estimate of 5! = 120, the integral of :math:`z^5 e^{-z}`:

    >>> q = laplace_approximation(lambda z: 5 * np.log(z[0]) - z[0], [1.0])
    >>> q.mode.round(6).tolist(), round(math.exp(q.log_normalizer), 3)
    ([5.0], 118.019)
    """
    point = np.atleast_1d(as_finite(start, "start"))
    if point.ndim != 1 or point.size == 0:
        raise ValueError(f"start must be a non-empty vector, but its shape is {point.shape}.")
    if hessian:
        limit, remedy = MAX_FROM_HESSIAN, "Use fewer variables."
    elif gradient:
        limit, remedy = MAX_FROM_GRADIENT, f"With hessian too it is {MAX_FROM_HESSIAN:,}."
    else:
        limit, remedy = MAX_FROM_VALUES, f"With gradient it is {MAX_FROM_GRADIENT:,}."
    require_within(point.size, limit, "The number of variables in start", remedy)
    density = Density(log_f, gradient, hessian)
    with np.errstate(all="ignore"):  # the search may step outside the support, and back
        density.check_start(point)
        mode, axes, curvature = _climb(density, point)
        density.check_peak(mode, axes)
        log_peak = density.value(mode)
    # z = mode + u @ axes, and ``curvature``, the precision of u, is close to the identity.
    factor = np.linalg.cholesky(curvature)
    root = np.linalg.solve(axes, factor)
    covariance = axes.T @ cho_solve((factor, True), axes)
    log_det = 2 * (np.log(factor.diagonal()).sum() - np.linalg.slogdet(axes).logabsdet)
    return Laplace(
        mode,
        root @ root.T,
        (covariance + covariance.T) / 2,
        log_normalizer(log_peak, log_det, len(mode)),
    )


def _climb(density: Density, point: Array) -> tuple[Array, Array, Array]:
    """A mode, axes (rows) about one standard deviation long, and the precision along them.

    Each round searches along the axes that the last one found, so that neither the units nor a
    narrow ridge matter. It ends when the curvature is what the round before predicted.
    """
    axes = density.steps(point, np.eye(len(point)))
    stationary, stalls = False, 0
    for _ in range(MAX_ROUNDS):
        search = minimize(
            density.objective(point, axes),
            np.zeros(len(point)),
            tolerance=density.resolution(point, axes),
            max_steps=STEPS_PER_ROUND,
            value=partial(density.depth, point, axes),
        )
        point, curvature = point + search.weights @ axes, search.last.hessian
        if not (np.isfinite(curvature).all() and np.isfinite(point).all()):
            break
        confirming = stationary and len(search.history) == 1
        stationary = search.converged
        factor = cholesky(curvature)
        if factor is not None:
            # On a flat top, such as -z⁴, even a negligible step changes the curvature.
            if stationary and confirming and np.allclose(factor, np.eye(len(point)), atol=0.01):
                return point, axes, curvature
            axes = solve_triangular(factor, axes, lower=True)
        elif stationary:
            break
        stalls += not stationary and len(search.history) <= STEPS_PER_ROUND
        if stalls > MAX_STALLS:
            break
    density.check_derivatives(point, axes)
    if stationary or stalls > MAX_STALLS:
        density.check_rounding(point, density.steps(point, axes))
    if stationary:
        raise NotAMaximumError(
            f"The slope of log_f is zero at {point}, but it does not curve down in every "
            "direction: this is a saddle, a minimum or a flat top. Try another start, or add a "
            "prior that gives the density a peak."
        )
    raise ConvergenceError(
        f"No smooth peak of log_f was found; the search ended at {point}. The density may have "
        "no maximum, or have it at a kink or at the edge of its support. Try another start, or "
        "other coordinates, such as the logarithm of a positive variable."
    )
