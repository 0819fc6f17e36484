"""Derivatives from function values alone."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


def finite_gradient(f: Callable[[Any], ArrayLike], x: ArrayLike, *, step: float = 1e-4) -> NDArray:
    r"""Differentiate f at x by central differences, with an error of order :math:`h^4`.

    .. math:: f'(x) \approx \frac{8[f(x + h) - f(x - h)] - [f(x + 2h) - f(x - 2h)]}{12h}

    Parameters
    ----------
    f : callable
        Takes a number or an array shaped like x, and returns a number or an array.
    x : array_like
    step : float
        The h above. The default gives about 11 digits if f changes over distances of order 1.

    Returns
    -------
    ndarray of shape ``f(x).shape + x.shape``
        The gradient of a scalar function, or the Jacobian of a vector one.

    Examples
    --------
    >>> finite_gradient(lambda w: w[0] ** 2 * w[1], [3.0, 2.0]).round(8)
    array([12.,  9.])
    """
    point = np.array(x, dtype=np.float64)
    if point.size == 0 or not np.isfinite(point).all():
        raise ValueError(f"x must be non-empty and finite, not {x!r}.")
    if not 0 < step < np.inf or np.any(point + step == point):
        raise ValueError(f"step must be positive and large enough to change x, not {step}.")

    def value(at: NDArray) -> NDArray:
        result = np.array(f(at), dtype=np.float64)
        if not np.isfinite(result).all():
            raise ValueError(f"f is not finite at {at}. Use a smaller step, or another x.")
        return result

    slopes = []
    for index in np.ndindex(point.shape):
        h = np.zeros(point.shape)
        h[index] = step
        near = value(point + h) - value(point - h)
        far = value(point + 2 * h) - value(point - 2 * h)
        slopes.append((8 * near - far) / (12 * step))
    return np.stack(slopes, axis=-1).reshape(np.shape(slopes[0]) + point.shape)[()]


def finite_hessian(f: Callable[[Any], ArrayLike], x: ArrayLike, *, step: float = 2e-3) -> NDArray:
    """Differentiate the scalar function f twice at x, by applying `finite_gradient` twice.

    The result has shape (D, D), where D counts the entries of x row by row, or is a number if x
    is one. It takes 16 D² values of f, and has about 8 digits with the default step.

    Examples
    --------
    >>> finite_hessian(lambda w: w[0] ** 2 * w[1] + w[1] ** 2, [3.0, 2.0]).round(6)
    array([[4., 6.],
           [6., 2.]])
    """
    second = finite_gradient(lambda at: finite_gradient(f, at, step=step), x, step=step)
    if np.size(second) != np.size(x) ** 2:
        raise ValueError("f must return one number. Take the Hessian of each component in turn.")
    return second.reshape(np.size(x), np.size(x)) if np.ndim(x) else second
