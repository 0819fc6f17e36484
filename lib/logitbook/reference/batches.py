"""Calling the user's function on many points."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

PointFunction = Callable[[NDArray], ArrayLike]


def evaluate(f: PointFunction, points: NDArray, name: str) -> NDArray:
    """Call f on points of shape (S, D), and insist on one result for each."""
    values = np.asarray(f(points), dtype=np.float64)
    if values.shape[:1] != (len(points),):
        raise ValueError(
            f"{name} was given {len(points)} points as the rows of an array and returned shape "
            f"{values.shape}, not one result per row. Write w[:, 0] for the first coordinate, or "
            f"wrap it: lambda points: [{name}(w) for w in points]."
        )
    return values


def log_densities(log_f: PointFunction, points: NDArray) -> NDArray:
    """Evaluate a log density, which may be −∞ at some points but never NaN or +∞."""
    values = evaluate(log_f, points, "log_f")
    if values.size != len(points):
        raise ValueError(f"log_f must return one number per point, not shape {values.shape}.")
    values = values.ravel()
    if not np.all(values < np.inf):
        n = np.argmin(values < np.inf)
        raise ValueError(f"log_f is {values[n]} at {points[n]}. Return -inf where f is zero.")
    if values.max() == -np.inf:
        raise ValueError("log_f is -inf at every point tried. Look where f is positive.")
    return values


def covariance(points: NDArray, probabilities: NDArray) -> NDArray:
    """Return the covariance, of shape (D, D), of a distribution on the rows of points."""
    centred = points - probabilities @ points
    return (centred.T * probabilities) @ centred
