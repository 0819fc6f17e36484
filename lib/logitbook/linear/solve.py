"""The road to the mode: straight there when the problem allows it, and with care when not.

Newton's method converging on a well-conditioned Hessian proves that the optimum exists, so the
usual fit pays for no other check. Only if it fails are the columns tested for dependence and the
classes for separation, and the search repeated in a better basis.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh, lapack

from logitbook.errors import ConvergenceError
from logitbook.linear.basis import Basis, basis_from_triangle, power_of_two_above
from logitbook.linear.collinearity import qr_triangle, require_independent, triangle
from logitbook.linear.likelihoods import Likelihood
from logitbook.linear.rows import Rows
from logitbook.linear.separation import require_overlap
from logitbook.linear.sums import ErrorFunction
from logitbook.linear.warm_start import warm_start
from logitbook.links import Array
from logitbook.newton import Search, cholesky, minimize

TOLERANCE = 1e-9  # the last Newton step, relative to each weight
WELL_CONDITIONED = 1e6  # the covariance then keeps about ten digits
BARELY_CONDITIONED = 1e10  # and about six, when no basis does better
STEPS_BEFORE_CHECKS = 20
MAX_STEPS = 200
MAX_BASES = 8
WEAK = 0.05  # a column with less than this share of its own is replaced in the basis


@dataclass(frozen=True, eq=False)
class Coordinates:
    """How the flat vector that Newton's method moves stands for the user's weights.

    Adding one vector to every class's weights changes nothing in a softmax, so one class is
    pinned at zero, and ``free`` lists the others. It is None for the two-class models.
    """

    width: int
    free: NDArray[np.intp] | None
    basis: Basis | None = None

    def unflatten(self, flat: Array) -> Array:
        """Vectors (..., P) as weights in the basis: (..., M), or (..., K, M) with one class 0."""
        if self.free is None:
            return flat
        weights = np.zeros((*flat.shape[:-1], len(self.free) + 1, self.width))
        weights[..., self.free, :] = flat.reshape(*flat.shape[:-1], len(self.free), self.width)
        return weights

    def in_units(self, weights: Array) -> Array:
        """Such weights as the user sees them: of their columns, and summing to zero."""
        if self.free is not None:
            weights = weights - weights.mean(axis=-2, keepdims=True)
        return weights if self.basis is None else weights @ self.basis.matrix.T

    def weights(self, flat: Array) -> Array:
        """Vectors (..., P) as the user's weights."""
        return self.in_units(self.unflatten(flat))

    def flatten(self, weights: Array) -> Array:
        """The inverse of `weights`."""
        if self.free is not None:
            weights = weights[self.free] - np.delete(weights, self.free, axis=0)
        return (weights if self.basis is None else self.basis.coordinates(weights)).ravel()

    def gradient(self, flat: Array) -> Array:
        """A gradient (P,) as the gradient by the user's weights."""
        gradient = flat.reshape(-1, self.width)
        if self.free is not None:
            gradient = np.vstack([gradient, -gradient.sum(axis=0)])
        return gradient if self.basis is None else self.basis.gradient(gradient)

    def precision(self, alpha: Array) -> Array | None:
        """The prior N(0, I/α) on the user's weights, as a precision (P, P); None if flat."""
        if not alpha.any():
            return None
        if self.basis is None:
            precision = np.diag(alpha)
        else:
            root = np.sqrt(alpha)[:, None] * self.basis.matrix
            precision = root.T @ root
        if self.free is None:
            return precision
        return np.kron(np.eye(len(self.free)) - 1 / (len(self.free) + 1), precision).astype(float)


@dataclass(frozen=True, eq=False)
class Mode:
    """The optimum. ``root`` is L⁻¹ for the Hessian L Lᵀ, so the covariance is rootᵀ root."""

    path: tuple[tuple[Coordinates, Search], ...]
    root: Array
    condition: float
    log_likelihood: float


def find_mode(
    terms: Likelihood, rows: Rows, alpha: Array, start: Array | None, *, softmax: bool
) -> Mode:
    """Minimise the error function, or raise the reason why that cannot be done."""
    # A trial step may overflow. It is then refused, and every result is checked to be finite.
    with np.errstate(all="ignore"):
        free = None
        if softmax:  # the commonest class is the best determined, so the others are relative to it
            commonest = np.bincount(rows.codes, rows.counts).argmax()
            free = np.flatnonzero(np.arange(len(rows.classes)) != commonest)
        plain = Coordinates(rows.width, free)
        sizes = rows.sizes()
        sizes = np.where(sizes == 0, np.sqrt(alpha), sizes)  # an empty column has only its prior
        if sizes.min() > 1e-100 and sizes.max() < 1e100 and not rows.table.is_half_precision:
            error = ErrorFunction(terms, rows, plain.precision(alpha), free)
            scale = 1 / sizes if free is None else np.tile(1 / sizes, len(free))
            first = warm_start(error, scale, TOLERANCE) if start is None else plain.flatten(start)
            steps = MAX_STEPS if alpha.all() else STEPS_BEFORE_CHECKS
            search = _newton(error, first, scale, steps, WELL_CONDITIONED)
            mode = _mode(error, ((plain, search),))
            if mode is not None and mode.condition <= WELL_CONDITIONED:
                return mode
        units = power_of_two_above(rows.magnitudes())
        _require_optimum(rows, np.flatnonzero(alpha == 0), units)
        mode = _careful_search(terms, rows, alpha, units, plain, start)
        if mode is None and start is not None:  # so far out that no curvature is left
            mode = _careful_search(terms, rows, alpha, units, plain, None)
    if mode is None:
        raise ConvergenceError(
            "Newton's method did not reach the optimum: the error function is too flat in some "
            "direction for floating point. The classes are probably very nearly separated. Give "
            "a stronger prior, such as alpha=1 on standardised columns."
        )
    return mode


