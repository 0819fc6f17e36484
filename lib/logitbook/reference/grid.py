"""The true posterior in one, two or three dimensions, on a grid."""

from dataclasses import dataclass
from functools import reduce

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import logsumexp, softmax

from logitbook.reference import batches
from logitbook.reference.estimate import Estimate

_MOST_POINTS = 20_000_000
_EDGE_HEIGHT = 1e-4  # of the peak; for a Gaussian, 4.3 standard deviations out


@dataclass(frozen=True, eq=False, repr=False)
class GridPosterior:
    """A density tabulated on a grid, as returned by `grid_posterior`.

    Attributes
    ----------
    axes : tuple of ndarray
        The grid's coordinates along each dimension.
    log_values : ndarray
        ln f, not normalised. Entry ``[i, j]`` belongs to the point ``axes[0][i], axes[1][j]``.
    """

    axes: tuple[NDArray, ...]
    log_values: NDArray

    @property
    def mesh(self) -> tuple[NDArray, ...]:
        """Coordinates shaped like the density, for ``ax.contour(*p.mesh, p.density)``."""
        return tuple(np.meshgrid(*self.axes, indexing="ij"))

    @property
    def points(self) -> NDArray:
        """Every grid point, as the rows of an (S, D) array."""
        return _points(self.axes)

    @property
    def density(self) -> NDArray:
        """The normalised density at each grid point."""
        return np.exp(self.log_values - self.log_normalizer.value)

    @property
    def log_normalizer(self) -> Estimate:
        """ln ∫ f: the log evidence, if f is likelihood times prior."""
        fine, *others = (float(logsumexp(masses)) for masses in self._log_masses())
        return Estimate(fine, sum(abs(fine - other) for other in others))

    @property
    def mean(self) -> NDArray:
        """The mean, of shape (D,)."""
        return self.expectation(lambda points: points).value

    @property
    def covariance(self) -> NDArray:
        """The covariance, of shape (D, D)."""
        return batches.covariance(self.points, softmax(self._log_masses()[0]))

    def expectation(self, g: batches.PointFunction) -> Estimate:
        """Average g, which maps an (S, D) array of points to S numbers or S arrays."""
        values = batches.evaluate(g, self.points, "g")
        fine, *others = (np.tensordot(softmax(m), values, 1)[()] for m in self._log_masses())
        return Estimate(fine, sum(abs(fine - other) for other in others))

    def levels(self, masses: ArrayLike) -> NDArray:
        """Return the heights of the density whose contours enclose these probabilities."""
        wanted = np.asarray(masses, dtype=np.float64)
        if not np.all((wanted > 0) & (wanted < 1)):
            raise ValueError(f"masses must lie strictly between 0 and 1, not {masses!r}.")
        order = np.argsort(-self.log_values, axis=None)
        enclosed = np.cumsum(softmax(self._log_masses()[0])[order])
        return np.interp(wanted, enclosed, self.density.ravel()[order])

    def _log_masses(self) -> list[NDArray]:
        """The trapezoid rule's terms: on the whole grid, on every other point, and without a rim.

        The second differs from the first if the grid is too coarse, the third if it is too small.
        """
        rim = len(self.axes[0]) // 20 + 1
        rules = []
        for part in (slice(None), slice(None, None, 2), slice(rim, -rim)):
            widths = [np.zeros(len(axis)) for axis in self.axes]
            for width, axis in zip(widths, self.axes, strict=True):
                width[part] = np.convolve(np.diff(axis[part]), [0.5, 0.5])
            with np.errstate(divide="ignore"):
                rules.append((self.log_values + np.log(reduce(np.multiply.outer, widths))).ravel())
        return rules


def grid_posterior(
    log_f: batches.PointFunction, bounds: ArrayLike, *, points: int = 201
) -> GridPosterior:
    """Normalise a density by evaluating it on a grid.

    Each error adds two changes: from dropping every other grid point, and from dropping the
    grid's outer twentieth. A second mode wholly outside the bounds cannot be seen.

    Parameters
    ----------
    log_f : callable
        Maps an (S, D) array of points to their S log densities, up to a constant.
    bounds : array_like of shape (D, 2)
        The lower and upper limit in each dimension. At the limits, the density must have fallen
        below 1e-4 of its peak.
    points : int
        An odd number of points along each axis.

    Examples
    --------
    >>> p = grid_posterior(lambda w: -0.5 * ((w - [1, 0]) ** 2).sum(axis=1), [(-8, 8), (-8, 8)])
    >>> round(p.log_normalizer.value, 6), round(float(p.mean[0]), 6)  # ln 2π, and 1
    (1.837877, 1.0)
    """
    limits = np.atleast_2d(np.asarray(bounds, dtype=np.float64))
    if limits.shape[1:] != (2,) or not (np.isfinite(limits).all() and np.all(np.diff(limits) > 0)):
        raise ValueError(f"bounds must be finite (lower, upper) pairs, not {bounds!r}.")
    if points < 11 or points % 2 != 1:
        raise ValueError(f"points must be an odd number, at least 11, not {points}.")
    if int(points) ** len(limits) > _MOST_POINTS:
        raise ValueError(
            f"A grid of {points}^{len(limits)} points is too large (the limit is "
            f"{_MOST_POINTS:,}). Use fewer points, or importance_sample."
        )
    axes = tuple(np.linspace(lower, upper, points) for lower, upper in limits)
    log_values = batches.log_densities(log_f, _points(axes)).reshape([points] * len(axes))
    for dimension, axis in enumerate(axes):
        for end in (0, -1):
            height = np.exp(log_values.take(end, dimension).max() - log_values.max())
            if height > _EDGE_HEIGHT:
                raise ValueError(
                    f"The grid cuts the density off: at {axis[end]:g} in dimension {dimension} it "
                    f"is still {height:.1g} of its peak. Widen the bounds."
                )
    return GridPosterior(axes, log_values)


def _points(axes: tuple[NDArray, ...]) -> NDArray:
    return np.column_stack([part.ravel() for part in np.meshgrid(*axes, indexing="ij")])
