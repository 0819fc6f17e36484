"""A user's log density: its derivatives, given or not, and checks that they can be trusted."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from logitbook._support import extrapolation
from logitbook._support.arrays import Array
from logitbook._support.rounding import EPSILON
from logitbook.errors import ConvergenceError, NotAMaximumError
from logitbook.newton import Quadratic

AGREEMENT = 1e-3  # between two routes to a derivative, in units of the peak's width
MAX_NOISE = 1e-7  # more rounding error would leave the curvature under four good digits


@dataclass(frozen=True)
class Density:
    """``log_f`` and whichever of its derivatives the user gave. Axes and steps are rows."""

    log_f: Callable[[Array], Any]
    gradient: Callable[[Array], Any] | None
    hessian: Callable[[Array], Any] | None

    def value(self, point: Array) -> float:
        """ln f, which is minus infinity outside the support."""
        try:
            result = self.log_f(point.copy())
        except (OverflowError, ZeroDivisionError):
            return -math.inf
        except ValueError as error:  # math.log raises where numpy.log returns NaN
            if not str(error).startswith(("math domain error", "expected a ")):
                raise
            return -math.inf
        value = float(_shaped(result, (), "log_f"))
        return -math.inf if math.isnan(value) else value

    def steps(self, point: Array, axes: Array) -> Array:
        """The axes, each stretched to a length that suits finite differences at this point."""
        return self._widths(point, axes)[:, None] * axes

    def depth(self, origin: Array, axes: Array, u: Array) -> float:
        """-ln f at the point origin + u @ axes."""
        return -self.value(origin + u @ axes)

    def objective(self, origin: Array, axes: Array) -> Callable[[Array], Quadratic]:
        """`depth` as a function of u, with its derivatives."""

        def negative_log(u: Array) -> Quadratic:
            point = origin + u @ axes
            value = self.value(point)
            if not math.isfinite(value):
                return Quadratic(math.inf, u * np.nan, axes * np.nan)
            slope, curvature = self._derivatives(point, axes)
            return Quadratic(-value, -slope, -(curvature + curvature.T) / 2)

        return negative_log

    def resolution(self, point: Array, axes: Array) -> float:
        """How finely rounding lets the mode be placed, in units of the axes."""
        noise = self._noise(point, axes)
        return min(1e-4, max(1e-10 if self.gradient else 1e-8, 100 * noise))

    def check_start(self, point: Array) -> None:
        """Refuse a start outside the support."""
        if not math.isfinite(self.value(point)):
            raise ValueError(
                f"log_f is not finite at start = {point}. Start where the density is positive."
            )

    def check_derivatives(self, point: Array, axes: Array) -> None:
        """Refuse a gradient or a Hessian that is not that of ``log_f``."""
        if not (self.gradient or self.hessian) or not math.isfinite(self.value(point)):
            return
        steps = self.steps(point, _with_oblique(axes))
        slope, curvature = self._derivatives(point, steps)
        numeric, errors = extrapolation.bends(self.value, point, steps)
        noise = self._noise(point, axes)
        if not errors.max() + noise < AGREEMENT / 100:  # the differences cannot be the judge
            return
        if self.gradient and not _agree(slope, extrapolation.slopes(self.value, point, steps)):
            raise ValueError(_disagrees("gradient", point))
        if not _agree(curvature.diagonal(), numeric):
            raise ValueError(_disagrees("hessian" if self.hessian else "gradient", point))

    def check_rounding(self, point: Array, axes: Array) -> None:
        """Refuse to rely on finite differences that rounding error would spoil."""
        if not (self.gradient and self.hessian) and self._noise(point, axes) > MAX_NOISE:
            raise ConvergenceError(
                f"Rounding error swamps the finite differences at {point}, where log_f is "
                f"{self.value(point):.3g}. Drop large constants from log_f, shift the variables "
                "so that the peak is nearer zero, or give both gradient and hessian."
            )

    def check_peak(self, mode: Array, axes: Array) -> None:
        """Check on ``log_f`` alone that it has a smooth peak, one axis wide in each direction."""
        self.check_rounding(mode, axes)
        self.check_derivatives(mode, axes)
        if self._noise(mode, axes) > MAX_NOISE:
            return
        directions = _with_oblique(axes)
        widths = self._widths(mode, directions)
        if widths.min() < 1e-6:
            raise NotAMaximumError(
                f"log_f has next to no curvature at {mode} in some direction, so no Gaussian "
                "fits it. Add a prior that gives the density a peak."
            )
        errors = extrapolation.bends(self.value, mode, widths[:, None] * directions)[1]
        if not (errors <= AGREEMENT * widths**2).all():
            raise ConvergenceError(
                f"log_f is not smooth at its peak {mode}, or is too noisy to be differentiated. "
                "The Laplace approximation needs a second derivative."
            )

    def _noise(self, point: Array, axes: Array) -> float:
        """The rounding error in ln f, and in the point in units of the axes."""
        offset = (np.abs(point) / np.linalg.norm(axes, axis=0)).max()
        return EPSILON * (abs(self.value(point)) + offset)

    def _widths(self, point: Array, axes: Array) -> Array:
        return np.array([extrapolation.width(self.value, point, axis) for axis in axes])

    def _gradient(self, point: Array) -> Array:
        assert self.gradient is not None
        return _shaped(self.gradient(point.copy()), point.shape, "gradient")

    def _derivatives(self, point: Array, axes: Array) -> tuple[Array, Array]:
        """The first and second derivatives of ln f along the axes."""
        widths = np.ones(len(axes)) if self.gradient and self.hessian else self._widths(point, axes)
        steps = widths[:, None] * axes
        if self.gradient is None:
            slope = extrapolation.slopes(self.value, point, steps)
        else:
            slope = steps @ self._gradient(point)
        if self.hessian is not None:
            curvature = steps @ _shaped(self.hessian(point.copy()), 2 * point.shape, "hessian")
            curvature = curvature @ steps.T
        elif self.gradient is not None:
            curvature = extrapolation.slopes(lambda z: steps @ self._gradient(z), point, steps)
        else:
            curvature = extrapolation.curvatures(self.value, point, steps)
        return slope / widths, curvature / np.outer(widths, widths)


def _with_oblique(axes: Array) -> Array:
    """The axes, and one direction between them all, which tries the cross terms."""
    mixture = np.cos(np.arange(len(axes)))
    return np.vstack([axes, mixture @ axes / np.linalg.norm(mixture)])


def _agree(given: Array, numeric: Array) -> bool:
    return np.allclose(given, numeric, rtol=AGREEMENT, atol=AGREEMENT / 10)


def _shaped(result: Any, shape: tuple[int, ...], name: str) -> Array:
    array = np.asarray(result)
    lone = array.size == 1 == math.prod(shape)
    if array.dtype.kind == "c" or result is None or (array.shape != shape and not lone):
        wanted = f"real numbers of shape {shape}" if shape else "one real number"
        raise ValueError(f"{name} must return {wanted}, but it returned {result!r}.")
    if array.dtype in (np.float32, np.float16):
        raise ValueError(
            f"{name} returns {array.dtype}, which is too coarse to find a peak with. Compute it "
            "in float64."
        )
    return array.astype(float).reshape(shape)


def _disagrees(name: str, point: Array) -> str:
    return (
        f"{name} disagrees with finite differences of log_f at {point}. Check its formula and its "
        "sign (it is a derivative of log_f, not of -log_f), or leave it out."
    )
