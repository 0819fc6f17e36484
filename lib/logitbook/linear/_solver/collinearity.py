"""Whether some columns are linearly dependent, to within the precision they were stored with."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack, solve_triangular

from logitbook._support.arrays import Array
from logitbook._support.messages import GIVE_A_PRIOR
from logitbook._support.rounding import ARITHMETIC_ERROR, EPSILON, ROUNDING_ERRORS
from logitbook._support.rows import Rows
from logitbook.errors import CollinearityError


def qr_triangle(matrix: Array) -> Array:
    """R of the QR decomposition of a matrix that is at least as tall as it is wide."""
    return np.asarray(np.linalg.qr(matrix, mode="r"))


def triangle(
    rows: Rows, columns: NDArray[np.intp], units: Array, row_weights: Array | None = None
) -> Array:
    """R of the QR decomposition of [1, design[:, columns] / units], by blocks of rows.

    Unlike designᵀdesign it does not square the condition number. The first row of R gives the
    means; the rest is found from values less a typical row, so that offsets cost no digits.
    """
    typical = 0 if row_weights is None else int(row_weights.argmax())
    origin = rows.read(slice(typical, typical + 1)).design[0, columns] / units
    size = len(columns) + 1
    result = np.zeros((size, size), order="F")
    for part in rows.slices():
        design = rows.read(part).design
        block = np.column_stack([np.ones(len(design)), design[:, columns] / units - origin])
        if row_weights is not None:
            block *= np.sqrt(row_weights[part])[:, None]
        result = lapack.dtpqrt(0, min(size, 16), result, block, overwrite_a=True)[0]  # appends rows
    result[0, 1:] += result[0, 0] * origin
    return result


def require_independent(rows: Rows, flat: NDArray[np.intp], factor: Array) -> None:
    """Raise if one of the columns ``flat``, whose `triangle` is given, repeats the earlier ones.

    It does if what is left of it, after the best combination of them is subtracted, is no
    larger than the rounding errors of the columns involved.
    """
    lengths = np.hypot.reduce(factor[:, 1:], axis=0)
    spreads = np.hypot.reduce(factor[1:, 1:], axis=0)
    epsilons = np.array([rows.epsilon(j) for j in flat])
    noise = ROUNDING_ERRORS * epsilons * lengths + ARITHMETIC_ERROR * spreads
    square = qr_triangle(factor[:, 1:])
    for j in range(len(flat)):
        combination = np.append(solve_triangular(square[:j, :j], square[:j, j]), 1.0)
        allowance = float(np.linalg.norm(combination * noise[: j + 1]))
        if abs(square[j, j]) <= allowance:
            involved = _involved(square[: j + 1, : j + 1], combination, allowance)
            raise CollinearityError(_message(rows, flat, flat[involved], epsilons[involved].max()))


def _involved(square: Array, combination: Array, allowance: float) -> NDArray[np.intp]:
    """The columns without which the others would not be dependent."""
    inverse = solve_triangular(square[:-1, :-1], np.eye(len(square) - 1))
    # Leaving out column i leaves its coefficient times the part of it that is its own.
    left_over = np.abs(combination[:-1]) / np.linalg.norm(inverse, axis=1)
    needed = left_over > allowance
    if not needed.any():  # stand-ins for one another: name all that take part
        needed = np.abs(combination[:-1]) * np.linalg.norm(square[:, :-1], axis=0) > allowance
    return np.flatnonzero(np.append(needed, True))


def _message(rows: Rows, flat: NDArray[np.intp], involved: NDArray[np.intp], eps: float) -> str:
    named = rows.table.labels(involved)
    if len(involved) == 1:
        return (
            f"In design, {named} is zero in every row, so its weight cannot be determined. Drop "
            f"it, or {GIVE_A_PRIOR}."
        )
    stored = "" if eps == EPSILON else f", to the precision they were stored with ({eps:.0e})"
    too_few = f" There are more columns ({len(flat)}) than rows ({len(rows.codes)})."
    return (
        f"In design, {named} are linearly dependent{stored}, so their weights cannot be told "
        f"apart.{too_few if len(flat) > len(rows.codes) else ''} Drop one of them, or "
        f"{GIVE_A_PRIOR}."
    )
