"""The road to the mode: straight there when the problem allows it, and with care when not.

Newton's method converging on a well-conditioned Hessian proves that the optimum exists, so the
usual fit pays for no other check. Only if it fails are the columns tested for dependence and the
classes for separation, and the search repeated in a better basis.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh, lapack

from logitbook._support.arrays import Array
from logitbook._support.basis import (
    Basis,
    basis_from_origin,
    basis_from_triangle,
    power_of_two_above,
)
from logitbook._support.messages import GIVE_A_PRIOR
from logitbook._support.rows import Rows
from logitbook._support.separation import require_overlap
from logitbook.errors import ConvergenceError
from logitbook.linear._solver.collinearity import qr_triangle, require_independent, triangle
from logitbook.linear._solver.coordinates import Coordinates
from logitbook.linear._solver.objective import ErrorFunction
from logitbook.linear._solver.warm_start import warm_start
from logitbook.linear.models import Likelihood
from logitbook.newton import Search, cholesky, minimize

TOLERANCE = 1e-9  # the last Newton step, relative to each weight
WELL_CONDITIONED = 1e6  # the covariance then keeps about ten digits
BARELY_CONDITIONED = 1e10  # and about six, when no basis does better
STEPS_BEFORE_CHECKS = 20
MAX_STEPS = 200
MAX_BASES = 8
WEAK = 0.05  # a column with less than this share of its own is replaced in the basis
OFFSET = 100  # a column this many times its range from zero is measured from one of its values
SINGLE_EPSILON = float(np.finfo(np.float32).eps)


@dataclass(frozen=True, eq=False)
class Mode:
    """The optimum. ``root`` is L⁻¹ for the Hessian L Lᵀ, so the covariance is rootᵀ root."""

    path: tuple[tuple[Coordinates, Search], ...]
    root: Array
    condition: float
    log_likelihood: float


def find_mode(likelihood: Likelihood, rows: Rows, alpha: Array, start: Array | None) -> Mode:
    """Minimise the error function, or raise the reason why that cannot be done."""
    # A trial step may overflow. It is then refused, and every result is checked to be finite.
    with np.errstate(all="ignore"):
        plain = _plain_coordinates(likelihood, rows)
        mode, conclusive = _direct_search(likelihood, rows, alpha, plain, start)
        if mode is not None and conclusive:
            return mode
        units = power_of_two_above(rows.magnitudes())
        _require_optimum(rows, np.flatnonzero(alpha == 0), units)
        mode = mode or _careful_search(likelihood, rows, alpha, units, plain, start)
        if mode is None and start is not None:  # so far out that no curvature is left
            mode = _careful_search(likelihood, rows, alpha, units, plain, None)
    if mode is None:
        raise ConvergenceError(
            "Newton's method did not reach the optimum: the error function is too flat in some "
            "direction for floating point. The classes are probably very nearly separated. To fit "
            f"them, {GIVE_A_PRIOR}."
        )
    return mode


def _plain_coordinates(likelihood: Likelihood, rows: Rows) -> Coordinates:
    shape = likelihood.weight_shape(len(rows.classes), rows.width)
    if len(shape) == 1:
        return Coordinates(shape, np.arange(1))
    # The commonest class is the best determined, so the others are relative to it.
    commonest = np.bincount(rows.codes, rows.counts).argmax()
    return Coordinates(shape, np.flatnonzero(np.arange(shape[0]) != commonest))


def _direct_search(
    likelihood: Likelihood, rows: Rows, alpha: Array, plain: Coordinates, start: Array | None
) -> tuple[Mode | None, bool]:
    """A well-conditioned mode if there is one, and whether it proves that the optimum exists."""
    basis = _without_offsets(rows)
    coordinates = replace(plain, basis=basis) if basis else plain
    rows = replace(rows, basis=basis) if basis else rows
    sizes = rows.sizes()
    sizes = np.where(sizes == 0, np.sqrt(alpha), sizes)  # an empty column has only its prior
    if not all(1e-100 < size < 1e100 for size in sizes.tolist()) or rows.table.is_half_precision:
        return None, False
    error = ErrorFunction(likelihood, rows, coordinates, coordinates.precision(alpha))
    scale = np.concatenate([1 / sizes] * len(plain.free))
    first = warm_start(error, scale, TOLERANCE) if start is None else coordinates.flatten(start)
    steps = MAX_STEPS if alpha.all() else STEPS_BEFORE_CHECKS
    mode = _mode(error, ((coordinates, _newton(error, first, scale, steps, WELL_CONDITIONED)),))
    if mode is None or not mode.condition <= WELL_CONDITIONED:
        return None, False
    if basis is None or basis.origin is None or alpha.all():
        return mode, True
    # Subtracting an offset magnifies the rounding of the stored values, which could then pass for
    # a column's own part, or for overlap. The limit on the condition allows for float32's.
    blur = max(rows.epsilon(j) * abs(basis.origin[j]) / sizes[j] for j in basis.mixed)
    return mode, mode.condition * (blur / SINGLE_EPSILON) ** 2 <= WELL_CONDITIONED


def _without_offsets(rows: Rows) -> Basis | None:
    """A basis in which the bias absorbs any large offsets that a few rows reveal."""
    few = rows.read(slice(None, None, len(rows.codes) // 32 + 1)).design
    pairs = list(zip(few[0].tolist(), np.abs(few - few[0]).max(axis=0).tolist(), strict=True))
    origin = [value if 0 < OFFSET * reach < abs(value) else 0.0 for value, reach in pairs]
    if not any(origin) or (1, 0) not in pairs:  # no offset, or no column of ones
        return None
    return basis_from_origin(np.array(origin), pairs.index((1, 0)))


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
    likelihood: Likelihood,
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
        coordinates = Coordinates(plain.shape, free, basis)
        precision = coordinates.precision(alpha)
        error = ErrorFunction(likelihood, replace(rows, basis=basis), coordinates, precision)
        scale = np.tile(1 / np.maximum(error.rows.sizes(), 1e-150), len(free))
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
        curvatures = error.curvatures(search.weights)
        if not (np.isfinite(search.last.hessian).all() and curvatures.any()):
            return None
        if coordinates.share and attempt % 2:  # a new basis alone did not help
            free = _repin(search.last.hessian, free)
    return mode if mode is not None and mode.condition <= BARELY_CONDITIONED else None


def _basis(rows: Rows, alpha: Array, units: Array, curvatures: Array, weak: float) -> Basis:
    """A basis in which Σ curvature φ φᵀ + diag(α) is well conditioned."""
    order = np.argsort(alpha > 0, kind="stable")
    data = triangle(rows, order, units[order], curvatures)[:, 1:]
    prior = np.diag((np.sqrt(alpha) / units)[order])
    return basis_from_triangle(qr_triangle(np.vstack([data, prior])), units, order, weak)


def _repin(hessian: Array, free: NDArray[np.intp]) -> NDArray[np.intp]:
    """Pin one of the classes that can move together, which leaves the others well determined."""
    sizes = np.sqrt(hessian.diagonal()).clip(1e-150)
    flattest = eigh(hessian / sizes / sizes[:, None], subset_by_index=(0, 0))[1]
    pinned = free[np.abs(flattest).argmax() * len(free) // len(hessian)]
    return np.delete(np.arange(len(free) + 1), pinned)
