"""A change of basis for the columns, where raw units would cost the fit its digits.

A timestamp is nearly a multiple of the bias, and the Hessian squares that nearness. So such a
column is replaced by what is left of it after the columns before it are subtracted. The model
is the same: design @ w = (design @ T) @ u, with w = T u.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve_triangular

from logitbook._support.arrays import Array


@dataclass(frozen=True, eq=False)
class Basis:
    """T = diag(1 / units) @ mixing, where ``mixing`` is triangular in the order ``order``.

    ``units`` are powers of two, at least as large as the values, so dividing by them is exact.
    Only the columns ``mixed`` of ``mixing`` differ from those of a diagonal matrix. In them the
    rows ``cancelling`` give terms much larger than their sum. If all that T does is subtract
    multiples of the column ``order[0]``, which should be the bias, they are in ``origin``.
    """

    units: Array
    mixing: Array
    order: NDArray[np.intp]
    mixed: NDArray[np.intp]
    cancelling: NDArray[np.bool_]
    origin: Array | None = None

    @property
    def matrix(self) -> Array:
        """T."""
        return self.mixing / self.units[:, None]

    @property
    def log_determinant(self) -> float:
        """ln |det T|."""
        return float(np.log(np.abs(self.mixing.diagonal())).sum() - np.log(self.units).sum())

    def apply(self, block: Array) -> Array:
        """block @ T, accurate even where twelve digits cancel."""
        if self.origin is not None and (block[:, self.order[0]] == 1).all():
            return block - self.origin
        result = block * (self.mixing.diagonal() / self.units)
        if len(self.mixed):
            mixing, large = self.mixing[:, self.mixed], self.cancelling
            ordinary = np.where(large[:, None], 0.0, mixing / self.units[:, None])
            result[:, self.mixed] = block @ ordinary + _accurate_product(
                block[:, large] / self.units[large], mixing[large]
            )
        return result

    def coordinates(self, weights: Array) -> Array:
        """The u with T u = w, for each row w of ``weights``."""
        triangle = self.mixing[np.ix_(self.order, self.order)]
        result = np.empty_like(weights)
        right = (weights * self.units)[..., self.order].T
        result[..., self.order] = solve_triangular(triangle, right, check_finite=False).T
        return result

    def gradient(self, gradient: Array) -> Array:
        """Each row, a gradient by u, as the gradient by w."""
        triangle = self.mixing[np.ix_(self.order, self.order)]
        result = np.empty_like(gradient)
        right = gradient[:, self.order].T
        result[:, self.order] = solve_triangular(triangle, right, trans="T", check_finite=False).T
        return result * self.units


def basis_from_triangle(
    triangle: Array, units: Array, order: NDArray[np.intp], weak: float
) -> Basis:
    """The basis for a design whose columns, over ``units`` and in ``order``, are Q @ triangle.

    A column is replaced if less than the fraction ``weak`` of its length is its own.
    """
    lengths = np.hypot.reduce(triangle, axis=0)
    lengths[lengths == 0] = 1.0
    triangle = triangle / lengths
    own = np.abs(triangle.diagonal())
    np.fill_diagonal(triangle, np.copysign(np.maximum(own, 1e-16), triangle.diagonal()))
    identity = np.eye(len(order))
    ordered = np.where(own < weak, solve_triangular(triangle, identity), identity)
    mixing = np.empty_like(ordered)
    mixing[np.ix_(order, order)] = ordered / lengths[:, None]
    cancelling = np.empty(len(order), dtype=bool)
    cancelling[order] = np.abs(ordered).max(axis=1) > 2
    return Basis(units, mixing, order, order[own < weak], cancelling)


def basis_from_origin(origin: Array, bias: int) -> Basis:
    """The basis that measures each column from its ``origin``, given the column of ones."""
    units = power_of_two_above(2 * origin)
    mixing = np.diag(units)
    mixing[bias] -= origin
    is_bias = np.arange(len(origin)) == bias
    order = np.argsort(~is_bias, kind="stable")
    return Basis(units, mixing, order, np.flatnonzero(origin), is_bias | (origin != 0), origin)


def power_of_two_above(values: Array) -> Array:
    """For each value the next power of two, and 1 for 0."""
    return np.ldexp(1.0, np.minimum(np.frexp(values)[1], 1023))


def _accurate_product(left: Array, right: Array) -> Array:
    """left @ right, for entries of ``left`` up to 1, to full precision though its terms cancel.

    Both are cut into slices of so few bits that a product of slices has no rounding error at
    all. What remains is small, and so is its error (the splitting of Ozaki and others).
    """
    bits = (51 - left.shape[1].bit_length()) // 2
    bounds = power_of_two_above(np.abs(right).max(axis=0, initial=0.0))
    left_high, left_rest = _split(left, 1.0, bits)
    left_middle, left_low = _split(left_rest, 1.0, 2 * bits)
    right_high, right_rest = _split(right, bounds, bits)
    right_middle, right_low = _split(right_rest, bounds, 2 * bits)
    exact = left_high @ right_high + (left_high @ right_middle + left_middle @ right_high)
    return exact + (left_high @ right_low + left_middle @ right_rest + left_low @ right)


def _split(values: Array, bound: float | Array, bits: int) -> tuple[Array, Array]:
    """The values rounded to multiples of bound / 2**bits, and what that leaves over."""
    large = 1.5 * 2.0 ** (52 - bits) * bound  # adding it rounds the lower bits away
    leading = values + large - large
    return leading, values - leading