def _newton(
    error: ErrorFunction, first: Array, scale: Array, steps: int, condition: float | None
) -> Search:
    return minimize(
        error, first, scale=scale, tolerance=TOLERANCE, max_steps=steps, max_condition=condition
    )


def _mode(error: ErrorFunction, path: tuple[tuple[Coordinates, Search], ...]) -> Mode | None:
    search = path[-1][1]
    factor = cholesky(search.last.hessian) if search.converged else None
    if factor is None:
        return None
    root = lapack.dtrtri(factor, lower=True)[0]
    # The largest variance inflation factor: within a factor P² of the scaled condition number.
    condition = float(((root * root).sum(axis=0) * search.last.hessian.diagonal()).max())
    weights = search.weights
    penalty = 0.0 if error.precision is None else 0.5 * weights @ error.precision @ weights
    return Mode(path, root, condition, min(0.0, float(penalty - search.last.value)))


def _require_optimum(rows: Rows, flat: NDArray[np.intp], units: Array) -> None:
    """A prior holds its weights finite and unique, so only the columns without one matter."""
    if len(flat) == 0:
        return
    factor = triangle(rows, flat, units[flat])
    require_independent(rows, flat, factor)
    square = np.eye(rows.width)
    square[: len(flat), : len(flat)] = qr_triangle(factor[:, 1:])
    order = np.append(flat, np.setdiff1d(np.arange(rows.width), flat))
    require_overlap(replace(rows, basis=basis_from_triangle(square, units, order, 1e-3)), flat)


def _careful_search(
    terms: Likelihood,
    rows: Rows,
    alpha: Array,
    units: Array,
    plain: Coordinates,
    start: Array | None,
) -> Mode | None:
    """Newton's method, in a basis that is renewed whenever the Hessian becomes ill-conditioned."""
    path: tuple[tuple[Coordinates, Search], ...] = ()
    curvatures = np.full(len(rows.codes), 0.25) if rows.counts is None else rows.counts / 4
    free, weights, mode = plain.free, start, None
    for attempt in range(MAX_BASES):
        basis = _basis(rows, alpha, units, curvatures, WEAK if attempt == 0 else 1.0)
        coordinates = Coordinates(rows.width, free, basis)
        error = ErrorFunction(terms, replace(rows, basis=basis), coordinates.precision(alpha), free)
        scale = 1 / np.maximum(error.rows.sizes(), 1e-150)
        scale = scale if free is None else np.tile(scale, len(free))
        first = (
            warm_start(error, scale, TOLERANCE) if weights is None else coordinates.flatten(weights)
        )
        limit = 100 * WELL_CONDITIONED if attempt < MAX_BASES - 3 else None
        search = _newton(error, first, scale, MAX_STEPS, limit)
        path += ((coordinates, search),)
        mode = _mode(error, path)
        if mode is not None and mode.condition <= WELL_CONDITIONED:
            return mode
        weights = coordinates.weights(search.weights)
        curvatures = _curvatures(error, coordinates.unflatten(search.weights))
        if not (np.isfinite(search.last.hessian).all() and curvatures.any()):
            return None
        if free is not None and attempt % 2:  # a new basis alone did not help
            free = _repin(search.last.hessian, free)
    return mode if mode is not None and mode.condition <= BARELY_CONDITIONED else None


def _basis(rows: Rows, alpha: Array, units: Array, curvatures: Array, weak: float) -> Basis:
    """A basis in which Σ curvature φ φᵀ + diag(α) is well conditioned."""
    order = np.argsort(alpha > 0, kind="stable")
    data = triangle(rows, order, units[order], curvatures)[:, 1:]
    prior = np.diag((np.sqrt(alpha) / units)[order])
    return basis_from_triangle(qr_triangle(np.vstack([data, prior])), units, order, weak)


def _curvatures(error: ErrorFunction, weights: Array) -> Array:
    """How much each row weighs in the Hessian at these weights."""
    rows, n_classes = error.rows, len(error.rows.classes)
    result = np.empty(len(rows.codes))
    for part in rows.slices(max(rows.width, n_classes**2)):
        design, codes, _ = rows.read(part)
        if error.free is None:
            result[part] = -error.terms(design @ weights, codes).curvature
        else:
            curvature = error.terms(design @ weights.T, np.eye(n_classes)[codes]).curvature
            result[part] = -curvature.trace(axis1=1, axis2=2) / n_classes
    return result if rows.counts is None else result * rows.counts


def _repin(hessian: Array, free: NDArray[np.intp]) -> NDArray[np.intp]:
    """Pin one of the classes that can move together, which leaves the others well determined."""
    sizes = np.sqrt(hessian.diagonal()).clip(1e-150)
    flattest = eigh(hessian / sizes / sizes[:, None], subset_by_index=(0, 0))[1]
    pinned = free[np.abs(flattest).argmax() * len(free) // len(hessian)]
    return np.delete(np.arange(len(free) + 1), pinned)
