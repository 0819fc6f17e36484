"""A user's log density: its derivatives, given or not, and checks that they can be trusted."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from logitbook import differences
from logitbook.errors import ConvergenceError, NotAMaximumError
from logitbook.links import Array
from logitbook.newton import Quadratic

EPSILON = float(np.finfo(float).eps)
AGREEMENT = 1e-3  # between two routes to a derivative, in units of the peak's width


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

    def objective(self, origin: Array, axes: Array) -> Callable[[Array], Quadratic]:
        """-ln f as a function of u, at the point origin + u @ axes."""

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

    def check_gradient(self, point: Array, axes: Array) -> None:
        """Refuse a gradient that is not that of ``log_f``."""
        if self.gradient is None:
            return
        steps = self.steps(point, axes)
        numeric = differences.slopes(self.value, point, steps)
        given = steps @ self._gradient(point)
        if (np.abs(given - numeric) > AGREEMENT * (1 + np.abs(numeric))).any():
            raise ValueError(_disagrees("gradient", point))

    def check_peak(self, mode: Array, axes: Array) -> None:
        """Check on ``log_f`` alone that it has a smooth peak, of curvature one along each axis."""
        self.check_gradient(mode, axes)
        # One direction between the axes also tries the cross terms.
        oblique = np.cos(np.arange(len(mode))) @ axes
        peak = self.value(mode)
        for axis in (*axes, oblique / np.linalg.norm(np.cos(np.arange(len(mode))))):
            step = self.steps(mode, axis[None])
            length = np.linalg.norm(step) / np.linalg.norm(axis)
            curvature, error = differences.curvatures(self.value, mode, step)
            if length < 1e-6 or max(self.value(mode + s) for s in (step[0], -step[0])) == peak:
                raise NotAMaximumError(
                    f"log_f has next to no curvature at {mode} in some direction, so no Gaussian "
                    "fits it. Add a prior that gives the density a peak."
                )
            if error > AGREEMENT * length**2:
                raise ConvergenceError(
                    f"log_f is not smooth at its peak {mode}, or is too noisy to be "
                    "differentiated. The Laplace approximation needs a second derivative."
                )
            expected = self._derivatives(mode, step)[1] if self.hessian or self.gradient else None
            if expected is not None and abs(curvature - expected).max() > AGREEMENT * length**2:
                raise ValueError(_disagrees("hessian" if self.hessian else "gradient", mode))

    def _noise(self, point: Array, axes: Array) -> float:
        """The rounding error in ln f, and in the point in units of the axes."""
        offset = (np.abs(point) / np.linalg.norm(axes, axis=0)).max()
        return EPSILON * (abs(self.value(point)) + offset)

    def _widths(self, point: Array, axes: Array) -> Array:
        return np.array([differences.width(self.value, point, axis) for axis in axes])

    def _gradient(self, point: Array) -> Array:
        assert self.gradient is not None
        return _shaped(self.gradient(point.copy()), point.shape, "gradient")

    def _derivatives(self, point: Array, axes: Array) -> tuple[Array, Array]:
        """The first and second derivatives of ln f along the axes."""
        widths = np.ones(len(axes)) if self.gradient and self.hessian else self._widths(point, axes)
        steps = widths[:, None] * axes
        if self.gradient is None:
            slope = differences.slopes(self.value, point, steps)
        else:
            slope = steps @ self._gradient(point)
        if self.hessian is not None:
            curvature = steps @ _shaped(self.hessian(point.copy()), 2 * point.shape, "hessian")
            curvature = curvature @ steps.T
        elif self.gradient is not None:
            curvature = differences.slopes(lambda z: steps @ self._gradient(z), point, steps)
        else:
            curvature = differences.curvatures(self.value, point, steps)[0]
        return slope / widths, curvature / np.outer(widths, widths)


def _shaped(result: Any, shape: tuple[int, ...], name: str) -> Array:
    array = np.asarray(result)
    lone = array.size == 1 == math.prod(shape)
    if array.dtype.kind == "c" or result is None or (array.shape != shape and not lone):
        wanted = f"real numbers of shape {shape}" if shape else "one real number"
        raise ValueError(f"{name} must return {wanted}, but it returned {result!r}.")
    return array.astype(float).reshape(shape)


def _disagrees(name: str, point: Array) -> str:
    return (
        f"{name} disagrees with finite differences of log_f at {point}. Check its formula and its "
        "sign (it is a derivative of log_f, not of -log_f), or leave it out."
    )
