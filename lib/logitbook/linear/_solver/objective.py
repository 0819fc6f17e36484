"""The error function of `sums`, in the solver's coordinates and with its quick products."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from logitbook._support.arrays import Array
from logitbook._support.rows import Rows
from logitbook.linear._solver.coordinates import Coordinates
from logitbook.linear._solver.products import PairSums, weighted_gram
from logitbook.linear.models import Likelihood
from logitbook.linear.sums import activations, data_error, gradient_sum, with_prior
from logitbook.newton import Quadratic


@dataclass(frozen=True, eq=False)
class ErrorFunction:
    """E(w) = -ln L + ½ wᵀ P w, for a flat vector w and the prior's precision P (None if flat).

    ``rows`` are in the basis of the ``coordinates``.
    """

    likelihood: Likelihood
    rows: Rows
    coordinates: Coordinates
    precision: Array | None

    def __call__(self, flat: Array) -> Quadratic:
        """E, its gradient and its Hessian."""
        weights = self.coordinates.unflatten(flat)
        if weights.ndim == 1:
            error = data_error(self.likelihood, weights, self.rows, _quick_hessian)
        else:
            value, gradient, packed = data_error(self.likelihood, weights, self.rows, self._pairs)
            hessian = self._pairs.hessian(packed, self.coordinates.free)
            error = Quadratic(value, self.coordinates.of_free(gradient), hessian)
        return error if self.precision is None else with_prior(error, flat, self.precision)

    def gradient(self, flat: Array) -> Array:
        """The gradient alone, at a fraction of the cost."""
        likelihood, n_classes = self.likelihood, len(self.rows.classes)
        weights = self.coordinates.unflatten(flat)
        total = np.zeros_like(weights)
        for design, codes, counts in self.rows.blocks(max(self.rows.width, 8 * n_classes)):
            a, t = activations(weights, design), likelihood.targets(codes, n_classes)
            slope = likelihood.slope(a, t) if likelihood.slope else likelihood.terms(a, t)[1]
            total += gradient_sum(design, slope if counts is None else (counts * slope.T).T)
        gradient = self.coordinates.of_free(total)
        return gradient if self.precision is None else gradient + self.precision @ flat

    def curvatures(self, flat: Array) -> Array:
        """How much each row weighs in the Hessian."""
        rows, n_classes = self.rows, len(self.rows.classes)
        weights, size = self.coordinates.unflatten(flat), self.coordinates.n_vectors
        result = np.empty(len(rows.codes))
        for part in rows.slices(max(rows.width, n_classes**2)):
            design, codes, _ = rows.read(part)
            t = self.likelihood.targets(codes, n_classes)
            curvature = self.likelihood.terms(activations(weights, design), t)[2]
            result[part] = np.abs(curvature.reshape(-1, size, size).trace(axis1=1, axis2=2)) / size
        return result if rows.counts is None else result * rows.counts

    @cached_property
    def _pairs(self) -> PairSums:
        return PairSums(*self.coordinates.shape)


def _quick_hessian(design: Array, curvature: Array) -> Array:
    return weighted_gram(design, -curvature)
